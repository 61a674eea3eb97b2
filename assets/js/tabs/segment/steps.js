// A cut-out's steps, as the choice of objects changes them. It needs no DOM.

/** @import { Boxed, Click, Stroke } from "../../protocol.js" */
/** @import { Box, Point } from "../../types.js" */

/** @typedef {Boxed | Click | Stroke} Step */
/** @typedef {{ box: Box, label: string }} Found */

/** @type {(step: Step, found: Found) => boolean} */
const chooses = (step, { box }) =>
  step.kind === "Boxed" && step.keep && step.box.every((value, index) => value === box[index]);

/** @type {(box: Box, point: Point) => boolean} */
const holds = ([x1, y1, x2, y2], [x, y]) => x1 <= x && x <= x2 && y1 <= y && y <= y2;

/** @type {(steps: Step[], found: Found) => boolean} */
export const isChosen = (steps, found) => steps.some((step) => chooses(step, found));

/** @type {(steps: Step[], objects: Found[]) => Step[]} */
export const withObjects = (steps, objects) => [
  ...steps,
  ...objects
    .filter((found) => !isChosen(steps, found))
    .map(({ box, label }) => /** @type {Boxed} */ ({ kind: "Boxed", keep: true, box, label })),
];

/**
 * The corrections that only that object can have been meant by go with it, or they would bring it back.
 * @type {(steps: Step[], found: Found) => Step[]}
 */
export function withoutObject(steps, found) {
  const rest = steps.filter((step) => !chooses(step, found));
  const boxes = rest.flatMap((step) => (step.kind === "Boxed" && step.keep ? [step.box] : []));
  return rest.filter((step) => {
    if (step.kind === "Boxed") return true;
    const point = step.kind === "Click" ? step.point : step.points[0];
    return !holds(found.box, point) || boxes.some((box) => holds(box, point));
  });
}
