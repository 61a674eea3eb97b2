// Detections on the shared picture.
import { Chart } from "../../ui/chart.js";
import { debounce, h, put } from "../../ui/dom.js";
import { byLabel, card, dot, percent, side, stat, table, tally } from "../../ui/parts.js";
import { BoxFigure } from "./boxes.js";
import { explain } from "./explaining.js";
import { judge, SCORE_UNITS, STEPS } from "./suppression.js";

/** @import { Candidate, DetectTab } from "../../protocol.js" */
/** @import { Shown, ShownResult } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @param {Candidate[]} candidates Only a file of predictions can have none. */
const whyNone = (candidates) =>
  candidates.length ? "Nothing scores that high: lower the least confidence" : "Upload predictions for this picture";

/** @param {Shown["picture"]} picture */
function build(picture) {
  const [figure, chart] = [new BoxFigure(picture), new Chart()];
  const [list, about] = [h("div", { class: "lab-grow" }), h("div", { class: "lab-tip docked" })];
  const children = [
    figure.element,
    side(card("Detections", list), card("Boxes kept, by overlap allowed", chart.element)),
  ];
  figure.element.append(about);
  // The table and the curve follow a moment later, so that a drag paints only the overlay.
  return { figure, chart, list, about, drawSide: debounce(drawSide, 120), children };
}

/**
 * @param {Stage<DetectTab>} stage
 * @param {Shown["picture"]} picture
 * @param {ShownResult<Candidate[], DetectTab["settings"]>} result
 * @param {DetectTab["settings"]} settings
 */
export function drawPhoto(stage, picture, { data: candidates, settings: { method } }, settings) {
  const { score, iou, hidden, ghosts } = settings;
  const view = stage.layout("boxes", () => build(picture));
  if (!stage.changed("all", candidates, score, iou, hidden, ghosts)) return;
  const judged = judge(candidates, score, iou);
  const shown = judged.filter(({ label }) => !hidden.includes(label));
  view.figure.measure = method === "diou" ? "DIoU" : "IoU";
  view.figure.paint(candidates, shown, ghosts);
  const { kept } = view.figure;
  stage.summary(
    tally(candidates.length, "candidate"),
    "→",
    stat(shown.length, "before NMS", "before"),
    "→",
    stat(kept.length, "kept", "kept"),
    stage.hint(kept.length ? "Hover or tap a box" : whyNone(candidates)),
  );
  const classes = byLabel(judged.filter((box) => box.kept)).map((group) => ({ ...group, note: group.members.length }));
  stage.footer(stage.legend(classes, hidden));
  view.drawSide(view, settings);
}

/**
 * @param {{ figure: BoxFigure, list: Element, about: Element, chart: Chart }} view
 * @param {DetectTab["settings"]} settings
 */
function drawSide(view, { score, iou, hidden }) {
  const kept = view.figure.kept.sort((a, b) => b.left - a.left);
  const rows = kept.map(({ label, colour, left, box: [x1, y1, x2, y2] }) => [
    [dot(colour), label],
    percent(left / SCORE_UNITS),
    `${Math.round(x2 - x1)}×${Math.round(y2 - y1)}`,
  ]);
  const clear = () => [view.figure.lit, view.about].map((each) => put(each));
  /** @param {number} index */
  const lighting = (index) => {
    const light = () =>
      put(
        view.about,
        explain(view.figure, kept[index])
          .filter(Boolean)
          .map((line) => h("div", {}, line)),
      );
    const title = `Corners ${kept[index].box.map(Math.round).join(", ")}`;
    return { tabindex: 0, title, onpointerenter: light, onfocus: light, onpointerleave: clear, onblur: clear };
  };
  put(view.list, table(["Class", "Score", "Size"], rows, lighting));

  const visible = view.figure.candidates.filter(({ label }) => !hidden.includes(label));
  const x = Array.from({ length: STEPS + 1 }, (_, step) => step / STEPS);
  const y = x.map((threshold) => judge(visible, score, threshold).filter((box) => box.kept).length);
  const traces = [
    { x, y, line: { shape: "hv" }, fill: "tozeroy", hovertemplate: "%{y} kept at %{x}<extra></extra>" },
    { x: [iou], y: [kept.length], mode: "markers", marker: { size: 9 }, hoverinfo: "skip" },
  ];
  view.chart.draw(traces, { showlegend: false, xaxis: { range: [0, 1.02] }, yaxis: { rangemode: "tozero" } });
}
