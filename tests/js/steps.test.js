import assert from "node:assert/strict";
import { test } from "node:test";
import { isChosen, withObjects, withoutObject } from "../../assets/js/tabs/segment/steps.js";

const [cat, yarn] = [
  { box: [0, 0, 50, 50], label: "cat" },
  { box: [40, 40, 60, 60], label: "yarn" },
];
const click = (x, y) => ({ kind: "Click", keep: true, point: [x, y] });

test("an object is chosen once", () => {
  const steps = withObjects(withObjects([], [cat]), [cat, yarn]);
  assert.deepEqual(
    steps.map(({ label }) => label),
    ["cat", "yarn"],
  );
  assert.equal(isChosen([{ ...steps[0], keep: false }], cat), false);
});

test("an object takes its own corrections with it, and no others", () => {
  const steps = [...withObjects([], [cat, yarn]), click(10, 10), click(45, 45), click(90, 90)];
  assert.deepEqual(withoutObject(steps, cat), [steps[1], steps[3], steps[4]]);
});
