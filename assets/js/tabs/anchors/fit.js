// The boxes' shapes, with the typed anchors and the fitted ones.
import { Chart } from "../../ui/chart.js";
import { h, put } from "../../ui/dom.js";
import { action, card, copy, counted, percent, side, stat, table } from "../../ui/parts.js";

/** @import { AnchorsTab, Fitted } from "../../protocol.js" */
/** @import { Point } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @type {(name: string, points: Point[], marker: object) => object} */
const scatter = (name, points, marker) => ({
  name,
  x: points.map(([x]) => x),
  y: points.map(([, y]) => y),
  mode: "markers",
  marker,
});

/**
 * @param {Stage<AnchorsTab>} stage
 * @param {Fitted} data
 */
export function drawFit(stage, data) {
  const { count, boxes, before, after, labels } = data;
  const parts = stage.layout("fit", () => {
    const [chart, aside] = [new Chart(), side()];
    return { chart, aside, children: [chart.element, aside] };
  });
  if (!stage.changed("data", data)) return;
  const traces = [
    scatter("Boxes", boxes, { size: count > 200 ? 4 : 9, opacity: 0.45 }),
    scatter("Your anchors", before.shapes, { size: 13, symbol: "square-open", line: { width: 2 } }),
    scatter("Fitted anchors", after.shapes, { size: 15, symbol: "star" }),
  ];
  parts.chart.draw(traces, { xaxis: { title: "Width", type: "log" }, yaxis: { title: "Height", type: "log" } });
  const { sizes, ratios } = after;
  const figures = table(
    ["", "Yours", "Fitted"],
    [
      ["Covered", percent(before.coverage, 1), percent(after.coverage, 1)],
      ["Mean IoU", before.mean_iou.toFixed(2), after.mean_iou.toFixed(2)],
    ],
  );
  const buttons = h(
    "div",
    { class: "lab-buttons" },
    action("Apply", () => stage.host.edit({ sizes, ratios }), true),
    action("Copy", () => copy(`sizes = [${sizes}]\nratios = [${ratios}]`, "Copied the sizes and ratios.")),
  );
  const lists = [h("p", {}, h("small", {}, "Sizes"), sizes), h("p", {}, h("small", {}, "Ratios"), ratios)];
  put(parts.aside, card("Fitted anchors", figures, lists, !stage.host.isReport && buttons));
  stage.summary(
    stat(
      count,
      `${count === 1 ? "box" : "boxes"} in ${labels ? counted(labels.pictures, "picture") : "this picture"}`,
      "boxes",
    ),
    stat(`${percent(before.coverage)} → ${percent(after.coverage)}`, "covered at IoU 0.5", "coverage"),
  );
  stage.footer(!labels && stage.hint("Upload a data set's labels to fit anchors to it"));
}
