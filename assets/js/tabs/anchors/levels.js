// Each feature map's grid and anchors.
import { h, put, s } from "../../ui/dom.js";
import { Figure, rects } from "../../ui/figure.js";
import { counted, dot, number, stat, tally } from "../../ui/parts.js";

/** @import { AnchorsTab, FeatureMap } from "../../protocol.js" */
/** @import { Point, Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

const MOST_DRAWN = 200; // lines of a grid, or anchors of a map

/** @param {FeatureMap} level */
export const mapName = ({ columns, rows }) => `${columns}×${rows}`;

/** @param {FeatureMap[]} levels */
export const anchorCount = (levels) => levels.reduce((sum, { count }) => sum + count, 0);

/**
 * @param {Stage<AnchorsTab>} stage
 * @param {Shown["picture"]} picture
 * @param {FeatureMap[]} levels
 */
export function drawLevels(stage, picture, levels) {
  const { children: maps } = stage.layout("levels", () => ({ children: h("div", { class: "lab-multiples" }) }));
  if (!stage.changed("data", levels)) return;
  maps.style.setProperty("--columns", String(levels.length > 4 ? 3 : Math.min(2, levels.length)));
  put(
    maps,
    levels.map((level) => levelFigure(picture, level)),
  );
  stage.summary(
    stat(anchorCount(levels), anchorCount(levels) === 1 ? "anchor" : "anchors", "count"),
    tally(levels.length, "feature map"),
    stage.hint("Hover a cell to see its anchors"),
  );
  stage.footer();
}

/**
 * @param {Shown["picture"]} picture
 * @param {FeatureMap} level
 */
function levelFigure(picture, level) {
  const { columns, rows, colour, count } = level;
  const figure = new Figure(picture, { fill: 0.86 });
  /** @type {(column: number, row: number) => import("../../types.js").Box[]} */
  const boxesAt = (column, row) =>
    level.first_cell.map((box) =>
      figure.pixels(box.map((value, index) => value + (index % 2 ? row / rows : column / columns))),
    );
  const cells = count > MOST_DRAWN ? 0 : columns * rows;
  const all = Array.from({ length: cells }, (_, cell) => boxesAt(cell % columns, Math.floor(cell / columns))).flat();
  put(figure.layer(), gridLines(picture, level), rects(all, { stroke: colour, class: "lab-box thin" }));
  const layer = figure.layer();
  /** @param {Point | null} point */
  const light = (point) => {
    const [x, y] = point ?? [picture.width / 2, picture.height / 2];
    const column = Math.min(columns - 1, Math.floor((columns * x) / picture.width));
    const row = Math.min(rows - 1, Math.floor((rows * y) / picture.height));
    put(layer, rects(boxesAt(column, row), { stroke: cells ? "#fff" : colour, class: "lab-box" }));
    return [`Cell (${column}, ${row})`];
  };
  light(null);
  figure.hover(light);
  const caption = h(
    "figcaption",
    {},
    dot(colour),
    h("b", {}, mapName(level)),
    ` size ${number(level.sizes[0])} · ${counted(count, "anchor")}`,
  );
  return h("figure", {}, figure.element, caption);
}

/**
 * @param {Shown["picture"]} picture
 * @param {FeatureMap} level
 */
function gridLines({ width, height }, { columns, rows }) {
  /** @type {(cells: number, length: number) => number[]} */
  const places = (cells, length) => {
    const drawn = Math.min(cells, MOST_DRAWN);
    return Array.from({ length: drawn + 1 }, (_, index) => (index * length) / drawn);
  };
  const lines = [
    ...places(columns, width).map((x) => `M${x} 0V${height}`),
    ...places(rows, height).map((y) => `M0 ${y}H${width}`),
  ];
  return s("path", { class: "lab-grid", d: lines.join("") });
}
