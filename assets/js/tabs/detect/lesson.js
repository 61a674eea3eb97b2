// Non-maximum suppression, one box at a time.
import { h, put } from "../../ui/dom.js";
import { Figure, rect, rects } from "../../ui/figure.js";
import { action, counted, key, percent, pickChip, range, stat } from "../../ui/parts.js";
import { judge, SCORE_UNITS } from "./suppression.js";

/** @import { DetectTab } from "../../protocol.js" */
/** @import { MakeTab } from "../../types.js" */
/** @import { Judged } from "./suppression.js" */

const COLOURS = { waiting: "#fff", kept: "#4ade80", removed: "#ff4d4d" };

/** @type {MakeTab<DetectTab>} */
export const nmsLesson = (stage) => ({
  draw({ picture, settings: { iou, lesson_model }, results: { lesson } }) {
    if (!lesson) return false;
    const { host } = stage;
    const parts = stage.layout(`nms-${lesson_model}`, () => {
      const [figure, said] = [new Figure(picture), h("p", { class: "lab-said", role: "status" })];
      /** @param {number} by */
      const move = (by) => () => {
        built.step = Math.max(0, built.step + by);
        host.edit({});
      };
      const [back, next] = [action("Back", move(-1)), action("Next box", move(1), true)];
      const overlap = range("Overlap allowed", { min: 0, max: 1, step: 0.01, value: iou }, (to) =>
        host.edit({ iou: to }),
      );
      const chips = /** @type {const} */ (["ssd", "detr"]).map((model) =>
        pickChip(model.toUpperCase(), model === lesson_model, () => host.edit({ lesson_model: model })),
      );
      const bar = h(
        "div",
        { class: "lab-buttons wrapped" },
        back,
        next,
        chips,
        h("label", { class: "lab-stepper" }, "Overlap allowed", overlap),
      );
      const built = {
        figure,
        said,
        back,
        next,
        step: 0,
        layer: figure.layer(),
        children: h("div", { class: "lab-column" }, figure.element, said, bar),
      };
      return built;
    });
    if (!stage.changed("all", lesson.data, iou, parts.step)) return true;

    const all = judge(lesson.data, 0.01, iou);
    const winners = all.filter(({ kept }) => kept);
    parts.step = Math.min(parts.step, winners.length);
    const [kept, current] = [winners.slice(0, parts.step), winners[parts.step - 1]];
    const isGone = (/** @type {Judged} */ box) => kept.some(({ index }) => [box.index, box.rival].includes(index));
    const waiting = all.filter((box) => !isGone(box));
    const removed = all.filter((box) => !box.kept && box.rival === current?.index);
    put(
      parts.layer,
      rects(
        waiting.map(({ box }) => box),
        { stroke: COLOURS.waiting, class: "lab-box thin" },
      ),
      rects(
        removed.map(({ box }) => box),
        { stroke: COLOURS.removed, class: "lab-box dashed" },
      ),
      kept.map((each) =>
        rect(each.box, { stroke: COLOURS.kept, class: each === current ? "lab-drawn selected" : "lab-box" }),
      ),
    );
    parts.figure.tag([
      ...kept
        .toReversed()
        .map(({ box, left }) => ({ box, colour: COLOURS.kept, text: `score ${percent(left / SCORE_UNITS)}` })),
      ...removed.map(({ box, overlap }) => ({ box, colour: "#fca5a5", text: `IoU ${overlap.toFixed(2)}` })),
    ]);
    put(parts.said, told(current, removed.length, waiting.length, iou));
    parts.back.ariaDisabled = String(parts.step === 0);
    parts.next.ariaDisabled = String(waiting.length === 0);
    stage.summary(
      stat(waiting.length, "waiting", "waiting"),
      stat(kept.length, "kept", "taken"),
      stat(all.length - waiting.length - kept.length, "removed", "removed"),
    );
    stage.footer(key("#cbd5e1", "Waiting"), key(COLOURS.kept, "Kept"), key(COLOURS.removed, "Removed in this step"));
    return true;
  },
});

/** @type {(current: Judged | undefined, removed: number, waiting: number, iou: number) => string} */
function told(current, removed, waiting, iou) {
  if (!current) return `These are the detector's ${counted(waiting, "best guess", "best guesses")}, right or wrong.`;
  const gone = removed ? `That removes ${counted(removed, "box", "boxes")}, for overlapping` : "No box overlaps";
  const end = waiting ? "" : " None is left waiting, so NMS is done.";
  return `Keep the best waiting box. ${gone} it by more than ${iou.toFixed(2)}.${end}`;
}
