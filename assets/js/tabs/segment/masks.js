// Masks as vector outlines on the picture.
import { h, put, s, set } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";
import { byLabel, percent } from "../../ui/parts.js";

/** @import { Region, SegmentTab } from "../../protocol.js" */
/** @import { Point, Shown } from "../../types.js" */

/** @param {Region[]} regions */
export const present = (regions) => regions.filter(({ area }) => area > 0);

/** @param {Region[]} regions */
export const classAreas = (regions) =>
  byLabel(present(regions)).map((group) => ({
    ...group,
    note: percent(
      group.members.reduce((sum, { area }) => sum + area, 0),
      1,
    ),
  }));

/** @param {SegmentTab["settings"]} settings Those that found nothing. */
export const nothingFound = ({ prompts }) =>
  h(
    "span",
    {},
    prompts.trim() ? `“${prompts.trim()}” matched nothing in this picture.` : "No objects were found in this picture.",
  );

/** Opacity is a style of the stage, so a drag redraws nothing. */
export class MaskFigure extends Figure {
  #layer = this.layer();
  /** @type {Region[]} */
  #shown = [];
  /** @type {((region: Region) => void) | null} With it, the keyboard reaches each mask. */
  onPick = null;

  /**
   * @param {Shown["picture"]} picture
   * @param {boolean} isScored
   * @param {ConstructorParameters<typeof Figure>[1]} [options]
   */
  constructor(picture, isScored, options) {
    super(picture, options);
    this.hover((_, target) => {
      const region = this.#shown.find((__, index) => this.#layer.children[index] === target);
      const confidence = isScored && region && region.label !== "drawn" && `Confidence ${percent(region.score)}`;
      return region && [h("b", {}, region.label), confidence, `${percent(region.area, 1)} of the picture`];
    });
  }

  /**
   * @param {Region[]} regions
   * @param {Pick<SegmentTab["settings"], "hidden" | "colour_by">} settings
   */
  paint(regions, { hidden, colour_by }) {
    this.#shown = regions.filter(({ label }) => !hidden.includes(label));
    const paths = this.#shown.map((region) => {
      const colour = colour_by === "class" ? region.colour : region.own_colour;
      const path = s("path", { d: region.path, fill: colour, stroke: colour, class: "lab-mask" });
      if (!this.onPick || !region.path) return path;
      const onkeyup = (/** @type {KeyboardEvent} */ { key }) => key === "Enter" && this.onPick?.(region);
      return set(path, { tabindex: 0, role: "button", "aria-label": region.label, onkeyup });
    });
    put(this.#layer, paths);
  }

  /** @param {Point} point */
  at(point) {
    return this.#shown.find(({ path }) => this.isInside(path, point));
  }
}
