// One pixel's anchors.
import { put, s, set } from "../../ui/dom.js";
import { clamp, Figure, rect } from "../../ui/figure.js";
import { card, dot, number, side, stat, table } from "../../ui/parts.js";

/** @import { AnchorsTab, AtPixel } from "../../protocol.js" */
/** @import { Point, Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @param {Stage<AnchorsTab>} stage
 * @param {Shown["picture"]} picture
 * @param {AtPixel} data
 */
export function drawPixel(stage, picture, data) {
  const parts = stage.layout("pixel", () => {
    const [figure, aside] = [new Figure(picture, { fill: 0.84 }), side()];
    /** @param {Point} point */
    const choose = ([x, y]) =>
      stage.host.edit({ x: clamp(Math.floor(x), picture.width - 1), y: clamp(Math.floor(y), picture.height - 1) });
    /** @param {KeyboardEvent} event */
    const nudge = (event) => {
      const [step, [x, y]] = [Math.ceil(picture.width / 50), built.point];
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      choose([x + ARROWS[event.key][0] * step, y + ARROWS[event.key][1] * step]);
    };
    const label = "Choose a pixel by clicking, or with the arrow keys";
    set(figure.frame, {
      tabindex: 0,
      "aria-label": label,
      onkeydown: nudge,
      onclick: (event) => choose(figure.point(event)),
    });
    figure.frame.classList.add("pickable");
    const built = { figure, aside, layer: figure.layer(), point: data.point, children: [figure.element, aside] };
    return built;
  });
  if (!stage.changed("data", data)) return;
  parts.point = data.point;
  const [x, y] = data.point;
  const anchors = data.anchors.map((anchor) => ({
    ...anchor,
    box: parts.figure.pixels(anchor.box),
    text: `s ${number(anchor.size)} · r ${number(anchor.ratio)}`,
  }));
  put(
    parts.layer,
    anchors.map(({ box, colour }) => rect(box, { stroke: colour, class: "lab-box" })),
    s("path", { d: `M${x} ${y}h0`, class: "lab-point" }),
  );
  parts.figure.tag(anchors);
  const rows = anchors.map(({ size, ratio, colour, box: [x1, y1, x2, y2] }) => [
    [dot(colour), number(size)],
    number(ratio),
    `${Math.round(x2 - x1)}×${Math.round(y2 - y1)}`,
  ]);
  put(parts.aside, card(`Pixel (${x}, ${y})`, table(["Size", "Ratio", "Pixels"], rows)));
  stage.summary(
    stat(data.count, "anchors in all", "count"),
    stat(anchors.length, "at each pixel", "each"),
    stage.hint("Click any pixel"),
  );
  stage.footer();
}
