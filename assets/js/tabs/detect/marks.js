// Hits, misses and false boxes on one of a set's pictures. Each has a line and a sign of its own, not just a colour.
import { h, put, s } from "../../ui/dom.js";
import { rects } from "../../ui/figure.js";
import { percent } from "../../ui/parts.js";
import { outlines } from "./boxes.js";
import { STEPS } from "./suppression.js";

/** @import { Focus } from "../../protocol.js" */
/** @import { Box } from "../../types.js" */
/** @import { Tally } from "./tally.js" */

export const LOOKS = {
  hit: { sign: "✓", title: "Hit", colour: "#22c55e" },
  wrong: { sign: "✕", title: "False box", colour: "#ff5c5c" },
  missed: { sign: "?", title: "Missed", colour: "#fbbf24" },
  suppressed: { sign: "⊘", title: "Removed by NMS", colour: "#e879f9" },
};
const NAMES = /** @type {Look[]} */ (Object.keys(LOOKS));
const MOST_MARKS = 400; // on one picture: more could not be told apart

/**
 * @typedef {keyof typeof LOOKS} Look
 * @typedef {{ box: Box, look: Look, label: string, colour: string, text: string, isInFocus: boolean }} Mark
 */

/** @type {(tally: Tally, picture: number) => boolean} */
const isScored = ({ scored }, picture) => Boolean(scored.f1) && scored.pictures[picture].labelled;

/**
 * @param {Tally} tally
 * @param {number} picture
 * @param {Focus | null} focus
 */
export function marksOf(tally, picture, focus) {
  const isInFocus = tally.matcher(focus);
  /** @type {Mark[]} */
  const marks = [];
  tally.judge(picture, (verdict) => {
    const { kind, row, truth, found } = verdict;
    const isObject = kind >= tally.missed;
    const look = NAMES[[kind === tally.hit, !isObject, kind === tally.missed, true].indexOf(true)];
    const { name, colour } = tally.scored.classes[isObject ? truth : found];
    const what = isObject ? name : `${name} ${percent(tally.boxes.score[row] / STEPS)}`;
    const verdictText = `${LOOKS[look].sign} ${what}${look === "hit" ? "" : `: ${tally.kinds[kind]}`}`;
    const mark = { box: tally.box(verdict), look, label: name, isInFocus: isInFocus(verdict) };
    const own = isScored(tally, picture) ? { colour: LOOKS[look].colour, text: verdictText } : { colour, text: what };
    marks.push({ ...mark, ...own });
  });
  return marks;
}

/**
 * @param {Element} layer
 * @param {Tally} tally
 * @param {number} picture
 * @param {Mark[]} marks
 */
export function drawMarks(layer, tally, picture, marks) {
  const groups = [false, true].map((isInFocus) => {
    const own = marks.filter((mark) => mark.isInFocus === isInFocus).slice(-MOST_MARKS);
    /** @param {Look} look */
    const ofLook = (look) =>
      outline(
        look,
        own.filter((mark) => mark.look === look).map(({ box }) => box),
      );
    const drawn = isScored(tally, picture) ? NAMES.map(ofLook) : outlines(own, "kept");
    return own.length > 0 && s("g", { opacity: isInFocus ? 1 : 0.25 }, drawn);
  });
  put(layer, groups);
}

/**
 * A false box is struck through.
 * @param {Look} look
 * @param {Box[]} boxes
 */
function outline(look, boxes) {
  const path = rects(boxes, { stroke: LOOKS[look].colour, class: `lab-box ${look}` });
  const strokes = look === "wrong" ? boxes.map(([x1, y1, x2, y2]) => `M${x1} ${y2}L${x2} ${y1}`) : [];
  path.setAttribute("d", path.getAttribute("d") + strokes.join(""));
  return boxes.length > 0 && path;
}

/**
 * @param {Tally} tally
 * @param {number} picture
 * @param {Mark[]} marks
 */
export function countMarks(tally, picture, marks) {
  if (!isScored(tally, picture)) return [`${marks.length} found`, tally.scored.f1 && ", no labels"];
  return NAMES.map((look) => {
    const [{ sign, title }, count] = [LOOKS[look], marks.filter((mark) => mark.look === look).length];
    return count > 0 && h("span", { title, "data-count": look }, `${sign}\u00a0${count}`);
  });
}

export const markKey = () =>
  NAMES.map((look) => {
    const sample = s("svg", { viewBox: "0 0 22 16", "aria-hidden": "true" }, outline(look, [[1, 1, 21, 15]]));
    return h("span", { class: "lab-key lab-mark-key" }, sample, `${LOOKS[look].sign} ${LOOKS[look].title}`);
  });
