// Finding objects by name: the words that come from Detect, the score slider, and taking a false object away.
import { CONTROLS } from "../../ui/controls.js";
import { h, put } from "../../ui/dom.js";
import { action } from "../../ui/parts.js";

/** @import { ControlInfo, Region, SegmentTab } from "../../protocol.js" */
/** @import { Host, Point, Widget } from "../../types.js" */
/** @import { Figure } from "../../ui/figure.js" */

/**
 * Once for each search of Detect's, so that the words can be changed here afterwards.
 * @param {SegmentTab["settings"]} settings
 */
export const detectsWords = ({ detect_model, detect_prompts: prompts, detect_score: score, taken_over }) =>
  detect_model === "owlvit" && prompts !== taken_over ? { prompts, score, taken_over: prompts } : null;

/**
 * It shows while there are words, and acts on release, since each new object runs a network.
 * @param {ControlInfo} control
 * @param {Host<SegmentTab>} host
 * @returns {Widget<SegmentTab>}
 */
export function scoreSlider(control, host) {
  /** @type {number | null} */
  let dragged = null;
  const slider = CONTROLS.slider(control, {
    change(value) {
      dragged = Number(value);
      slider.show(dragged);
    },
    release() {
      const score = dragged;
      dragged = null;
      if (score !== null) host.edit({ score });
    },
  });
  return {
    element: h("div", { class: "lab-contents" }, slider.element),
    update({ settings }) {
      slider.element.hidden = !settings.prompts.trim();
      slider.show(dragged ?? settings.score);
    },
  };
}

/**
 * @param {Figure} figure
 * @param {(region: Region) => void} remove
 * @returns {(region?: Region, at?: Point) => void} Offers to remove this object, or withdraws the offer.
 */
export function removalOffer(figure, remove) {
  const place = figure.frame.appendChild(h("div", { class: "lab-handles" }));
  return (region, at) => {
    if (!region || !at) return void put(place);
    const button = action(`Remove this ${region.label}`, () => remove(region));
    const across = (100 * at[0]) / figure.picture.width;
    button.classList.add("lab-offer");
    button.style.cssText = `${figure.placeOf(...at)};translate:-${across}% ${at[1] < figure.picture.height / 2 ? "20%" : "-120%"}`;
    button.addEventListener("pointerdown", (event) => event.stopPropagation());
    put(place, button);
    button.focus({ preventScroll: true });
  };
}
