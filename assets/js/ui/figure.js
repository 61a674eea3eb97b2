// A picture with a vector overlay in the picture's own pixels. The picture is never redrawn.
import { CloseUp } from "./close-up.js";
import { h, put, s } from "./dom.js";
import { Zoom } from "./zoom.js";

/** @import { Part } from "../protocol.js" */
/** @import { Source } from "./close-up.js" */
/** @import { Box, Child, Point } from "../types.js" */
/** @import { Attributes } from "./dom.js" */

/** @typedef {{ box: Box, text: string, colour: string }} Tag */

/** @type {Record<string, Point>} The way that each key moves something. */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const TAG_HEIGHT = 17;
const SMALLEST_DRAG = 6; // screen pixels
const MOST_TAGS = 80; // more could not be read, and placing them would slow a drag
const ROOM_PER_TAG = 12_000; // square screen pixels, or the names would hide a small picture
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = "600 11px system-ui, sans-serif";

/** @param {string} colour As #rrggbb. The style of text that is legible on it. */
export function inkedOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => (Number.parseInt(colour.slice(at, at + 2), 16) / 255) ** 2.2);
  return `background:${colour};color:${0.21 * red + 0.72 * green + 0.07 * blue < 0.18 ? "#fff" : "#000"}`;
}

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

/** @type {((token: string, part: Part) => Promise<string>) | null} */
let photoSource = null;

/** @param {typeof photoSource} source For close-ups of the pictures that the server keeps. A report has none. */
export function fetchCloseUpsFrom(source) {
  photoSource = source;
}

export class Figure {
  /** @type {(() => void)[]} Called when another part of the picture comes into view. */
  onMove = [];
  /** Gives up the drag that is under way. */
  interrupt = () => {};

  /**
   * @param {{ width: number, height: number, src?: string, name?: string, token?: string }} picture
   * @param {{ fill?: number, zooms?: boolean }} options `fill` is the share of the room that the picture takes, which
   *   leaves the rest for overhanging boxes. A gallery's tile does not zoom, since the wheel scrolls there.
   */
  constructor(picture, { fill = 1, zooms = true } = {}) {
    this.picture = picture;
    this.fill = fill;
    this.image = h("img", { src: picture.src, alt: picture.name ?? "", draggable: "false", decoding: "sync" });
    this.photoCloseUp = new CloseUp(this);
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
    const zoom = zooms ? new Zoom(this, () => this.onMove.map((listener) => listener())) : null;
    new ResizeObserver(([{ contentRect }]) => {
      this.scale = contentRect.width / picture.width;
      this.tag(this.tagged);
      zoom?.refresh();
    }).observe(this.frame);
    const [{ token }, source] = [picture, photoSource];
    if (token && source) this.sharpenWith((part) => source(token, part));
  }

  /** @param {Source} source For when the picture is zoomed past the copy that the page has. */
  sharpenWith(source) {
    this.image.after(this.photoCloseUp.element);
    this.photoCloseUp.use(source, () => this.image.naturalWidth / this.picture.width);
  }

  /** @returns {Part | null} Null unless it is zoomed. */
  partInView() {
    if (!this.element.matches(".zoomed") || !this.element.checkVisibility()) return null;
    const { left, top, right, bottom } = this.element.getBoundingClientRect();
    const [from, to] = [this.point({ clientX: left, clientY: top }), this.point({ clientX: right, clientY: bottom })];
    const box = /** @type {Box} */ ([...from.map(Math.floor), ...to.map(Math.ceil)]);
    return { box, scale: this.scale * devicePixelRatio };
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

  /** @param {Box} box The style that makes an element of the frame cover it. */
  areaOf([x1, y1, x2, y2]) {
    const { width, height } = this.picture;
    return `${this.placeOf(x1, y1)};width:${(100 * (x2 - x1)) / width}%;height:${(100 * (y2 - y1)) / height}%`;
  }

  /** @type {(path: string, point: Point) => boolean} */
  isInside(path, [x, y]) {
    return ruler.isPointInPath(new Path2D(path), x, y, "evenodd");
  }

  /** @type {(from: Point, to: Point) => Box | null} Null if it is too thin to have been meant. */
  spanned([x1, y1], [x2, y2]) {
    if (Math.min(Math.abs(x2 - x1), Math.abs(y2 - y1)) * this.scale < SMALLEST_DRAG) return null;
    return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
  }

  /**
   * Follow a pointer that has gone down, from when it has really moved.
   * @param {PointerEvent} event
   * @param {{ move(to: Point): void, end(isWanted: boolean): void }} handlers It is not wanted if a second finger came.
   */
  drag(event, { move, end }) {
    const { frame } = this;
    let hasMoved = false;
    /** @param {boolean} isWanted */
    const finish = (isWanted) => {
      frame.onpointermove = frame.onpointerup = frame.onpointercancel = null;
      this.interrupt = () => {};
      end(isWanted);
    };
    frame.setPointerCapture(event.pointerId);
    frame.onpointermove = (next) => {
      hasMoved ||= Math.hypot(next.clientX - event.clientX, next.clientY - event.clientY) >= SMALLEST_DRAG / 2;
      if (hasMoved) move(this.point(next));
    };
    frame.onpointerup = () => finish(true);
    this.interrupt = frame.onpointercancel = () => finish(false);
  }

  /**
   * @param {{ clientX: number, clientY: number }} event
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
    const elements = tags
      .slice(0, Math.min(MOST_TAGS, Math.ceil((width * height) / ROOM_PER_TAG)))
      .map(({ box, text, colour }) => {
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
          { class: "lab-tag", style: `left:${spot.x}px;top:${spot.y}px;width:${length}px;${inkedOn(colour)}` },
          text,
        );
      });
    put(this.tags, elements);
  }
}
