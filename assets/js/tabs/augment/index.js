// The gallery beside the original.
import { h, put } from "../../ui/dom.js";
import { tally } from "../../ui/parts.js";
import { seededLesson } from "../../ui/plates.js";
import { recipeEditor } from "./recipe.js";
import { sampleTile } from "./tiles.js";

/** @import { AugmentTab } from "../../protocol.js" */
/** @import { MakeTab } from "../../types.js" */

/** @type {MakeTab<AugmentTab>} */
export const makeTab = (stage) => ({
  lesson: seededLesson("The first sample, step by step", "chain"),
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
    parts.gallery.classList.toggle("captioned", result.settings.view === "sweep");
    parts.gallery.style.setProperty("--columns", isWide ? "3" : "4");
    put(parts.first, sampleTile(original, ["Original", `${original.width}×${original.height}`]));
    put(
      parts.gallery,
      samples.map((sample) => sampleTile(sample)),
    );
    stage.summary(
      tally(samples.length, "sample"),
      h("span", {}, `Seed ${result.settings.seed}`),
      stage.hint("Hover a sample for what was done to it, or click to enlarge it"),
    );
    return true;
  },
});
