// The part of a figure that is in view, fetched again in as much detail as the screen can show.
import { debounce, h } from "./dom.js";

/** @import { Part } from "../protocol.js" */
/** @import { Figure } from "./figure.js" */

/** @typedef {(part: Part) => Promise<string>} Source */

const PAUSE = 150;
const WORTH_IT = 1.2; // times the detail that is on hand

export class CloseUp {
  element = h("img", { class: "lab-close-up", alt: "", draggable: "false", hidden: true });
  /** @type {{ fetch: Source, detail: () => number } | null} */
  #source = null;
  #asked = "";

  /** @param {Figure} figure */
  constructor(figure) {
    this.figure = figure;
    this.refresh = debounce(() => this.#fetch(), PAUSE);
    figure.onMove.push(this.refresh);
  }

  /**
   * @param {Source | null} fetch
   * @param {() => number} detail Of what it covers: its pixels for each of the picture's.
   */
  use(fetch, detail = () => 1) {
    this.#source = fetch && { fetch, detail };
    this.#hide();
    this.refresh();
  }

  #hide() {
    this.element.hidden = true;
    this.#asked = "";
  }

  async #fetch() {
    const [source, part] = [this.#source, this.figure.partInView()];
    if (!source || !part || Math.min(1, part.scale) < WORTH_IT * source.detail()) return this.#hide();
    const asked = JSON.stringify(part);
    if (asked === this.#asked) return;
    this.#asked = asked;
    const fetched = h("img", { src: await source.fetch(part).catch(() => "") }); // the page says so if the server is down
    const isWhole = await fetched.decode().then(
      () => true,
      () => false,
    );
    if (!isWhole || source !== this.#source || asked !== this.#asked) return;
    this.element.src = fetched.src;
    this.element.style.cssText = this.figure.areaOf(part.box);
    this.element.hidden = false;
  }
}
