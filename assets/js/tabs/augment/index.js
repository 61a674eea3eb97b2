// The gallery beside the original.
import { h, put, s } from "../../ui/dom.js";
import { Figure, rect } from "../../ui/figure.js";
import { dialog, stat } from "../../ui/parts.js";
import { recipeEditor } from "./recipe.js";

/** @import { AugmentTab, Tile } from "../../protocol.js" */
/** @import { MakeTab } from "../../types.js" */

/** @type {MakeTab<AugmentTab>} */
export const makeTab = (stage) => ({
  widgets: { recipe: () => recipeEditor(stage.host) },

  draw({ results: { gallery: result }, settings }) {
    if (!result) return false;
    const { original, samples, labels } = result.data;
    const parts = stage.layout("gallery", () => {
      const [first, gallery] = [h("div", { class: "lab-original" }), h("div", { class: "lab-gallery" })];
      return { first, gallery, children: [first, gallery] };
    });
    stage.labels(labels, settings.renamed);
    if (!stage.changed("data", result.data)) return true;
    const isWide = samples[0].width > 1.45 * samples[0].height;
    parts.gallery.classList.toggle("wide", isWide);
    parts.gallery.style.setProperty("--columns", isWide ? "3" : "4");
    put(parts.first, tileCard(original, ["Original", `${original.width}×${original.height}`]));
    put(
      parts.gallery,
      samples.map((sample) => tileCard(sample, sample.drawn.length ? sample.drawn : ["Unchanged"])),
    );
    stage.summary(
      stat(samples.length, "samples", "samples"),
      h("span", {}, `Seed ${result.settings.seed}`),
      stage.hint("Click a sample to enlarge it"),
    );
    return true;
  },
});

/** @param {Tile} tile */
function tileFigure(tile, isLarge = false) {
  const figure = new Figure(tile, { zooms: isLarge });
  const shapes = tile.targets.map(({ box, path, colour }) => [
    path !== "" && s("path", { d: path, fill: colour, class: "lab-mask", "fill-opacity": 0.45 }),
    rect(box, { stroke: colour, class: "lab-box thin" }),
  ]);
  put(figure.layer(), shapes);
  if (isLarge) figure.tag(tile.targets.map((target) => ({ ...target, text: target.label })));
  return figure.element;
}

/**
 * @param {Tile} tile
 * @param {string[]} lines
 */
function tileCard(tile, lines) {
  const caption = () =>
    h(
      "figcaption",
      {},
      lines.map((line) => h("span", {}, line)),
    );
  const enlarge = () => dialog(h("figure", { class: "lab-large" }, tileFigure(tile, true), caption()));
  const attributes = {
    class: "lab-tile",
    tabindex: 0,
    title: lines.join("\n"),
    style: `--shape:${Math.min(1.8, Math.max(0.8, tile.width / tile.height))}`,
    onclick: enlarge,
    onkeyup: (/** @type {KeyboardEvent} */ { key }) => key === " " && enlarge(),
  };
  return h("figure", attributes, tileFigure(tile), caption());
}
