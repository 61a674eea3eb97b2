// Why a box was kept or removed, and where the SSD's came from.
import { h, put, s } from "../../ui/dom.js";
import { rect, rects } from "../../ui/figure.js";
import { percent } from "../../ui/parts.js";
import { namedOffsets } from "../anchors/offsets.js";
import { SCORE_UNITS } from "./suppression.js";

/** @import { Candidate, Origin } from "../../protocol.js" */
/** @import { Box, Child } from "../../types.js" */
/** @import { Figure } from "../../ui/figure.js" */
/** @import { BoxFigure } from "./boxes.js" */
/** @import { Judged } from "./suppression.js" */

const MOST_LISTED = 6;

/** @param {Candidate} candidate */
const name = ({ label, score }) => `${label} ${percent(score / SCORE_UNITS)}`;

/**
 * Draws a box with those that it removed and the one that removed it, and says so.
 * @param {BoxFigure} figure
 * @param {Judged} judged
 * @returns {Child[]}
 */
export function explain(figure, judged) {
  const { lit, shown, candidates, measure } = figure;
  const { candidate, kept, left } = judged;
  const removed = shown.filter((other) => !other.kept && other.rival === judged.index);
  const [rival, { origin }] = [candidates[judged.rival], candidate];
  put(
    lit,
    origin && drawOrigin(figure, judged.box, origin),
    rects(
      removed.map(({ box }) => box),
      { stroke: "#ff4d4d", class: "lab-box dashed" },
    ),
    rival && rect(rival.box, { stroke: "#4ade80", class: "lab-box" }),
    rect(judged.box, { class: "lab-box lit" }),
  );
  const outcome = left ? `Cut to ${percent(left / SCORE_UNITS)}, most` : "Removed";
  return [
    h("b", {}, `${name(candidate)}: ${kept ? "kept" : "suppressed"}`),
    rival && `${outcome} by ${name(rival)} at ${measure} ${judged.overlap.toFixed(2)}`,
    kept && (removed.length ? `It removed ${removed.length}:` : "It removed none"),
    ...removed
      .slice(0, MOST_LISTED)
      .map((other) => `· ${name(other.candidate)} at ${measure} ${other.overlap.toFixed(2)}`),
    removed.length > MOST_LISTED && `· and ${removed.length - MOST_LISTED} more`,
    origin && `Anchor in cell (${origin.cell.join(", ")}) of the ${origin.map}×${origin.map} map`,
    origin && namedOffsets(origin.offsets),
  ];
}

/**
 * The SSD's feature map, the cell, its anchor, and the move from anchor to box.
 * @param {Figure} figure
 * @param {Box} box
 * @param {Origin} origin
 */
function drawOrigin(figure, box, { map, cell: [column, row], anchor }) {
  const bands = Array.from({ length: map }, (_, index) => [
    figure.pixels([index / map, 0, (index + 1) / map, 1]),
    figure.pixels([0, index / map, 1, (index + 1) / map]),
  ]);
  const moves = [
    [0, 1],
    [2, 1],
    [0, 3],
    [2, 3],
  ].map(([x, y]) => `M${anchor[x]} ${anchor[y]}L${box[x]} ${box[y]}`);
  return [
    rects(bands.flat(), { class: "lab-grid" }),
    rect(figure.pixels([column / map, row / map, (column + 1) / map, (row + 1) / map]), { fill: "#22d3ee99" }),
    rect(/** @type {Box} */ (anchor), { stroke: "#22d3ee", class: "lab-box" }),
    s("path", { d: moves.join(""), stroke: "#22d3ee", class: "lab-box thin" }),
  ];
}
