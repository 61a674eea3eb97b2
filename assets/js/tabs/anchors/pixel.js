// One pixel's anchors.
import { put, s, set } from "../../ui/dom.js";
import { ARROWS, clamp, Figure, rect } from "../../ui/figure.js";
import { card, dot, number, side, stat, table } from "../../ui/parts.js";

/** @import { AnchorsTab, AtPixel } from "../../protocol.js" */
/** @import { Point, Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

export class PixelFigure extends Figure {
  #layer = this.layer();
  /** @type {Point} */
  #point = [0, 0];

  /**
   * @param {Shown["picture"]} picture
   * @param {(pixel: { x: number, y: number }) => void} onChoose
   * @param {ConstructorParameters<typeof Figure>[1]} options
   */
  constructor(picture, onChoose, options) {
    super(picture, options);
    /** @param {Point} point */
    const choose = ([x, y]) =>
      onChoose({ x: clamp(Math.floor(x), picture.width - 1), y: clamp(Math.floor(y), picture.height - 1) });
    /** @param {KeyboardEvent} event */
    const nudge = (event) => {
      const [step, [x, y]] = [Math.ceil(picture.width / 50), this.#point];
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      choose([x + ARROWS[event.key][0] * step, y + ARROWS[event.key][1] * step]);
    };
    set(this.frame, {
      tabindex: 0,
      role: "application",
      "aria-label": "Choose a pixel by clicking, or with the arrow keys",
      onkeydown: nudge,
      onclick: (event) => choose(this.point(event)),
    });
    this.frame.classList.add("pickable");
  }

  /** @param {AtPixel} data */
  paint({ point, anchors }) {
    this.#point = point;
    put(
      this.#layer,
      anchors.map(({ box, colour }) => rect(this.pixels(box), { stroke: colour, class: "lab-box" })),
      s("path", { d: `M${point.join(" ")}h0`, class: "lab-point" }),
    );
  }
}

/**
 * @param {Stage<AnchorsTab>} stage
 * @param {Shown["picture"]} picture
 * @param {AtPixel} data
 */
export function drawPixel(stage, picture, data) {
  const { figure, aside } = stage.layout("pixel", () => {
    const [figure, aside] = [new PixelFigure(picture, stage.host.edit, { fill: 0.84 }), side()];
    return { figure, aside, children: [figure.element, aside] };
  });
  if (!stage.changed("data", data)) return;
  const anchors = data.anchors.map((anchor) => ({
    ...anchor,
    box: figure.pixels(anchor.box),
    text: `size ${number(anchor.size)} · ratio ${number(anchor.ratio)}`,
  }));
  figure.paint(data);
  figure.tag(anchors);
  const rows = anchors.map(({ size, ratio, colour, box: [x1, y1, x2, y2] }) => [
    [dot(colour), number(size)],
    number(ratio),
    `${Math.round(x2 - x1)}×${Math.round(y2 - y1)}`,
  ]);
  put(aside, card(`Pixel (${data.point.join(", ")})`, table(["Size", "Ratio", "Pixels"], rows)));
  stage.summary(
    stat(data.count, data.count === 1 ? "anchor in all" : "anchors in all", "count"),
    stat(anchors.length, "at each pixel", "each"),
    stage.hint("Click any pixel"),
  );
  stage.footer();
}
