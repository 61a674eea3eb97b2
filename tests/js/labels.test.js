import assert from "node:assert/strict";
import { test } from "node:test";
import { iou, Labels, unanswered } from "../../assets/js/tabs/finetune/labels.js";

const box = [0, 0, 10, 10];
const [filed, bare] = [
  { key: "a", boxes: [{ box, label: "cat" }] },
  { key: "b", boxes: null },
];
const DATA = { photos: [filed, bare], classes: ["cat"] };
const NONE = { drawn: {}, box_names: {}, box_classes: [] };
const after = (labels, changes) => new Labels(DATA, { ...labels.edits, ...changes });

test("a picture is empty only if the visitor says so, or it came with labels", () => {
  const start = new Labels(DATA, NONE);
  const drawn = after(start, start.withBoxes(bare, [{ box, label: "dog" }]));
  assert.deepEqual([start.labelled, drawn.labelled, drawn.classes], [1, 2, ["cat", "dog"]]);
  assert.equal(after(drawn, drawn.withBoxes(bare, [])).of(bare), null);
  assert.deepEqual(after(drawn, drawn.withBoxes(bare, [], true)).of(bare), []);
  assert.deepEqual(after(drawn, drawn.withBoxes(filed, [])).of(filed), []);
});

test("renaming keeps a class's key, reaches every box, and can merge two", () => {
  let labels = new Labels(DATA, { ...NONE, box_classes: ["constructor"], drawn: { b: [{ box, label: "cat" }] } });
  labels = after(labels, labels.withName("cat", "lion"));
  assert.deepEqual([...labels.counts].flat(), ["lion", 2, "constructor", 0]);
  assert.deepEqual(after(labels, labels.withName("constructor", "")).classes, ["lion"]);
  labels = after(labels, labels.withName("lion", "constructor"));
  assert.deepEqual([...labels.counts].flat(), ["constructor", 2]);
});

test("a suggestion on a labelled object is not offered", () => {
  assert.deepEqual(
    [iou(box, [5, 0, 15, 10]), iou(box, [20, 0, 30, 10]), iou([0, 0, 0, 0], [0, 0, 0, 0])],
    [1 / 3, 0, 0],
  );
  const [near, far] = [{ box: [1, 0, 11, 10] }, { box: [5, 0, 15, 10] }];
  assert.deepEqual(unanswered([near, far], [{ box }]), [far]);
});
