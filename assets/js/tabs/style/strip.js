// The picture at several strengths. A thumbnail stays the same element while more come, so a slow click lands.
import { h } from "../../ui/dom.js";

/** @import { Strength, StyleTab } from "../../protocol.js" */
/** @import { Host } from "../../types.js" */

export class Strip {
  element = h("div", { class: "lab-strip" });
  /** @type {{ weight: number, image: HTMLImageElement, button: HTMLElement }[]} */
  entries = [];

  /** @param {Host<StyleTab>} host */
  constructor(host) {
    this.host = host;
  }

  /** @param {Strength[]} strengths */
  show(strengths) {
    for (const { button } of this.entries.splice(strengths.length)) button.remove();
    strengths.forEach(({ weight, src }, index) => {
      this.entries[index] ??= this.#add(weight);
      if (this.entries[index].image.src !== src) this.entries[index].image.src = src;
    });
  }

  /** @param {number} weight */
  #add(weight) {
    const onclick = () => {
      this.host.edit({ style_weight: weight });
      this.host.run("from_strip");
    };
    const [image, title] = [h("img", { alt: "" }), "Carry on from this one at full size"];
    const button = h("button", { onclick, title }, image, h("span", {}, `Style ${weight}`));
    this.element.append(button);
    return { weight, image, button };
  }
}
