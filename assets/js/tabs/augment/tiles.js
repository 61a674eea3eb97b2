// A sample as a tile, which a click enlarges.
import { h, put, s } from "../../ui/dom.js";
import { Figure, rect } from "../../ui/figure.js";
import { dialog } from "../../ui/parts.js";

/** @import { Tile } from "../../protocol.js" */

/** @param {Tile} tile */
function tileFigure(tile, isLarge = false) {
  const figure = new Figure({ ...tile, name: `A picture of ${tile.width}×${tile.height}` }, { zooms: isLarge });
  const shapes = tile.targets.map(({ box, path, colour }) => [
    path !== "" && s("path", { d: path, fill: colour, class: "lab-mask", "fill-opacity": 0.45 }),
    rect(box, { stroke: colour, class: "lab-box thin" }),
  ]);
  put(figure.layer(), shapes);
  if (isLarge) figure.tag(tile.targets.map((target) => ({ ...target, text: target.label })));
  return figure.element;
}

/**
 * What was drawn for it shows on hover.
 * @param {Tile} tile
 */
export function sampleTile(tile, lines = tile.drawn.length ? tile.drawn : ["Unchanged"]) {
  const listed = () => lines.map((line) => h("span", {}, line));
  const enlarge = () =>
    dialog(h("figure", { class: "lab-large" }, tileFigure(tile, true), h("figcaption", {}, listed())));
  const attributes = {
    class: "lab-tile",
    style: `--shape:${Math.min(1.8, Math.max(0.8, tile.width / tile.height))}`,
    onclick: enlarge,
  };
  return h("button", attributes, tileFigure(tile), h("span", { class: "lab-drawn-values" }, listed()));
}
