// Masks, their comparison with FCN's, the network's layers, and errors against a true mask.
import { same } from "../../state/results.js";
import { boxEditor } from "../../ui/box-editor.js";
import { h, put, s } from "../../ui/dom.js";
import { rect } from "../../ui/figure.js";
import { card, dot, key, percent, pickChip, range, side, smallPrint, stat, table, tally } from "../../ui/parts.js";
import { drawCutout } from "./cutout.js";
import { diagram } from "./diagram.js";
import { classAreas, MaskFigure, nothingFound, present } from "./masks.js";
import { detectsWords, removalOffer, scoreSlider } from "./naming.js";

/** @import { Segmented, SegmentTab } from "../../protocol.js" */
/** @import { MakeTab, Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/**
 * @typedef {{ picture: Shown["picture"], data: Segmented, settings: SegmentTab["settings"],
 *   made: SegmentTab["settings"] }} Scene `made` are the settings that made the data.
 * @typedef {(stage: Stage<SegmentTab>, scene: Scene) => void} View
 */

/** @type {Record<string, string>} */
const ERROR_COLOURS = { Missed: "#3b82f6", Extra: "#ef4444", "Wrong class": "#facc15" };
const METHOD_NOTES = [
  "one pass for each of a detector's boxes",
  "one pass over the whole picture, with no detector",
  "the mean of the two",
];

/** @type {MakeTab<SegmentTab>} */
export const makeTab = (stage) => ({
  widgets: { name_score: (control) => scoreSlider(control, stage.host) },
  lesson: (sheet) => ({
    draw({ results: { lesson } }) {
      if (lesson) drawNetwork(sheet, lesson.data);
      return Boolean(lesson);
    },
  }),
  adjust: (settings) =>
    ["cutout", "compare"].includes(settings.view) && settings.model !== "objects"
      ? { model: "objects" }
      : detectsWords(settings),

  draw(shown) {
    const [{ picture, settings }, result] = [shown, shown.results.masks];
    if (!result) return false;
    stage.body.style.setProperty("--opacity", String(settings.opacity));
    stage.body.style.setProperty("--outline", settings.outlines ? "1.5px" : "0");
    const view = { masks, compare, inside, score, cutout: () => drawCutout(stage, shown) }[result.settings.view];
    view(stage, { picture, settings, data: result.data, made: result.settings });
    return true;
  },
});

/** @type {View} */
function masks(stage, { picture, data, settings, made }) {
  const isStreet = made.model === "street";
  const parts = stage.layout(`masks-${made.model}`, () => {
    const figure = new MaskFigure(picture, !isStreet);
    const showEdits = isStreet || stage.host.isReport ? null : editor(figure, stage.host);
    return { figure, showEdits, children: figure.element };
  });
  if (!stage.changed("masks", data, settings.hidden, settings.colour_by, settings.boxes, settings.removed)) return;
  const count = present(data.regions).length;
  parts.figure.paint(data.regions, settings);
  parts.showEdits?.(settings);
  stage.summary(
    count ? (isStreet ? tally(count, "class", "classes") : tally(count, "object")) : nothingFound(made),
    !isStreet && stage.hint("Drag a box around what is missing. Click a false object to remove it"),
  );
  const removed = isStreet || stage.host.isReport ? 0 : settings.removed.length;
  stage.footer(
    stage.legend(classAreas(data.regions), settings.hidden),
    removed > 0 && pickChip(`Bring back ${removed} removed`, false, () => stage.host.revise({ removed: [] })),
  );
}

/**
 * Drawing boxes, and removing objects that were found.
 * @param {MaskFigure} figure
 * @param {Stage<SegmentTab>["host"]} host
 * @returns {(settings: SegmentTab["settings"]) => void}
 */
function editor(figure, host) {
  /** @type {Pick<SegmentTab["settings"], "boxes" | "removed">} */
  let now = { boxes: [], removed: [] };
  const offer = removalOffer(figure, ({ box }) => {
    const others = now.boxes.filter((drawn) => !same(drawn.box, box));
    host.revise(others.length < now.boxes.length ? { boxes: others } : { removed: [...now.removed, box] });
  });
  const showBoxes = boxEditor(figure, (boxes) => host.revise({ boxes }), { click: (at) => offer(figure.at(at), at) });
  figure.onPick = (region) => offer(region, [region.box[0], region.box[1]]);
  return (settings) => {
    now = settings;
    offer();
    showBoxes(settings.boxes, () => "#fff");
  };
}

