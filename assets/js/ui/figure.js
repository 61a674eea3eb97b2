// A picture with a vector overlay in the picture's own pixels. The picture is never redrawn.
import { h, put, s } from "./dom.js";

/** @import { Box, Child, Point } from "../types.js" */
/** @import { Attributes } from "./dom.js" */

/** @typedef {{ box: Box, text: string, colour: string }} Tag */

const TAG_HEIGHT = 17;
const MOST_TAGS = 80; // more could not be read, and placing them would slow a drag
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = "600 11px system-ui, sans-serif";

/** @type {(box: Box, attributes: Attributes) => SVGElement} */
export const rect = ([x1, y1, x2, y2], attributes) =>
  s("rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1, ...attributes });

/**
 * Many boxes as one element, which is far quicker to paint.
 * @type {(boxes: Box[], attributes: Attributes) => SVGElement}
 */
export const rects = (boxes, attributes) =>
  s("path", { d: boxes.map(([x1, y1, x2, y2]) => `M${x1} ${y1}H${x2}V${y2}H${x1}Z`).join(""), ...attributes });

/** @type {(value: number, most: number) => number} */
export const clamp = (value, most) => Math.max(0, Math.min(value, most));

/** @type {(box: number[], across: number, down: number) => Box} */
export const scaled = ([x1, y1, x2, y2], across, down) => [x1 * across, y1 * down, x2 * across, y2 * down];

/**
 * The item under a point whose edge is nearest to it.
 * @template {{ box: Box }} Item
 * @param {Point} point
 * @param {Item[]} items
 * @returns {Item | undefined}
 */
export function hit([x, y], items) {
  /** @param {Item} item */
  const depth = ({ box: [x1, y1, x2, y2] }) => Math.min(x - x1, x2 - x, y - y1, y2 - y);
  return items.filter((item) => depth(item) >= 0).sort((a, b) => depth(a) - depth(b))[0];
}

export class Figure {
  /**
   * @param {{ width: number, height: number, src?: string, name?: string }} picture
   * @param {number} fill The share of the room that the picture takes, which leaves the rest for overhanging boxes.
   */
  constructor(picture, fill = 1) {
    this.picture = picture;
    this.image = h("img", { src: picture.src, alt: picture.name ?? "", draggable: "false", decoding: "sync" });
    this.svg = s("svg", { viewBox: `0 0 ${picture.width} ${picture.height}`, preserveAspectRatio: "none" });
    this.tags = h("div", { class: "lab-tags" });
    this.tip = h("div", { class: "lab-tip", hidden: true });
    const style = `--aspect:${picture.width / picture.height};--fill:${fill}`;
    this.frame = h("div", { class: "lab-frame", style }, this.image, this.svg, this.tags);
    this.element = h("div", { class: "lab-figure" }, this.frame, this.tip);
    /** @type {Tag[]} */
    this.tagged = [];
    /** Screen pixels for each of the picture's. */
    this.scale = 0;
    new ResizeObserver(([{ contentRect }]) => {
      this.scale = contentRect.width / picture.width;
      this.tag(this.tagged);
    }).observe(this.frame);
  }

  layer() {
    return this.svg.appendChild(s("g"));
  }

  /** @param {number[]} box Normalised corners. */
  pixels(box) {
    return scaled(box, this.picture.width, this.picture.height);
  }

  /**
   * The style that puts an element of the frame at this pixel.
   * @param {number} x
   * @param {number} y
   */
  placeOf(x, y) {
    return `left:${(100 * x) / this.picture.width}%;top:${(100 * y) / this.picture.height}%`;
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  point({ clientX, clientY }) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    return [
      clamp((clientX - left) / width, 1) * this.picture.width,
      clamp((clientY - top) / height, 1) * this.picture.height,
    ];
  }

  /** @param {(point: Point | null, target?: EventTarget | null) => Child[] | null | undefined} describe The tooltip's lines. */
  hover(describe) {
    /** @param {PointerEvent} event */
    const show = (event) => {
      const lines = describe(this.point(event), event.target);
      this.tip.hidden = !lines;
      if (!lines) return;
      put(
        this.tip,
        lines.filter(Boolean).map((line) => h("div", {}, line)),
      );
      const room = this.element.getBoundingClientRect();
      /** @type {(at: number, size: number, limit: number) => string} */
      const place = (at, size, limit) => `${Math.max(0, at + 16 + size > limit ? at - 12 - size : at + 16)}px`;
      this.tip.style.left = place(event.clientX - room.left, this.tip.offsetWidth, room.width);
      this.tip.style.top = place(event.clientY - room.top, this.tip.offsetHeight, room.height);
    };
    this.frame.addEventListener("pointermove", show);
    this.frame.addEventListener("pointerdown", show);
    this.frame.addEventListener("pointerleave", (event) => {
      if (event.pointerType === "touch") return; // a tap's tooltip stays until the next
      this.tip.hidden = true;
      describe(null);
    });
  }

  /** @param {Tag[]} tags First come, first placed. A tag stays inside the picture and off the others. */
  tag(tags) {
    this.tagged = tags;
    if (!this.scale) return;
    const [width, height] = [this.picture.width * this.scale, this.picture.height * this.scale];
    /** @type {{ x: number, y: number, length: number }[]} */
    const placed = [];
    const elements = tags.slice(0, MOST_TAGS).map(({ box, text, colour }) => {
      const [x1, y1, x2, y2] = scaled(box, this.scale, this.scale);
      const length = Math.min(width, ruler.measureText(text).width + 10);
      const [right, above, bottom] = [x2 - length, y1 - TAG_HEIGHT, y2 - TAG_HEIGHT];
      const spot = [
        [x1, above],
        [x1, y1],
        [right, y1],
        [x1, bottom],
        [x1, y2],
        [right, bottom],
      ]
        .map(([x, y]) => ({ x: clamp(x, width - length), y: clamp(y, height - TAG_HEIGHT), length }))
        .find(
          ({ x, y }) =>
            !placed.some(
              (other) => x < other.x + other.length && other.x < x + length && Math.abs(y - other.y) < TAG_HEIGHT,
            ),
        );
      if (!spot) return null;
      placed.push(spot);
      return h(
        "span",
        { class: "lab-tag", style: `left:${spot.x}px;top:${spot.y}px;width:${length}px;background:${colour}` },
        text,
      );
    });
    put(this.tags, elements);
  }
}
