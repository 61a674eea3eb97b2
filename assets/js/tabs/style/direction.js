// While a weight slider is dragged: a guess at where it leads, mixed from the pictures that are on hand.
import { h } from "../../ui/dom.js";

/** @import { Strength } from "../../protocol.js" */

const SIDE = 640;
const MOST = 1.7; // times the style, beyond which the guess would only be garish
const LINGER = 500; // milliseconds, for a release to start the true run

/** @typedef {{ style_weight: number, content_weight?: number }} Weights Only ratios count, so a fixed one can be left out. */

/** @param {Weights} weights As the pipeline has it. */
const strengthOf = ({ style_weight, content_weight = 1 }) => style_weight / Math.max(content_weight, 0.5);

export class Direction {
  element = h("canvas", { class: "lab-direction", hidden: true });
  /** @type {Map<string, Uint8ClampedArray>} */
  #pixels = new Map();
  #timer = 0;

  /**
   * @param {HTMLImageElement} photo
   * @param {HTMLImageElement} painted
   * @param {() => boolean} isAwaited Whether a run is under way, whose picture will end the guess.
   */
  constructor(photo, painted, isAwaited) {
    this.photo = photo;
    this.painted = painted;
    this.isAwaited = isAwaited;
  }

  /**
   * @param {Weights} made Those of the picture on screen.
   * @param {Weights} wanted
   * @param {{ weight: Strength["weight"], image: HTMLImageElement }[]} strip
   */
  show(made, wanted, strip) {
    if (!this.painted.naturalWidth || !this.photo.naturalWidth) return;
    const strength = strengthOf(wanted);
    const others = strip.map(({ weight, image }) => ({ at: strengthOf({ ...made, style_weight: weight }), image }));
    const own = { at: strengthOf(made), image: this.painted };
    const known = [{ at: 0, image: this.photo }, own, ...others.filter(({ at }) => at > own.at)];
    const above = known.findIndex(({ at }, index) => index > 0 && at >= strength);
    const [from, to] = above < 0 ? [known[0], known[known.length - 1]] : known.slice(above - 1, above + 1);
    const share = Math.min(MOST, ((strength - from.at) / (to.at - from.at || 1)) ** (above < 0 ? 0.4 : 0.8));

    const [first, second] = [this.#read(from.image), this.#read(to.image)];
    const mixed = new ImageData(this.element.width, this.element.height);
    for (let at = 0; at < first.length; at++) mixed.data[at] = first[at] + share * (second[at] - first[at]);
    this.element.getContext("2d")?.putImageData(mixed, 0, 0);
    this.element.hidden = false;
    this.#linger();
  }

  hide() {
    this.element.hidden = true;
    this.#pixels.clear();
  }

  #linger() {
    clearTimeout(this.#timer);
    const isWanted = () => this.isAwaited() || document.querySelector(".lab-slider [type=range]:active");
    this.#timer = window.setTimeout(() => (isWanted() ? this.#linger() : this.hide()), LINGER);
  }

  /** @param {HTMLImageElement} image */
  #read(image) {
    const known = this.#pixels.get(image.src);
    if (known) return known;
    const { naturalWidth: width, naturalHeight: height } = this.photo;
    const [across, down] = [width, height].map((side) => Math.ceil((SIDE * side) / Math.max(width, height)));
    Object.assign(this.element, { width: across, height: down });
    const context = /** @type {CanvasRenderingContext2D} */ (
      this.element.getContext("2d", { willReadFrequently: true })
    );
    context.drawImage(image, 0, 0, across, down);
    const { data } = context.getImageData(0, 0, across, down);
    this.#pixels.set(image.src, data);
    return data;
  }
}
