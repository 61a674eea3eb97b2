// Drag on a picture to draw a box, drag a box's name to move it, and press its cross to delete it.
import { h, put } from "./dom.js";
import { rect } from "./figure.js";

/** @import { DrawnBox } from "../protocol.js" */
/** @import { Box, Point } from "../types.js" */
/** @import { Figure } from "./figure.js" */

const SMALLEST_DRAG = 6; // screen pixels

/**
 * @param {Figure} figure
 * @param {(boxes: DrawnBox[]) => void} save
 * @returns {(boxes: DrawnBox[], colour: (label: string) => string) => void} Shows these boxes.
 */
export function boxEditor(figure, save) {
  const { frame, picture } = figure;
  const layer = figure.layer();
  const handles = frame.appendChild(h("div", { class: "lab-handles" }));
  /** @type {DrawnBox[]} */
  let boxes = [];
  /** @type {(label: string) => string} */
  let colour = () => "#fff";

  /** @param {DrawnBox[]} shown */
  const outline = (shown) =>
    put(
      layer,
      shown.map(({ box, label }) => rect(box, { class: "lab-drawn", stroke: colour(label) })),
    );

  /**
   * @param {PointerEvent} event
   * @param {(from: Point, to: Point) => DrawnBox[] | null} change
   */
  function drag(event, change) {
    if (event.button) return;
    event.stopPropagation();
    const from = figure.point(event);
    /** @type {DrawnBox[] | null} */
    let result = null;
    frame.setPointerCapture(event.pointerId);
    frame.onpointermove = (move) => {
      result = change(from, figure.point(move));
      outline(result ?? boxes);
    };
    frame.onlostpointercapture = () => {
      frame.onpointermove = frame.onlostpointercapture = null;
      if (result) save(result.map(({ box, label }) => ({ box: rounded(box), label })));
    };
  }

  /** @type {(from: Point, to: Point) => DrawnBox[] | null} */
  const withNewBox = ([x1, y1], [x2, y2]) => {
    if (Math.min(Math.abs(x2 - x1), Math.abs(y2 - y1)) * figure.scale < SMALLEST_DRAG) return null;
    return [
      ...boxes,
      { box: [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)], label: "drawn" },
    ];
  };

  /** @type {(index: number) => (from: Point, to: Point) => DrawnBox[]} */
  const withMovedBox = (index) => (from, to) => {
    const [x1, y1, x2, y2] = boxes[index].box;
    const across = Math.max(-x1, Math.min(to[0] - from[0], picture.width - x2));
    const down = Math.max(-y1, Math.min(to[1] - from[1], picture.height - y2));
    return boxes.with(index, { ...boxes[index], box: [x1 + across, y1 + down, x2 + across, y2 + down] });
  };

  /** @type {(x: number, y: number) => string} */
  const at = (x, y) => `left:${(100 * x) / picture.width}%;top:${(100 * y) / picture.height}%`;

  /** @type {(drawn: DrawnBox, index: number) => HTMLElement[]} */
  const handlesOf = ({ box: [x1, y1, x2], label }, index) => [
    h(
      "span",
      {
        class: "lab-grip",
        style: `${at(x1, y1)};background:${colour(label)}`,
        title: "Drag to move",
        onpointerdown: (event) => drag(event, withMovedBox(index)),
      },
      label,
    ),
    h(
      "button",
      {
        class: "lab-cross",
        style: at(x2, y1),
        "aria-label": "Delete this box",
        onpointerdown: (event) => event.stopPropagation(),
        onclick: () => save(boxes.toSpliced(index, 1)),
      },
      "×",
    ),
  ];

  frame.classList.add("drawable");
  frame.addEventListener("pointerdown", (event) => drag(event, withNewBox));
  return (shown, colourOf) => {
    [boxes, colour] = [shown, colourOf];
    outline(boxes);
    put(handles, boxes.map(handlesOf));
  };
}

/** @param {Box} box */
const rounded = (box) => /** @type {Box} */ (box.map((value) => Math.round(value * 100) / 100));
