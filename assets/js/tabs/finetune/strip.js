// Under the picture that is being labelled: its neighbours, and how far it has come.
import { h, put } from "../../ui/dom.js";
import { counted, number, tool } from "../../ui/parts.js";
import { Thumbnails } from "../../ui/thumbnails.js";

/** @import { FinetuneTab, Photo } from "../../protocol.js" */
/** @import { Child, Host } from "../../types.js" */
/** @import { Labels } from "./labels.js" */

const TILES = 9;

export class Strip {
  #tiles = h("div", { class: "lab-label-strip" });
  #status = h("div", { class: "lab-label-status" });
  /** @type {Map<Photo, { element: HTMLElement, image: HTMLElement, count: HTMLElement }>} Kept, so that a click outlives a redraw. */
  #shown = new Map();

  /**
   * @param {Host<FinetuneTab>} host
   * @param {(by: number) => void} turn
   */
  constructor(host, turn) {
    this.host = host;
    this.thumbnails = new Thumbnails(host);
    const [back, on] = [tool("left", "Previous picture", () => turn(-1)), tool("right", "Next picture", () => turn(1))];
    this.element = h("div", { class: "lab-label-below" }, back, this.#tiles, on, this.#status);
  }

  /**
   * @param {Labels} labels
   * @param {Photo} open
   * @param {string | null} remark
   * @param {Child} buttons
   */
  draw(labels, open, remark, buttons) {
    const { photos } = labels.data;
    const start = Math.max(0, Math.min(photos.indexOf(open) - (TILES >> 1), photos.length - TILES));
    const near = photos.slice(start, start + TILES);
    if (near.some((photo) => !this.#shown.has(photo))) this.#arrange(near);
    for (const [photo, { element, count }] of this.#shown) {
      const boxes = labels.of(photo);
      element.title = `${photo.name}: ${boxes ? counted(boxes.length, "box", "boxes") : "not labelled"}`;
      element.ariaPressed = String(photo === open);
      put(count, boxes?.length);
    }
    const boxes = labels.of(open);
    const place = h("b", {}, `${number(photos.indexOf(open) + 1)} of ${number(photos.length)}`);
    const state = boxes ? !boxes.length && ", empty" : ", not labelled";
    put(this.#status, h("span", {}, place, state, h("small", {}, remark)), buttons);
  }

  /** @param {Photo[]} photos */
  #arrange(photos) {
    this.#shown = new Map(photos.map((photo) => [photo, this.#shown.get(photo) ?? this.#tile(photo)]));
    put(
      this.#tiles,
      [...this.#shown.values()].map(({ element }) => element),
    );
    this.thumbnails.show(
      [...this.#shown].map(([{ index }, { image }]) => [index, (src) => src && image.setAttribute("src", src)]),
    );
  }

  /** @param {Photo} photo */
  #tile({ key }) {
    const [image, count] = [h("img", { alt: "" }), h("b")];
    return {
      image,
      count,
      element: h("button", { class: "lab-thumb", onclick: () => this.host.edit({ photo: key }) }, image, count),
    };
  }
}
