// A picture's candidates, as NMS has judged them.
import { put } from "../../ui/dom.js";
import { Figure, hit, rects } from "../../ui/figure.js";
import { byLabel, percent } from "../../ui/parts.js";
import { explain } from "./explaining.js";
import { SCORE_UNITS } from "./suppression.js";

/** @import { Candidate } from "../../protocol.js" */
/** @import { Box, Point } from "../../types.js" */
/** @import { Judged } from "./suppression.js" */

const CROWD = 60;

/**
 * One path for each class.
 * @type {(boxes: { box: Box, label: string, colour: string }[], kind: string) => SVGElement[]}
 */
export const outlines = (boxes, kind) =>
  byLabel(boxes).map(({ members, colour }) =>
    rects(
      members.map(({ box }) => box),
      { stroke: colour, class: `lab-box ${kind}` },
    ),
  );

export class BoxFigure extends Figure {
  #boxes = this.layer();
  #ghosts = true;
  lit = this.layer();
  /** @type {Judged[]} */
  shown = [];
  /** @type {Candidate[]} */
  candidates = [];
  measure = "IoU";

  /** @param {ConstructorParameters<typeof Figure>} given */
  constructor(...given) {
    super(...given);
    this.hover((point) => {
      const found = point && this.#at(point);
      put(this.lit);
      return found && explain(this, found);
    });
  }

  get kept() {
    return this.shown.filter((box) => box.kept);
  }

  /**
   * @param {Candidate[]} candidates
   * @param {Judged[]} shown
   * @param {boolean} ghosts Whether the suppressed ones show too.
   */
  paint(candidates, shown, ghosts) {
    [this.candidates, this.shown, this.#ghosts] = [candidates, shown, ghosts];
    put(this.lit);
    const faint = this.#shownGhosts();
    put(this.#boxes, outlines(faint, faint.length > CROWD ? "ghost crowded" : "ghost"), outlines(this.kept, "kept"));
    this.tag(
      this.kept.map(({ box, colour, label, left }) => ({
        box,
        colour,
        text: `${label} ${percent(left / SCORE_UNITS)}`,
      })),
    );
  }

  #shownGhosts() {
    return this.#ghosts ? this.shown.filter((box) => !box.kept) : [];
  }

  /**
   * Inside a kept box, a suppressed one is picked only on its very edge.
   * @param {Point} point
   */
  #at(point) {
    /** @param {Judged} judged */
    const isOnEdge = ({ box }) => box.some((value, index) => Math.abs(value - point[index % 2]) * this.scale < 3);
    const [kept, ghost] = [hit(point, this.kept), hit(point, this.#shownGhosts())];
    return ghost && (!kept || (isOnEdge(ghost) && !isOnEdge(kept))) ? ghost : kept;
  }
}
