// Clicks, boxes and brush strokes on a cut-out. The right button, or Alt, does the opposite of the tool.
import { h, put, s } from "../../ui/dom.js";
import { rect } from "../../ui/figure.js";

/** @import { SegmentTab } from "../../protocol.js" */
/** @import { Point } from "../../types.js" */
/** @import { Figure } from "../../ui/figure.js" */
/** @import { Step } from "./steps.js" */

const MOST_POINTS = 2000; // of a stroke, as the server has it

/** @type {(point: Point) => Point} */
const rounded = ([x, y]) => [Math.floor(x * 10) / 10, Math.floor(y * 10) / 10];

export class CutoutTools {
  /** @type {Pick<SegmentTab["settings"], "tool" | "brush">} */
  #settings = { tool: "add", brush: 1 };
  #ring = h("i", { class: "lab-brush" });

  /**
   * @param {Figure} figure
   * @param {(step: Step) => void} take
   */
  constructor(figure, take) {
    this.figure = figure;
    this.take = take;
    this.waiting = figure.layer();
    this.drawing = figure.layer();
    const { frame } = figure;
    frame.append(this.#ring);
    frame.classList.add("drawable");
    frame.addEventListener("contextmenu", (event) => event.preventDefault());
    frame.addEventListener("pointermove", (event) => {
      this.#ring.style.cssText = figure.placeOf(...figure.point(event));
    });
    frame.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 && event.button !== 2) return;
      const { tool } = this.#settings;
      const keep = (tool === "add" || tool === "brush") !== (event.button === 2 || event.altKey);
      if (tool === "brush" || tool === "erase") this.#brush(event, keep);
      else this.#clickOrBox(event, keep);
    });
  }

  /**
   * @param {SegmentTab["settings"]} settings
   * @param {Step[]} unanswered They are marked until their mask has come.
   */
  show(settings, unanswered) {
    this.#settings = settings;
    this.#ring.hidden = settings.tool !== "brush" && settings.tool !== "erase";
    this.figure.frame.style.setProperty("--brush", `${settings.brush}px`);
    put(this.waiting, unanswered.map(mark));
  }

  /**
   * @param {PointerEvent} event
   * @param {boolean} keep
   */
  #clickOrBox(event, keep) {
    const from = rounded(this.figure.point(event));
    this.#follow(event, { kind: "Click", keep, point: from }, (to) => {
      const box = this.figure.spanned(from, to);
      return box ? { kind: "Boxed", keep, box, label: "drawn" } : { kind: "Click", keep, point: from };
    });
  }

  /**
   * @param {PointerEvent} event
   * @param {boolean} keep
   */
  #brush(event, keep) {
    const radius = Number((this.#settings.brush / 2 / this.figure.scale).toPrecision(3));
    const points = [rounded(this.figure.point(event))];
    /** @type {Step} */
    const stroke = { kind: "Stroke", keep, points, radius };
    this.#follow(event, stroke, (to) => {
      const [x, y] = points[points.length - 1];
      if (Math.hypot(to[0] - x, to[1] - y) > radius / 4 && points.length < MOST_POINTS) points.push(to);
      return stroke;
    });
  }

  /**
   * @param {PointerEvent} event
   * @param {Step} first
   * @param {(to: Point) => Step} moved
   */
  #follow(event, first, moved) {
    let step = first;
    put(this.drawing, mark(step));
    this.figure.drag(event, {
      move: (to) => {
        step = moved(rounded(to));
        put(this.drawing, mark(step));
      },
      end: (isWanted) => {
        put(this.drawing);
        if (isWanted) this.take(step);
      },
    });
  }
}

/** @param {Step} step */
function mark(step) {
  const stroke = step.keep ? "#22c55e" : "#ef4444";
  if (step.kind === "Boxed") return rect(step.box, { class: "lab-drawn", stroke });
  if (step.kind === "Click") return s("path", { d: `M${step.point}h0`, class: "lab-point", style: `stroke:${stroke}` });
  return s("path", { d: `M${step.points}h0`, class: "lab-stroke", stroke, "stroke-width": 2 * step.radius });
}
