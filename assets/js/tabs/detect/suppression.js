// The server sent what NMS does to each candidate at every step of the IoU slider, so the sliders only look it up.

/** @import { Candidate } from "../../protocol.js" */
/** @import { Box } from "../../types.js" */

/**
 * @typedef {{ candidate: Candidate, index: number, box: Box, label: string, colour: string, left: number,
 *   rival: number, overlap: number, kept: boolean }} Judged `left` is what NMS left of its score.
 */

// As in pipelines/detect/sliders.py.
export const STEPS = 100;
export const SCORE_UNITS = 10_000;
const OVERLAP_UNITS = 1000;

/**
 * The candidates that pass the score threshold.
 * @param {Candidate[]} candidates
 * @param {number} score
 * @param {number} iou
 */
export function judge(candidates, score, iou) {
  const [least, step] = [(Math.round(score * STEPS) * SCORE_UNITS) / STEPS, Math.round(iou * STEPS)];
  /** @type {Judged[]} */
  const judged = [];
  candidates.forEach((candidate, index) => {
    const { box, label, colour, outcomes } = candidate;
    if (candidate.score < least) return;
    const [, left, rival, overlap] = outcomes.findLast(([from]) => from <= step) ?? outcomes[0];
    judged.push({
      candidate,
      index,
      box,
      label,
      colour,
      left,
      rival,
      overlap: overlap / OVERLAP_UNITS,
      kept: left >= least,
    });
  });
  return judged;
}