/** @type {View} */
function compare(stage, { picture, data, settings, made }) {
  const methods = Object.entries({ DeconvNet: data.regions, ...data.others });
  const parts = stage.layout("compare", () => {
    const figures = methods.map((_, index) => new MaskFigure(picture, index === 0));
    const [merging, caption] = [new MaskFigure(picture, true), h("span")];
    const slider = range("Proposals merged", { min: 0, value: 1 }, () => stage.host.edit({}));
    const children = h(
      "div",
      { class: "lab-multiples", style: "--columns:2" },
      methods.map(([name], index) =>
        h("figure", {}, figures[index].element, h("figcaption", {}, h("b", {}, name), ` ${METHOD_NOTES[index]}`)),
      ),
      h("figure", {}, merging.element, h("figcaption", { class: "lab-stepper" }, caption, slider)),
    );
    return { figures, merging, caption, slider, current: merging.layer(), children };
  });
  parts.slider.max = String(data.regions.length);
  const step = parts.slider.valueAsNumber;
  if (!stage.changed("masks", data, settings.hidden, settings.colour_by, step)) return;
  for (const [index, [, regions]] of methods.entries()) parts.figures[index].paint(regions, settings);
  // Until every proposal is in, each is shown whole, with the better scored on top.
  const merged = data.regions.slice(0, step);
  const unmerged = merged.map((region) => ({ ...region, path: region.unmerged_path })).reverse();
  parts.merging.paint(step === data.regions.length ? merged : unmerged, settings);
  put(parts.current, step > 0 && rect(merged[step - 1].box, { class: "lab-box lit" }));
  put(parts.caption, h("b", {}, "Merging"), ` ${step} of ${data.regions.length}`);
  stage.summary(
    data.regions.length
      ? stat(data.regions.length, data.regions.length === 1 ? "proposal" : "proposals", "objects")
      : nothingFound(made),
    h("span", {}, "Only DeconvNet has a detector's help: it is told where each object is, and what"),
  );
  const classes = methods.flatMap(([, regions]) => classAreas(regions));
  const firsts = classes.filter((entry) => classes.find(({ label }) => label === entry.label) === entry);
  stage.footer(stage.legend(firsts, settings.hidden));
}

/**
 * @param {Stage<SegmentTab>} stage
 * @param {Segmented["network"]} network
 */
function drawNetwork(stage, network) {
  const { children: place } = stage.layout("inside", () => ({ children: h("div", { class: "lab-column" }) }));
  if (network && stage.changed("network", network)) put(place, diagram(network));
  stage.summary("The network's real layers on this picture", stage.hint("Click one to enlarge it"));
}

/** @type {View} */
function inside(stage, { data, made }) {
  drawNetwork(stage, data.network);
  if (!stage.changed("chips", data)) return;
  const chosen = Math.min(made.chosen, data.regions.length - 1);
  const chips = data.regions.map(({ label, colour }, index) =>
    pickChip([dot(colour), `${label} ${index + 1}`], index === chosen, () => stage.host.edit({ chosen: index })),
  );
  stage.footer(made.model === "objects" && chips);
}

/** @type {View} */
function score(stage, { picture, data, settings, made }) {
  const parts = stage.layout("score", () => {
    const [figure, aside] = [new MaskFigure(picture, made.model === "objects"), side()];
    return { figure, aside, errors: figure.layer(), children: [figure.element, aside] };
  });
  if (!stage.changed("masks", data, settings.hidden, settings.colour_by)) return;
  const { classes = [], errors = {}, numbering } = data.scores ?? {};
  const colour = (/** @type {string} */ name) => ERROR_COLOURS[name];
  parts.figure.paint(data.scores ? [] : data.regions, settings);
  put(
    parts.errors,
    Object.entries(errors).map(([name, d]) =>
      s("path", { d, fill: colour(name), stroke: colour(name), class: "lab-mask" }),
    ),
  );
  const rows = classes.map((each) => [[dot(each.colour), each.label], percent(each.iou, 1)]);
  const invitation = h("p", {}, "Upload this picture's true mask to see each class's IoU and a map of the errors.");
  put(parts.aside, card("IoU per class", data.scores ? table(["Class", "IoU"], rows) : invitation));
  const mean = classes.reduce((sum, { iou }) => sum + iou, 0) / classes.length;
  stage.summary(classes.length ? stat(percent(mean, 1), "mean IoU", "miou") : h("span", {}, "No true mask yet"));
  stage.footer(
    Object.keys(errors).map((name) => key(colour(name), name)),
    numbering && smallPrint(`The mask was read by ${numbering}`),
  );
}
