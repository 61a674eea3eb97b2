// A visitor's labels: those that came with their pictures, and what they have drawn and renamed since. It needs no DOM.

/** @import { DrawnBox, FinetuneTab, Photo, Photos } from "../../protocol.js" */
/** @import { Box } from "../../types.js" */

/** @typedef {Pick<FinetuneTab["settings"], "drawn" | "box_names" | "box_classes">} Edits */

const SAME_OBJECT = 0.5; // IoU

export class Labels {
  /**
   * @param {Pick<Photos, "photos" | "classes">} data
   * @param {Edits} edits
   */
  constructor(data, edits) {
    this.data = data;
    this.edits = edits;
    this.renamed = new Map(Object.entries(edits.box_names));
    /** How many boxes each class has, in the order of their keys. */
    this.counts = new Map(
      [...data.classes.map((name) => this.#now(name)), ...edits.box_classes].map((name) => [name, 0]),
    );
    this.labelled = 0;
    for (const photo of data.photos) {
      const boxes = this.of(photo);
      this.labelled += Number(boxes !== null);
      for (const { label } of boxes ?? []) this.counts.set(label, (this.counts.get(label) ?? 0) + 1);
    }
  }

  get classes() {
    return [...this.counts.keys()];
  }

  /**
   * Null if it is not labelled yet, which is not the same as having nothing in it.
   * @param {Photo} photo
   * @returns {DrawnBox[] | null}
   */
  of({ key, boxes }) {
    return this.edits.drawn[key] ?? boxes?.map(({ box, label }) => ({ box, label: this.#now(label) })) ?? null;
  }

  /**
   * Deleting a picture's last box leaves it unlabelled, unless it came with labels. Only `isEmpty` says that it is empty.
   * @param {Photo} photo
   * @param {DrawnBox[]} boxes
   * @returns {Partial<Edits>}
   */
  withBoxes({ key, boxes: original }, boxes, isEmpty = false) {
    const drawn = { ...this.edits.drawn, [key]: boxes };
    if (!boxes.length && !isEmpty && !original) delete drawn[key];
    return { drawn, ...this.withClasses(boxes.map(({ label }) => label)) };
  }

  /** @param {string[]} names */
  withClasses(names) {
    return {
      box_classes: [...new Set([...this.edits.box_classes, ...names.filter((name) => !this.counts.has(name))])],
    };
  }

  /**
   * A name that another class has merges the two, and none removes an added class.
   * @param {string} from
   * @param {string} to
   * @returns {Edits}
   */
  withName(from, to) {
    const { drawn, box_classes } = this.edits;
    const named = (/** @type {string} */ name) => (name === from ? to : name);
    const redrawn = Object.entries(drawn).map(([key, boxes]) => [
      key,
      boxes.map(({ box, label }) => ({ box, label: named(label) })),
    ]);
    const originals = this.data.classes.filter((name) => this.#now(name) === from).map((name) => [name, to || name]);
    return {
      drawn: Object.fromEntries(redrawn),
      box_names: Object.fromEntries([...this.renamed, ...originals]),
      box_classes: [...new Set(box_classes.map(named))].filter(Boolean),
    };
  }

  /** @param {string} original */
  #now(original) {
    return this.renamed.get(original) ?? original;
  }
}

/** @param {string} typed As the server writes a class's name. */
export const className = (typed) => typed.trim().split(/\s+/).join(" ");

/**
 * The suggestions that lie on none of these boxes.
 * @template {{ box: Box }} Suggested
 * @param {Suggested[]} suggested
 * @param {{ box: Box }[]} boxes
 */
export const unanswered = (suggested, boxes) =>
  suggested.filter((each) => !boxes.some(({ box }) => iou(box, each.box) > SAME_OBJECT));

/** @type {(first: Box, second: Box) => number} */
export function iou([a1, b1, a2, b2], [x1, y1, x2, y2]) {
  const shared = Math.max(0, Math.min(a2, x2) - Math.max(a1, x1)) * Math.max(0, Math.min(b2, y2) - Math.max(b1, y1));
  return shared / ((a2 - a1) * (b2 - b1) + (x2 - x1) * (y2 - y1) - shared) || 0;
}
