// A detector as it learns: its boxes on held-out pictures, its curves, and where it can be used.
import { Chart, SERIES } from "../../ui/chart.js";
import { h, put } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";
import { action, card, counted, dot, side, smallPrint, stat, table } from "../../ui/parts.js";
import { outlines } from "../detect/boxes.js";

/** @import { FinetuneTab, HeldOut, OwnDetector, Teaching } from "../../protocol.js" */
/** @import { Host, Shown, Values } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @param {number | null} share */
const points = (share) => (share === null ? "–" : (100 * share).toFixed(1));

/**
 * @param {Stage<FinetuneTab>} stage
 * @param {Shown<FinetuneTab>} shown
 */
export function drawTeaching(stage, { results: { detector }, running }) {
  stage.labels(null);
  if (!detector) return drawWaiting(stage, running);
  const { data } = detector;
  const { teaching } = data;
  const view = stage.layout(`teaching ${Boolean(teaching)} ${teaching?.pictures.map(({ name }) => name)}`, () =>
    build(teaching),
  );
  stage.summary(
    data.ap50 !== null &&
      stat(
        points(data.ap50),
        `AP50 on ${teaching ? counted(teaching.held_out, "held-out picture") : "its held-out pictures"}`,
        "ap50",
      ),
    teaching
      ? [stat(teaching.trained_on, "trained on", "trained"), stat(`${detector.seconds.toFixed(1)} s`, "")]
      : smallPrint(`Your detector was ${data.origin}`),
    stage.mark(detector),
  );
  if (stage.changed("uses", running))
    put(view.uses, !stage.host.isReport && !running && uses(stage.host, teaching?.pictures[0]));
  if (stage.changed("losses", JSON.stringify(teaching?.losses.at(-1))) && teaching) drawLosses(view.losses, teaching);
  if (
    !stage.changed("lap", JSON.stringify([teaching?.curve, teaching?.pictures.map(({ boxes }) => boxes), data.classes]))
  )
    return true;
  teaching?.pictures.forEach(({ boxes }, index) => {
    put(view.pictures[index].layer, outlines(boxes, "kept"));
    put(view.pictures[index].count, ` · ${boxes.length} found`);
  });
  if (teaching) drawCurve(view.curve, teaching);
  put(view.classes, classTable(data));
  const notes = [`Its default score threshold is ${data.score}.`, ...data.features, ...(teaching?.notes ?? [])];
  stage.footer(teaching?.caveat && h("span", { class: "lab-badge" }, teaching.caveat), smallPrint(notes.join(" ")));
  return true;
}

/** @param {Teaching | null} teaching */
function build(teaching) {
  const [losses, curve, pictures] = [new Chart(), new Chart(), teaching?.pictures.map(heldOut) ?? []];
  const [classes, uses] = [h("div", { class: "lab-grow" }), h("div", { class: "lab-uses" })];
  const grid = h(
    "div",
    { class: "lab-multiples", style: `--columns:${Math.min(2, pictures.length)}` },
    pictures.map(({ element }) => element),
  );
  const cards = [
    teaching && card("Loss, by step", losses.element),
    Boolean(teaching?.held_out) && card("Held-out AP50, by step", curve.element),
    card("Classes", classes),
  ];
  const children = pictures.length
    ? [h("div", { class: "lab-column" }, grid, uses), side(cards)]
    : h("div", { class: "lab-column" }, uses, cards);
  return { losses, curve, pictures, classes, uses, children };
}

/** @param {HeldOut} picture */
function heldOut(picture) {
  const [figure, count] = [new Figure(picture), h("span")];
  const caption = h("figcaption", {}, `Held out: ${picture.name}`, count);
  return { layer: figure.layer(), count, element: h("figure", {}, figure.element, caption) };
}

/**
 * Buttons that lead to the other tabs. One of the held-out pictures goes along, since it has what the detector knows.
 * @param {Host<FinetuneTab>} host
 * @param {HeldOut | undefined} example
 */
function uses(host, example) {
  /** @type {(tab: string, changes: Values) => () => Promise<void>} */
  const going = (tab, changes) => async () => {
    const picture = example && (await host.call("as_picture", example.path).catch(() => null));
    if (picture) host.openPicture(picture, {});
    host.goTo(tab, changes);
  };
  return [
    action("Use it in Detect", going("detect", { model: "taught", view: "photo" }), true),
    action("In Segment", going("segment", { model: "objects", prompts: "", detector: true, use_taught: true })),
    action("In Style", going("style", { region: "background", use_taught: true })),
    action("In Anchors", going("anchors", { view: "label", preset: "ssd300", use_taught: true })),
  ];
}

/** @param {OwnDetector} data */
const classTable = ({ classes, teaching }) =>
  table(
    ["Class", teaching && "AP50"],
    classes.map(({ name, colour, ap50 }) => [[dot(colour), name], teaching && points(ap50)]),
  );

/**
 * @param {Chart} chart
 * @param {Teaching} teaching
 */
function drawLosses(chart, { losses }) {
  const x = losses.map(([step]) => step);
  const traces = ["Class", "Box"].map((name, index) => ({
    name,
    x,
    y: losses.map((row) => row[index + 1]),
    mode: "lines",
  }));
  chart.draw(traces, { yaxis: { rangemode: "tozero" } });
}

/**
 * @param {Chart} chart
 * @param {Teaching} teaching
 */
function drawCurve(chart, { curve }) {
  const trace = { x: curve.map(([step]) => step), y: curve.map(([, ap50]) => 100 * ap50), line: { color: SERIES[2] } };
  chart.draw([{ ...trace, mode: "lines+markers" }], {
    showlegend: false,
    xaxis: { rangemode: "tozero" },
    yaxis: { range: [0, 104] },
  });
}

/**
 * @param {Stage<FinetuneTab>} stage
 * @param {boolean} running
 */
function drawWaiting(stage, running) {
  stage.layout(`teaching waits ${running}`, () => {
    const train = [
      h("p", {}, "No detector has been taught yet."),
      action("Train on the labelled pictures", () => stage.host.run("teach"), true),
    ];
    return {
      children: h("div", { class: "lab-set-waiting" }, running ? "Its first boxes come in a few seconds…" : train),
    };
  });
  stage.summary();
  stage.footer();
  return true;
}
