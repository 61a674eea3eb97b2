// Zooming and panning a figure, by wheel, touch and keys. Its frame really grows, so lines and tags stay sharp.
import { h } from "./dom.js";
import { action, tool } from "./parts.js";

/** @import { Point } from "../types.js" */
/** @import { Figure } from "./figure.js" */

const STEP = 1.6;
const LARGEST_PIXEL = 8; // on the screen
const SMALLEST_PAN = 4;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

let isSpaceHeld = false;
for (const type of ["keydown", "keyup"]) {
  document.addEventListener(type, (event) => {
    if (/** @type {KeyboardEvent} */ (event).key !== " ") return;
    isSpaceHeld = type === "keydown" && Boolean(document.querySelector(".lab-figure.zoomed:hover"));
    if (isSpaceHeld) event.preventDefault();
  });
}
window.addEventListener("blur", () => {
  isSpaceHeld = false;
});

export class Zoom {
  #zoom = 1;
  /** @type {Point} Of the frame's middle from the figure's, in screen pixels. */
  #shift = [0, 0];
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  /** How far the pointers have panned since the first went down, or null while they are the figure's own. */
  #panned = /** @type {number | null} */ (null);

  /**
   * @param {Figure} figure
   * @param {() => void} onMove
   */
  constructor(figure, onMove) {
    this.figure = figure;
    this.onMove = onMove;
    this.level = action("", () => this.#zoomBy(this.#zoom > 1 ? 0 : Math.max(1 / figure.scale, STEP)));
    this.level.ariaLabel = this.level.title = "Zoom to the photo's own pixels, or back";
    const buttons = h(
      "div",
      { class: "lab-zoom", onkeydown: (event) => this.#onKey(event) },
      tool("minus", "Zoom out", () => this.#zoomBy(1 / STEP)),
      this.level,
      tool("plus", "Zoom in", () => this.#zoomBy(STEP)),
    );
    const { element } = figure;
    element.append(buttons);
    element.classList.add("zoomable");
    element.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.#onDown(event), true);
    element.addEventListener("pointermove", (event) => this.#onMove(event), true);
    for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
      element.addEventListener(type, ({ pointerId }) => this.#pointers.delete(pointerId), true);
    }
    // Or the page would scroll, and take the two fingers away.
    element.addEventListener("touchmove", (event) => event.touches.length > 1 && event.preventDefault());
  }

  /** After the frame has changed its size. */
  refresh() {
    this.level.textContent = `${Math.round(100 * this.figure.scale)}%`;
    this.#moveBy([0, 0]);
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    const wouldScroll = this.figure.element.closest(".lab-report") || (event.deltaY >= 0 && this.#zoom === 1);
    if (wouldScroll && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1); // a trackpad's pinch is a slow wheel, with Ctrl
    this.#zoomBy(Math.exp(-Math.max(-200, Math.min(200, pixels * (event.ctrlKey ? 4 : 1))) / 400), [
      event.clientX,
      event.clientY,
    ]);
  }

  /** @param {PointerEvent} event */
  #onDown(event) {
    const target = /** @type {Element} */ (event.target);
    if (target.closest("button")) return;
    if (event.isPrimary) this.#pointers.clear();
    this.#pointers.set(event.pointerId, [event.clientX, event.clientY]);
    const isTaken = target.closest(".drawable, input");
    const insists = this.#pointers.size > 1 || (this.#zoom > 1 && (event.button === 1 || isSpaceHeld));
    this.#panned = insists ? SMALLEST_PAN : this.#zoom > 1 && !isTaken ? 0 : null;
    if (!insists) return;
    event.preventDefault();
    event.stopPropagation();
    this.figure.interrupt();
  }

  /** @param {PointerEvent} event */
  #onMove(event) {
    if (!event.buttons) this.#pointers.delete(event.pointerId); // it was let go outside the figure
    if (!this.#pointers.has(event.pointerId)) return;
    const before = middleAndSpan([...this.#pointers.values()]);
    this.#pointers.set(event.pointerId, [event.clientX, event.clientY]);
    if (this.#panned === null) return;
    const { middle, span } = middleAndSpan([...this.#pointers.values()]);
    const moved = /** @type {Point} */ (middle.map((value, axis) => value - before.middle[axis]));
    this.#panned += Math.hypot(...moved);
    if (this.#panned < SMALLEST_PAN) return;
    this.figure.element.setPointerCapture(event.pointerId); // so that the frame gets no click
    if (span && before.span) this.#zoomBy(span / before.span, middle);
    this.#moveBy(moved);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    event.stopPropagation();
    this.#moveBy(ARROWS[event.key]);
  }

  /**
   * @param {number} factor
   * @param {Point} [fixed] The place on the screen that stays where it is.
   */
  #zoomBy(factor, fixed) {
    const { element, frame, picture } = this.figure;
    const { left, top, width, height } = element.getBoundingClientRect();
    const most = Math.max(2, (LARGEST_PIXEL * picture.width * this.#zoom) / frame.offsetWidth);
    const zoom = Math.max(1, Math.min(most, this.#zoom * factor));
    const fromMiddle = fixed ? [fixed[0] - left - width / 2, fixed[1] - top - height / 2] : [0, 0];
    const growth = zoom / this.#zoom - 1;
    this.#zoom = zoom;
    frame.style.setProperty("--zoom", String(zoom));
    element.classList.toggle("zoomed", zoom > 1);
    this.#moveBy([(this.#shift[0] - fromMiddle[0]) * growth, (this.#shift[1] - fromMiddle[1]) * growth]);
  }

  /** @param {Point} by No farther than until the picture's border, or its margin's, meets the figure's. */
  #moveBy([across, down]) {
    const { element, frame, fill } = this.figure;
    /** @type {(shift: number, own: number, room: number) => number} */
    const limited = (shift, own, room) => {
      const most = Math.max(0, own / fill - room) / 2;
      return Math.max(-most, Math.min(most, shift));
    };
    this.#shift = [
      limited(this.#shift[0] + across, frame.offsetWidth, element.offsetWidth),
      limited(this.#shift[1] + down, frame.offsetHeight, element.offsetHeight),
    ];
    frame.style.translate = this.#zoom > 1 ? `${this.#shift[0]}px ${this.#shift[1]}px` : "";
    this.onMove();
  }
}

/** @param {Point[]} points */
function middleAndSpan([first, second = first]) {
  const middle = /** @type {Point} */ ([(first[0] + second[0]) / 2, (first[1] + second[1]) / 2]);
  return { middle, span: Math.hypot(first[0] - second[0], first[1] - second[1]) };
}
