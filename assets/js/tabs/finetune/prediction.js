// A classifier's answer for the shared picture, and what decided it.
import { h, put, s } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";
import { percent, pickChip, smallPrint } from "../../ui/parts.js";

/** @import { Classified, FinetuneTab } from "../../protocol.js" */
/** @import { Host, Shown } from "../../types.js" */

export class PredictionPane {
  #models = h("div", { class: "lab-buttons" });
  #answer = h("div", { class: "lab-answer" });

  /**
   * @param {Shown["picture"]} picture
   * @param {Host<FinetuneTab>} host
   */
  constructor(picture, host) {
    const figure = new Figure(picture);
    const length = Math.min(picture.width, picture.height); // the network sees the middle square
    this.square = { x: (picture.width - length) / 2, y: (picture.height - length) / 2, width: length, height: length };
    this.heat = figure.layer();
    this.chips = [false, true].map((imagenet) =>
      pickChip(imagenet ? "Ask ImageNet" : "Your model", false, () => host.edit({ imagenet })),
    );
    put(this.#models, !host.isReport && this.chips);
    this.element = h("div", { class: "lab-column lab-predict" }, figure.element, this.#models, this.#answer);
  }

  /**
   * @param {Classified | null | undefined} answer
   * @param {boolean} isImageNets
   * @param {boolean} hasModel
   */
  show(answer, isImageNets, hasModel) {
    for (const [index, chip] of this.chips.entries()) chip.ariaPressed = String(Boolean(index) === isImageNets);
    put(
      this.heat,
      answer?.is_like_a_class && [
        s("image", { href: answer.heat, opacity: 0.55, ...this.square }),
        s("rect", { class: "lab-box thin", stroke: "#fff", ...this.square }),
      ],
    );
    const awaited =
      !isImageNets &&
      !hasModel &&
      smallPrint("Once you have pressed Train, your model's answer for this photo shows here.");
    put(this.#answer, answer ? told(answer, isImageNets) : awaited);
  }
}

/**
 * @param {Classified} answer
 * @param {boolean} isImageNets
 */
function told({ is_like_a_class, may_answer_anything, probabilities }, isImageNets) {
  const bars = h(
    "div",
    { class: "lab-bars", tabindex: 0 },
    probabilities.map(([name, share]) =>
      h("div", { style: `--share:${100 * share}%` }, h("span", {}, name), h("b", {}, percent(share, 1))),
    ),
  );
  const caveat =
    (isImageNets && "It knows 1,000 classes, and none for a person or a plain horse.") ||
    (may_answer_anything && "This older file cannot tell when a picture is unlike its classes.");
  if (is_like_a_class) return [smallPrint(`Bright: what decided it. ${caveat || ""}`), bars];
  const forced = h("details", {}, h("summary", {}, "If it had to choose"), bars);
  return [h("b", {}, "This picture is unlike every class"), caveat && smallPrint(caveat), forced];
}
