// Counting a set's boxes at any thresholds. The server sent what becomes of each, so nothing is matched here.
// pipelines/evaluation/flattening.py writes the columns, and figures.py counts them in the same way for the downloads.
import { STEPS } from "./suppression.js";

/** @import { Focus, Scored } from "../../protocol.js" */
/** @import { Box } from "../../types.js" */

/**
 * What became of one box or object. `truth` and `found` are classes, or -1 for none. One record is used again and again.
 * @typedef {{ kind: number, picture: number, row: number, size: number, truth: number, found: number }} Verdict
 * @typedef {{ hits: number, wrong: number, missed: number }} Counts `wrong` are the false boxes.
 */

const BOX_UNITS = 65535;

/** @param {string} text */
function decoded(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

/** @type {(counts: Counts) => { precision: number, recall: number, f1: number }} Each is NaN where it is 0 / 0. */
export const rates = ({ hits, wrong, missed }) => ({
  precision: hits / (hits + wrong),
  recall: hits / (hits + missed),
  f1: (2 * hits) / (2 * hits + wrong + missed),
});

/** @param {Int32Array} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

export class Tally {
  /** @param {Scored} scored */
  constructor(scored) {
    const { columns, kinds } = scored;
    const bytes = (/** @type {string} */ name) => decoded(columns[name]);
    const integers = (/** @type {string} */ name) => new Int32Array(bytes(name).buffer);
    /** @param {string} prefix */
    const table = (prefix) => ({
      start: integers(`${prefix}start`),
      box: new Uint16Array(bytes(`${prefix}box`).buffer),
      label: integers(`${prefix}label`),
      size: bytes(`${prefix}size`),
    });
    const [kind, first, last, score] = ["kind", "first", "last", "score"].map(bytes);
    this.scored = scored;
    this.boxes = { ...table(""), kind, first, last, score, object: integers("object") };
    this.objects = { ...table("object_"), ignored: bytes("object_ignored"), withoutNms: bytes("object_without_nms") };
    /** The kinds of verdict. Those from `missed` on are of objects, and the rest of boxes. */
    this.kinds = [...kinds, "missed", "removed by NMS"];
    this.hit = this.kinds.indexOf("hit");
    this.wrongClass = this.kinds.indexOf("wrong class");
    this.missed = this.kinds.indexOf("missed");
    this.suppressed = this.kinds.indexOf("removed by NMS");
    this.#takenAs = new Int32Array(this.objects.label.length);
    this.#counted = scored.pictures.filter(({ labelled }) => labelled || !scored.f1).length;
    this.#wanted = new Int32Array(scored.classes.length);
    for (const [row, label] of this.objects.label.entries()) this.#wanted[label] += 1 - this.objects.ignored[row];
    this.scoreStep = this.iouStep = 0;
  }

  /** For each object of the picture in hand: `HIT`, the class of a wrong box on it, or -1. */
  #takenAs;
  /** The pictures that the figures are of: the labelled ones, which come first, or all if none is. */
  #counted;
  /** Each class's objects. */
  #wanted;
  static #HIT = -2;

  /**
   * @param {number} score
   * @param {number} iou
   */
  setThresholds(score, iou) {
    [this.scoreStep, this.iouStep] = [Math.round(score * STEPS), Math.round(iou * STEPS)];
  }

  /**
   * Each box that is kept, and each object that is missed. A missed object takes the class of the best wrong box on it.
   * @param {number} picture
   * @param {(verdict: Verdict) => void} visit
   */
  judge(picture, visit) {
    const { boxes, objects, scoreStep, iouStep, hit } = this;
    const { first, last, score, kind, object } = boxes;
    const takenAs = this.#takenAs;
    const verdict = { kind: hit, picture, row: 0, size: 0, truth: 0, found: 0 };
    const falseRows = [];
    takenAs.fill(-1, objects.start[picture], objects.start[picture + 1]);
    for (let row = boxes.start[picture], end = boxes.start[picture + 1]; row < end; row++) {
      if (score[row] < scoreStep || first[row] > iouStep || last[row] < iouStep) continue;
      if (kind[row] !== hit) {
        falseRows.push(row);
        continue;
      }
      takenAs[object[row]] = Tally.#HIT;
      verdict.row = row;
      verdict.size = objects.size[object[row]];
      verdict.truth = verdict.found = boxes.label[row];
      visit(verdict);
    }
    for (const row of falseRows) {
      const confuses = kind[row] === this.wrongClass && takenAs[object[row]] === -1;
      if (confuses) takenAs[object[row]] = boxes.label[row];
      verdict.kind = kind[row];
      verdict.row = row;
      verdict.size = boxes.size[row];
      verdict.truth = confuses ? objects.label[object[row]] : -1;
      verdict.found = boxes.label[row];
      visit(verdict);
    }
    for (let row = objects.start[picture]; row < objects.start[picture + 1]; row++) {
      if (takenAs[row] === Tally.#HIT || objects.ignored[row]) continue;
      verdict.kind = objects.withoutNms[row] >= scoreStep ? this.suppressed : this.missed;
      verdict.row = row;
      verdict.size = objects.size[row];
      verdict.truth = objects.label[row];
      verdict.found = takenAs[row];
      visit(verdict);
    }
  }

  /** @param {(verdict: Verdict) => void} visit */
  judgeAll(visit) {
    for (let picture = 0; picture < this.#counted; picture++) this.judge(picture, visit);
  }

  /** For the whole set, and for each class. It runs at every move of a slider. */
  count() {
    const { scoreStep, iouStep, hit, scored } = this;
    const { first, last, score, kind, label, start } = this.boxes;
    const [hits, kept] = [new Int32Array(scored.classes.length), new Int32Array(scored.classes.length)];
    for (let row = 0, end = start[this.#counted]; row < end; row++) {
      // Without branches, which the processor could not foresee.
      const isKept = Number(score[row] >= scoreStep) & Number(first[row] <= iouStep) & Number(last[row] >= iouStep);
      kept[label[row]] += isKept;
      hits[label[row]] += isKept & Number(kind[row] === hit);
    }
    /** @type {(hits: number, kept: number, objects: number) => Counts} */
    const counts = (own, boxes, objects) => ({ hits: own, wrong: boxes - own, missed: objects - own });
    return {
      whole: counts(sum(hits), sum(kept), sum(this.#wanted)),
      classes: scored.classes.map((_, index) => counts(hits[index], kept[index], this.#wanted[index])),
    };
  }

  /** By kind and size, and by true and found class. The confusion matrix's last row and column are for none. */
  errors() {
    const none = this.scored.classes.length;
    const bySize = this.kinds.map(() => this.scored.sizes.map(() => 0));
    const confusion = Array.from({ length: none + 1 }, () => new Int32Array(none + 1));
    this.judgeAll(({ kind, size, truth, found }) => {
      bySize[kind][size]++;
      if (kind === this.suppressed) bySize[this.missed][size]++;
      if (kind < this.missed || found < 0) confusion[truth < 0 ? none : truth][found < 0 ? none : found]++;
    });
    return { bySize, confusion };
  }

  /**
   * The counts at every score step, from the highest down, at the present IoU.
   * @param {number} label A class, or -1 for all.
   */
  curve(label) {
    const { first, last, score, kind, label: labels, start } = this.boxes;
    const [hitsAt, falseAt] = [new Int32Array(STEPS + 1), new Int32Array(STEPS + 1)];
    for (let row = 0, end = start[this.#counted]; row < end; row++) {
      if (first[row] > this.iouStep || last[row] < this.iouStep || (label >= 0 && labels[row] !== label)) continue;
      (kind[row] === this.hit ? hitsAt : falseAt)[score[row]]++;
    }
    const objects = label < 0 ? sum(this.#wanted) : this.#wanted[label];
    return Array.from({ length: STEPS }, (_, index) => {
      const step = STEPS - index;
      const [hits, wrong] = [sum(hitsAt.subarray(step)), sum(falseAt.subarray(step))];
      return { step, ...rates({ hits, wrong, missed: objects - hits }) };
    });
  }

  /**
   * @param {Focus | null} focus
   * @returns {(verdict: Verdict) => boolean}
   */
  matcher(focus) {
    const { kind: kindName = null, size: sizeName = null, label: name = null, cell = null } = focus ?? {};
    const classOf = (/** @type {string} */ wanted) => this.scored.classes.findIndex((each) => each.name === wanted);
    const [wanted, ownSize] = [this.kinds.indexOf(kindName ?? ""), this.scored.sizes.indexOf(sizeName ?? "")];
    const [label, [row, column] = []] = [classOf(name ?? ""), cell?.map(classOf)];
    return ({ kind, size, truth, found }) =>
      (kindName === null || kind === wanted || (kind === this.suppressed && wanted === this.missed)) &&
      (sizeName === null || size === ownSize) &&
      (name === null || label === (kind >= this.missed ? truth : found)) &&
      (cell === null || (truth === row && found === column));
  }

  /**
   * The pictures that have anything in focus, worst first. Without labels they keep their order.
   * @param {Focus | null} focus
   */
  ranked(focus) {
    const [{ pictures, f1 }, isInFocus] = [this.scored, this.matcher(focus)];
    const [errors, others] = [new Int32Array(pictures.length), new Int32Array(pictures.length)];
    this.judgeAll((verdict) => {
      if (isInFocus(verdict)) (verdict.kind === this.hit ? others : errors)[verdict.picture]++;
    });
    const listed = [...pictures.keys()].filter((picture) => !focus || errors[picture] || others[picture]);
    return f1 ? listed.sort((first, second) => errors[second] - errors[first]) : listed;
  }

  /**
   * In the picture's pixels.
   * @param {Pick<Verdict, "kind" | "picture" | "row">} verdict
   * @returns {Box}
   */
  box({ kind, picture, row }) {
    const [{ width, height }, { box }] = [
      this.scored.pictures[picture],
      kind >= this.missed ? this.objects : this.boxes,
    ];
    const [x1, y1, x2, y2] = box.subarray(4 * row, 4 * row + 4);
    return [(x1 * width) / BOX_UNITS, (y1 * height) / BOX_UNITS, (x2 * width) / BOX_UNITS, (y2 * height) / BOX_UNITS];
  }
}
