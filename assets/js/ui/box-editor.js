// Drag on a picture to draw a box, drag a box's name to move it, and press its cross to delete it.
// Where a click selects a box, they have no crosses, and the selected one moves by its inside and resizes by its corners.
import { h, put } from "./dom.js";
import { hit, inkedOn, rect } from "./figure.js";

/** @import { DrawnBox } from "../protocol.js" */
/** @import { Box, Child, Point } from "../types.js" */
/** @import { Figure } from "./figure.js" */

/**
 * @param {Figure} figure
 * @param {(boxes: DrawnBox[]) => void} save
 * @param {{ label?: () => string, select?: (index: number) => void, click?: (at: Point) => void }} options `label`
 *   names a new box. A click goes to `select`, or else to `click`.
 * @returns {(boxes: DrawnBox[], colour: (label: string) => string, selected?: number) => void} Shows these boxes.
 */
export function boxEditor(figure, save, { label: newLabel = () => "drawn", select, click } = {}) {
  const { frame, picture } = figure;
  const layer = figure.layer();
  const handles = frame.appendChild(h("div", { class: "lab-handles" }));
  /** @type {DrawnBox[]} */
  let boxes = [];
  /** @type {(label: string) => string} */
  let colour = () => "#fff";
  let selected = -1;

  /** @param {DrawnBox[]} shown */
  const outline = (shown) =>
    put(
      layer,
      shown.map(({ box, label }, index) =>
        rect(box, { class: `lab-drawn${index === selected ? " selected" : ""}`, stroke: colour(label) }),
      ),
    );

  /**
   * @param {PointerEvent} event
   * @param {(from: Point, to: Point) => DrawnBox[] | null} change
   * @param {number} clicked The box that is selected if the pointer hardly moves.
   */
  function drag(event, change, clicked = selected) {
    if (event.button) return;
    event.stopPropagation();
    const from = figure.point(event);
    /** @type {DrawnBox[] | null} */
    let result = null;
    figure.drag(event, {
      move(to) {
        result = change(from, to);
        outline(result ?? boxes);
      },
      end(isWanted) {
        if (!isWanted) outline(boxes);
        else if (result) save(result.map(({ box, label }) => ({ box: rounded(box), label })));
        else if (select) select(clicked);
        else click?.(from);
      },
    });
  }

  /** @type {(from: Point, to: Point) => DrawnBox[] | null} */
  const withNewBox = (from, to) => {
    const box = figure.spanned(from, to);
    return box && [...boxes, { box, label: newLabel() }];
  };

  /** @type {(index: number) => (from: Point, to: Point) => DrawnBox[]} */
  const withMovedBox = (index) => (from, to) => {
    const [x1, y1, x2, y2] = boxes[index].box;
    const across = Math.max(-x1, Math.min(to[0] - from[0], picture.width - x2));
    const down = Math.max(-y1, Math.min(to[1] - from[1], picture.height - y2));
    return boxes.with(index, { ...boxes[index], box: [x1 + across, y1 + down, x2 + across, y2 + down] });
  };

  /** @type {(index: number, fixed: Point) => (from: Point, to: Point) => DrawnBox[] | null} */
  const withResizedBox = (index, fixed) => (_, to) => {
    const box = figure.spanned(fixed, to);
    return box && boxes.with(index, { ...boxes[index], box });
  };

  /** @param {number} index */
  function cornersOf(index) {
    const [x1, y1, x2, y2] = boxes[index].box;
    return [x1, x2].flatMap((x, across) =>
      [y1, y2].map((y, down) => {
        const resize = withResizedBox(index, [across ? x1 : x2, down ? y1 : y2]);
        const style = `${figure.placeOf(x, y)};cursor:${across === down ? "nwse" : "nesw"}-resize`;
        return h("i", { class: "lab-corner", style, onpointerdown: (event) => drag(event, resize) });
      }),
    );
  }

  /** @type {(drawn: DrawnBox, index: number) => Child} */
  const handlesOf = ({ box: [x1, y1, x2], label }, index) => [
    h(
      "span",
      {
        class: "lab-grip",
        style: `${figure.placeOf(x1, y1)};${inkedOn(colour(label))}`,
        title: "Drag to move",
        onpointerdown: (event) => drag(event, withMovedBox(index), index),
      },
      label,
    ),
    !select &&
      h(
        "button",
        {
          class: "lab-cross",
          style: figure.placeOf(x2, y1),
          "aria-label": "Delete this box",
          onpointerdown: (event) => event.stopPropagation(),
          onclick: () => save(boxes.toSpliced(index, 1)),
        },
        "×",
      ),
  ];

  frame.classList.add("drawable");
  frame.addEventListener("pointerdown", (event) => {
    const point = figure.point(event);
    const isOnSelected = boxes[selected] && hit(point, [boxes[selected]]);
    const under = hit(point, boxes);
    drag(event, isOnSelected ? withMovedBox(selected) : withNewBox, under ? boxes.indexOf(under) : -1);
  });
  return (shown, colourOf, selectedNow = -1) => {
    [boxes, colour, selected] = [shown, colourOf, selectedNow];
    outline(boxes);
    put(handles, boxes.map(handlesOf), boxes[selected] && cornersOf(selected));
  };
}

/** @param {Box} box */
const rounded = (box) => /** @type {Box} */ (box.map((value) => Math.round(value * 100) / 100));
