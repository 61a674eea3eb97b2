// One method's tile: a caption, that tab's own figure, its main slider, and the way into the tab.
import { h, put } from "../../ui/dom.js";
import { action } from "../../ui/parts.js";

/** @import { Child, Host } from "../../types.js" */

export class MethodTile {
  #status = h("div", { class: "lab-method-status", role: "status" });

  /**
   * @param {Host} host
   * @param {{ title: string, caption: string, tab: string, control: string, figure: HTMLElement }} about
   * @param {() => void} open
   */
  constructor(host, { title, caption, tab, control, figure }, open) {
    const way = action(`Open ${tab}`, open);
    way.classList.add("lab-way");
    this.element = h(
      "section",
      { class: "lab-method", "aria-label": title },
      h("header", {}, h("p", {}, h("b", {}, title), ` ${caption}`), !host.isReport && way),
      h("div", { class: "lab-method-figure" }, figure, this.#status),
      host.control(control),
    );
  }

  /** @param {Child} message Over the figure, while it has less than a whole result. */
  say(message) {
    put(this.#status, message);
  }
}
