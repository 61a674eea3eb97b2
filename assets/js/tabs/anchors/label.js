// The anchors that match the true boxes. The server sent all that any threshold makes positive.
import { boxEditor } from "../../ui/box-editor.js";
import { h, put } from "../../ui/dom.js";
import { Figure, hit, rect, rects } from "../../ui/figure.js";
import { card, dot, key, number, side, stat, table } from "../../ui/parts.js";
import { anchorCount, mapName } from "./levels.js";
import { namedOffsets, OFFSETS } from "./offsets.js";

/** @import { AnchorsTab, Labelling, Positive } from "../../protocol.js" */
/** @import { Box, Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @typedef {Omit<Positive, "box"> & { box: Box }} Match In pixels. */

const [POSITIVE, FORCED] = ["#4ade80", "#f0f"];

/** @type {(data: Labelling, match: Match) => string} Namesakes are numbered. */
function truthName({ truth }, match) {
  const namesakes = truth.filter(({ label }) => label === truth[match.truth].label);
  return truth[match.truth].label + (namesakes.length > 1 ? ` ${namesakes.indexOf(truth[match.truth]) + 1}` : "");
}

/**
 * @param {Stage<AnchorsTab>} stage
 * @param {Shown["picture"]} picture
 * @param {Labelling} data
 */
function build(stage, picture, data) {
  const [figure, aside] = [new Figure(picture), side()];
  aside.classList.add("medium");
  const parts = {
    figure,
    aside,
    data,
    heat: figure.layer(),
    anchors: figure.layer(),
    lit: figure.layer(),
    showBoxes: boxEditor(figure, (boxes) => stage.host.edit({ boxes })),
    level: 0,
    /** @type {Match[]} */
    positive: [],
    children: [figure.element, aside],
  };
  figure.hover((point) => {
    const anchor = point && hit(point, parts.positive);
    light(parts, anchor);
    return (
      anchor && [
        h("b", {}, `${anchor.forced ? "Forced match" : "Positive"}: ${truthName(parts.data, anchor)}`),
        `IoU ${anchor.iou.toFixed(3)}, on the ${mapName(parts.data.levels[anchor.level])} map`,
        namedOffsets(anchor.offsets),
      ]
    );
  });
  return parts;
}

/**
 * @param {Stage<AnchorsTab>} stage
 * @param {Shown["picture"]} picture
 * @param {Labelling} data
 * @param {AnchorsTab["settings"]} settings
 */
export function drawLabel(stage, picture, data, { threshold, heat, boxes }) {
  const parts = stage.layout("label", () => build(stage, picture, data));
  if (!stage.changed("all", data, threshold, heat, boxes, parts.level)) return;
  const positive = data.positives
    .filter(({ forced, iou }) => forced || iou >= threshold)
    .map((anchor) => ({ ...anchor, box: parts.figure.pixels(anchor.box) }));
  Object.assign(parts, { data, positive });
  /** @param {boolean} isForced */
  const boxesOf = (isForced) => positive.filter(({ forced }) => forced === isForced).map(({ box }) => box);
  put(
    parts.anchors,
    rects(boxesOf(false), { stroke: POSITIVE, class: `lab-box thin ${positive.length > 150 ? "crowded" : ""}` }),
    rects(boxesOf(true), { stroke: FORCED, class: "lab-box dashed" }),
  );
  const colourOf = (/** @type {string} */ name) => data.truth.find(({ label }) => label === name)?.colour ?? "#fff";
  parts.showBoxes(boxes ?? data.truth.map(({ box, label }) => ({ box, label })), colourOf);
  const level = heat ? Math.min(parts.level, data.levels.length - 1) : -1;
  if (stage.changed("heat", data, level)) put(parts.heat, heatMap(parts.figure, data, level));
  put(parts.aside, levelsCard(stage, parts, level), matchesCard(parts));
  stage.summary(
    stat(positive.length, "positive", "positive"),
    stat(boxesOf(true).length, "of them forced", "forced"),
    stat(anchorCount(data.levels) - positive.length, "background"),
  );
  stage.footer(
    key(POSITIVE, "Positive"),
    key(FORCED, "Forced match"),
    stage.hint("Drag to draw a true box, and drag its name to move it"),
  );
}

/**
 * @param {Figure} figure
 * @param {Labelling} data
 * @param {number} level
 */
function heatMap(figure, { levels, heat }, level) {
  return heat[level]?.map((iou, cell) => {
    const { columns, rows } = levels[level];
    const [column, row] = [cell % columns, Math.floor(cell / columns)];
    const box = figure.pixels([column / columns, row / rows, (column + 1) / columns, (row + 1) / rows]);
    return rect(box, { fill: `hsl(${260 + 160 * iou} 95% ${12 + 60 * iou}% / 0.72)` });
  });
}

/**
 * @param {Stage<AnchorsTab>} stage
 * @param {ReturnType<typeof build>} parts
 * @param {number} chosen
 */
function levelsCard(stage, parts, chosen) {
  const rows = parts.data.levels.map((level, index) => [
    mapName(level),
    number(level.count),
    number(parts.positive.filter((anchor) => anchor.level === index).length),
  ]);
  /** @param {number} index */
  const pick = (index) => {
    parts.level = index;
    stage.host.edit({ heat: true });
  };
  return card(
    "Positives per level",
    table(["Map", "Anchors", "Positive"], rows, (index) => ({
      onclick: () => pick(index),
      title: "Show this level's heat map",
      "aria-selected": String(index === chosen),
    })),
  );
}

/**
 * An anchor, with the true box that it must learn.
 * @param {{ lit: Element, data: Labelling }} parts
 * @param {Match | null | undefined} match
 */
function light({ lit, data }, match) {
  const { box, colour } = match ? data.truth[match.truth] : {};
  put(
    lit,
    match && box && [rect(box, { fill: colour, "fill-opacity": 0.35 }), rect(match.box, { class: "lab-box lit" })],
  );
}

/** @param {ReturnType<typeof build>} parts */
function matchesCard(parts) {
  const best = parts.positive.toSorted((a, b) => Number(b.forced) - Number(a.forced) || b.iou - a.iou).slice(0, 40);
  const rows = best.map((match) => [
    [dot(match.forced ? FORCED : POSITIVE), truthName(parts.data, match)],
    match.iou.toFixed(2),
    ...match.offsets.map((value) => value.toFixed(1)),
  ]);
  /** @param {number} index */
  const lighting = (index) => ({ onpointerenter: () => light(parts, best[index]) });
  return card("Best matches, and the offsets to learn", table(["True box", "IoU", ...OFFSETS], rows, lighting));
}
