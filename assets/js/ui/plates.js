// A lesson's figure that is a row of captioned pictures.
import { newSeed } from "./controls.js";
import { h, put } from "./dom.js";
import { action } from "./parts.js";

/** @import { Plate } from "../protocol.js" */
/** @import { Stage } from "./stage.js" */

/**
 * @param {Stage<any>} stage
 * @param {Plate[] | undefined} plates
 * @param {"chain" | "maps" | "set"} kind In a chain each comes from the last. Maps are a chain of coarse pictures.
 */
export function drawPlates(stage, plates, kind) {
  const { children: row } = stage.layout("plates", () => ({
    children: h("div", { class: `lab-plates ${kind}`, tabindex: 0 }),
  }));
  if (!stage.changed("plates", plates)) return;
  put(
    row,
    plates?.map(({ title, note, src }) =>
      h("figure", {}, h("img", { src, alt: "" }), h("figcaption", {}, h("b", {}, title), h("span", {}, note))),
    ),
  );
}

/**
 * For a tab whose lesson is of one seed.
 * @param {string} summary
 * @param {"chain" | "maps"} kind
 * @returns {import("../types.js").MakeTab}
 */
export const seededLesson = (summary, kind) => (stage) => ({
  draw({ results: { lesson } }) {
    if (!lesson) return false;
    drawPlates(stage, lesson.data, kind);
    stage.summary(summary);
    if (stage.changed("button")) stage.footer(action("Draw again", () => stage.host.edit({ seed: newSeed() }), true));
    return true;
  },
});
