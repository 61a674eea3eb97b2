// The anchors that match the true boxes. The server sent all that any threshold makes positive.
import { boxEditor } from "../../ui/box-editor.js";
import { h, put } from "../../ui/dom.js";
import { Figure, hit, rect, rects } from "../../ui/figure.js";
import { card, dot, key, number, side, stat, table } from "../../ui/parts.js";
import { anchorCount, mapName } from "./levels.js";

/** @import { AnchorsTab, Labelling, Positive } from "../../protocol.js" */
/** @import { Box, Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @typedef {Omit<Positive, "box"> & { box: Box }} Match In pixels. */

const [POSITIVE, FORCED] = ["#4ade80", "#f0f"];

/**
 * @param {Stage<AnchorsTab>} stage
 * @param {Shown["picture"]} picture
 * @param {Labelling} data
 */
function build(stage, picture, data) {
  const [figure, aside] = [new Figure(picture), side()];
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
    put(parts.lit, anchor && rect(anchor.box, { class: "lab-box lit" }));
    return (
      anchor && [
        h("b", {}, `${anchor.forced ? "Forced match" : "Positive"}: ${parts.data.truth[anchor.truth].label}`),
        `IoU ${anchor.iou.toFixed(3)}, on the ${mapName(parts.data.levels[anchor.level])} map`,
        `Offsets ${anchor.offsets.map((value) => value.toFixed(2)).join(", ")}`,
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

/** @param {ReturnType<typeof build>} parts */
function matchesCard({ positive, lit }) {
  const best = positive.toSorted((a, b) => Number(b.forced) - Number(a.forced) || b.iou - a.iou).slice(0, 40);
  const rows = best.map(({ iou, offsets, forced }) => [
    [dot(forced ? FORCED : POSITIVE), iou.toFixed(2)],
    offsets.map((value) => value.toFixed(1)).join("  "),
  ]);
  /** @param {number} index */
  const lighting = (index) => ({ onpointerenter: () => put(lit, rect(best[index].box, { class: "lab-box lit" })) });
  return card("Best matches", table(["IoU", "Offsets"], rows, lighting));
}
