// The painted picture over the photo, with a before/after slider.
import { h } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";
import { range } from "../../ui/parts.js";
import { Direction } from "./direction.js";

const FIRST_SPLIT = 12; // per cent of the picture that shows the photo

export class PaintedFigure extends Figure {
  #after = h("img", { class: "lab-after", alt: "The stylised picture", hidden: true });
  #wipe = h("div", { class: "lab-wipe", hidden: true });
  /** Whether a run is under way. */
  isAwaited = false;
  direction = new Direction(this.image, this.#after, () => this.isAwaited);

  /** @param {ConstructorParameters<typeof Figure>} given */
  constructor(...given) {
    super(...given);
    /** @param {number} value */
    const split = (value) => this.frame.style.setProperty("--split", `${value}%`);
    this.#wipe.append(range("Before and after", { min: 0, max: 100, step: 0.1, value: FIRST_SPLIT }, split), h("i"));
    this.frame.append(this.#after, this.direction.element, this.#wipe);
    split(FIRST_SPLIT);
  }

  /** @param {string | null | undefined} src */
  paint(src) {
    if (src) this.#after.src = src;
    this.#after.hidden = this.#wipe.hidden = !src;
    this.direction.hide();
  }
}
