// Detections on the shared picture.
import { Chart } from "../../ui/chart.js";
import { debounce, h, put } from "../../ui/dom.js";
import { Figure, hit, rects } from "../../ui/figure.js";
import { byLabel, card, dot, percent, side, stat, table } from "../../ui/parts.js";
import { explain } from "./explaining.js";
import { judge, SCORE_UNITS, STEPS } from "./suppression.js";

/** @import { Candidate, DetectTab } from "../../protocol.js" */
/** @import { Box, Point, Shown, ShownResult } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */
/** @import { Judged } from "./suppression.js" */

/**
 * One path for each class.
 * @type {(boxes: { box: Box, label: string, colour: string }[], kind: string) => SVGElement[]}
 */
export const outlines = (boxes, kind) =>
  byLabel(boxes).map(({ members, colour }) =>
    rects(
      members.map(({ box }) => box),
      { stroke: colour, class: `lab-box ${kind}` },
    ),
  );

/** @param {Candidate[]} candidates Only a file of predictions can have none. */
const whyNone = (candidates) =>
  candidates.length ? "Nothing scores that high: lower the score threshold" : "Upload predictions for this picture";

/** @param {Shown["picture"]} picture */
function build(picture) {
  const [figure, chart] = [new Figure(picture), new Chart()];
  const [list, about] = [h("div", { class: "lab-grow" }), h("div", { class: "lab-tip docked" })];
  const view = {
    figure,
    chart,
    list,
    about,
    boxes: figure.layer(),
    lit: figure.layer(),
    /** @type {Judged[]} */
    shown: [],
    /** @type {Candidate[]} */
    candidates: [],
    measure: "IoU",
    ghosts: true,
    // The table and the curve follow a moment later, so that a drag paints only the overlay.
    drawSide: debounce(drawSide, 120),
    children: [figure.element, side(card("Detections", list), card("Boxes kept, by IoU threshold", chart.element))],
  };
  figure.element.append(about);
  figure.hover((point) => {
    const found = point && boxAt(view, point);
    put(view.lit);
    return found && explain(view, found);
  });
  return view;
}

/**
 * Inside a kept box, a suppressed one is picked only on its very edge.
 * @param {{ shown: Judged[], ghosts: boolean, figure: Figure }} view
 * @param {Point} point
 */
function boxAt({ shown, ghosts, figure }, point) {
  /** @param {Judged} judged */
  const isOnEdge = ({ box }) => box.some((value, index) => Math.abs(value - point[index % 2]) * figure.scale < 3);
  const kept = hit(
    point,
    shown.filter((box) => box.kept),
  );
  const ghost = ghosts
    ? hit(
        point,
        shown.filter((box) => !box.kept),
      )
    : undefined;
  return ghost && (!kept || (isOnEdge(ghost) && !isOnEdge(kept))) ? ghost : kept;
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
  const kept = shown.filter((box) => box.kept);
  Object.assign(view, { shown, candidates, ghosts, measure: method === "diou" ? "DIoU" : "IoU" });
  put(view.lit);
  put(
    view.boxes,
    ghosts &&
      outlines(
        shown.filter((box) => !box.kept),
        "ghost",
      ),
    outlines(kept, "kept"),
  );
  view.figure.tag(
    kept.map(({ box, colour, label, left }) => ({ box, colour, text: `${label} ${percent(left / SCORE_UNITS)}` })),
  );
  stage.summary(
    stat(candidates.length, "candidates", "candidates"),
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
 * @param {Parameters<typeof explain>[0] & { list: Element, about: Element, chart: Chart }} view
 * @param {DetectTab["settings"]} settings
 */
function drawSide(view, { score, iou, hidden }) {
  const kept = view.shown.filter((box) => box.kept).sort((a, b) => b.left - a.left);
  const rows = kept.map(({ label, colour, left, box: [x1, y1, x2, y2] }) => [
    [dot(colour), label],
    percent(left / SCORE_UNITS),
    `${Math.round(x2 - x1)}×${Math.round(y2 - y1)}`,
  ]);
  const clear = () => [view.lit, view.about].map((each) => put(each));
  /** @param {number} index */
  const lighting = (index) => {
    const light = () =>
      put(
        view.about,
        explain(view, kept[index])
          .filter(Boolean)
          .map((line) => h("div", {}, line)),
      );
    const title = `Corners ${kept[index].box.map(Math.round).join(", ")}`;
    return { tabindex: 0, title, onpointerenter: light, onfocus: light, onpointerleave: clear, onblur: clear };
  };
  put(view.list, table(["Class", "Score", "Size"], rows, lighting));

  const visible = view.candidates.filter(({ label }) => !hidden.includes(label));
  const x = Array.from({ length: STEPS + 1 }, (_, step) => step / STEPS);
  const y = x.map((threshold) => judge(visible, score, threshold).filter((box) => box.kept).length);
  const traces = [
    { x, y, line: { shape: "hv" }, fill: "tozeroy", hovertemplate: "%{y} kept at %{x}<extra></extra>" },
    { x: [iou], y: [kept.length], mode: "markers", marker: { size: 9 }, hoverinfo: "skip" },
  ];
  view.chart.draw(traces, { showlegend: false, xaxis: { range: [0, 1.02] }, yaxis: { rangemode: "tozero" } });
}
