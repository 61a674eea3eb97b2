// Score thresholds that come with something else, and go with it.

/** @import { DetectTab } from "../../protocol.js" */
/** @import { Context } from "../../types.js" */

/** @typedef {DetectTab["settings"]} Settings */

// On the opening example it keeps the same five horses as the default, and leaves NMS duplicates to remove.
const OPENING_SCORE = 0.5;
const OF_THE_BOXES = /** @type {const} */ (["score", "iou", "method", "per_class", "tiles"]);

/**
 * A taught detector brings its own, when it is chosen and each time that it is replaced.
 * @param {Settings} settings
 */
export function taughtScore({ model, taught, scored_for }) {
  if (model !== "taught") return scored_for ? { scored_for: "" } : null;
  return taught && taught.run !== scored_for ? { scored_for: taught.run, score: taught.score } : null;
}

/**
 * One that suits DETR on one picture, and would let false boxes through on others.
 * @param {Settings} settings
 * @param {Context<DetectTab>} context
 * @returns {Partial<Settings> | null}
 */
export function lentScore(settings, { defaults, picture, isOpeningExample }) {
  const { lent, model, view, score } = settings;
  const suits = model === "detr" && view === "photo";
  if (!lent) {
    const isOpening = suits && isOpeningExample && OF_THE_BOXES.every((name) => settings[name] === defaults[name]);
    return isOpening ? { lent: { score: OPENING_SCORE, picture: null } } : null;
  }
  if (!lent.picture) return { score: lent.score, lent: { ...lent, picture } };
  if (suits && lent.picture === picture) return null;
  return { lent: null, score: model === "detr" && score === lent.score ? defaults.score : score };
}
