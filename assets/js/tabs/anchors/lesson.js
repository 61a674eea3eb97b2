// IoU: two boxes to drag, with their overlap and their union shaded.
import { h, put } from "../../ui/dom.js";
import { ARROWS, clamp, Figure, rect, rects } from "../../ui/figure.js";
import { key, number, smallPrint, stat } from "../../ui/parts.js";

/** @import { AnchorsTab } from "../../protocol.js" */
/** @import { Box, MakeTab, Point } from "../../types.js" */

const [OVERLAP, UNION] = ["#4ade80", "#facc15"];
const BOXES = [
  { name: "True box", colour: "#ff5c7a", start: [0.15, 0.25, 0.6, 0.8] },
  { name: "Anchor", colour: "#22d3ee", start: [0.35, 0.15, 0.8, 0.65] },
];

/** @param {Box} box */
const area = ([x1, y1, x2, y2]) => Math.max(0, x2 - x1) * Math.max(0, y2 - y1);

/** @type {MakeTab<AnchorsTab>} */
export const iouLesson = (stage) => ({
  draw({ picture, settings: { threshold } }) {
    const { figure, boxes, handles, layer, said } = stage.layout("iou", () => {
      const [figure, said] = [new Figure(picture, { zooms: false }), h("p", { class: "lab-said", role: "status" })];
      const boxes = BOXES.map(({ start }) => /** @type {Box} */ (figure.pixels(start).map(Math.round)));
      const handles = BOXES.map(({ name, colour }, index) =>
        handle(
          figure,
          name,
          colour,
          () => boxes[index],
          (box) => {
            boxes[index] = box;
            stage.host.edit({});
          },
        ),
      );
      figure.frame.append(h("div", { class: "lab-handles" }, handles));
      return {
        figure,
        boxes,
        handles,
        said,
        layer: figure.layer(),
        children: h("div", { class: "lab-column" }, figure.element, said),
      };
    });
    if (!stage.changed("boxes", ...boxes, threshold)) return true;
    const [a, b] = boxes;
    /** @type {Box} */
    const shared = [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
    const [overlap, union] = [area(shared), area(a) + area(b) - area(shared)];
    put(
      layer,
      rects(boxes, { fill: UNION, "fill-opacity": 0.35 }),
      overlap > 0 && rect(shared, { fill: OVERLAP, "fill-opacity": 0.65 }),
    );
    for (const [index, box] of boxes.entries())
      handles[index].style.cssText = `${figure.areaOf(box)};--colour:${BOXES[index].colour}`;
    const verdict =
      overlap / union >= threshold ? "a match: this anchor learns the object" : "no match: this anchor is background";
    put(said, `At a threshold of ${threshold}, that is ${verdict}.`);
    stage.summary(
      stat(
        (overlap / union).toFixed(2),
        `IoU = ${number(overlap)} px of overlap ÷ ${number(union)} px of union`,
        "iou",
      ),
    );
    stage.footer(
      key(OVERLAP, "Overlap"),
      key(UNION, "The rest of the union"),
      smallPrint("Drag a box or its corner, or use the arrow keys (Shift resizes)"),
    );
    return true;
  },
});

/**
 * @param {Figure} figure
 * @param {string} name
 * @param {string} colour
 * @param {() => Box} now
 * @param {(box: Box) => void} change
 */
function handle(figure, name, colour, now, change) {
  const { width, height } = figure.picture;
  /** @type {(box: Box, by: Point) => Box} */
  const moved = ([x1, y1, x2, y2], [across, down]) => {
    const [x, y] = [
      clamp(Math.round(x1 + across), width - (x2 - x1)),
      clamp(Math.round(y1 + down), height - (y2 - y1)),
    ];
    return [x, y, x + x2 - x1, y + y2 - y1];
  };
  /** @type {(box: Box, by: Point) => Box} */
  const resized = ([x1, y1, x2, y2], [across, down]) => [
    x1,
    y1,
    Math.max(x1 + 1, clamp(Math.round(x2 + across), width)),
    Math.max(y1 + 1, clamp(Math.round(y2 + down), height)),
  ];
  /** @type {(how: typeof moved) => (event: PointerEvent) => void} */
  const dragging = (how) => (event) => {
    const [box, from] = [now(), figure.point(event)];
    event.stopPropagation();
    figure.drag(event, { move: ([x, y]) => change(how(box, [x - from[0], y - from[1]])), end() {} });
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (!(event.key in ARROWS)) return;
    const [across, down] = ARROWS[event.key].map((sign) => sign * Math.ceil(width / 50));
    event.preventDefault();
    change((event.shiftKey ? resized : moved)(now(), [across, down]));
  };
  return h(
    "div",
    {
      class: "lab-movable",
      tabindex: 0,
      role: "application",
      "aria-label": name,
      onkeydown,
      onpointerdown: dragging(moved),
    },
    h("span", { class: "lab-tag", style: `background:${colour}` }, name),
    h("i", { class: "lab-corner", onpointerdown: dragging(resized) }),
  );
}
