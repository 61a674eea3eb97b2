// Where a detector fails on a set: by kind and size, and by class. A click narrows the gallery.
import { same } from "../../state/results.js";
import { h, put } from "../../ui/dom.js";
import { card, number, table } from "../../ui/parts.js";
import { focusOn } from "./classes.js";

/** @import { DetectTab, Focus } from "../../protocol.js" */
/** @import { Host } from "../../types.js" */
/** @import { Tally } from "./tally.js" */

const MOST_CLASSES = 24;
const MEANINGS = {
  missed: "A true object that no kept box hits",
  "removed by NMS": "Of those missed: it had a box that scored high enough, and NMS took it",
  duplicate: "A second box on an object that is already found",
  "wrong class": "A box on an object of another class",
  "badly placed": "The right class, at an IoU from 0.1 to 0.5",
  background: "A box on nothing that is labelled",
  hit: "The right class, at an IoU of 0.5 or more",
};

/** @param {string} text */
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export class ErrorsPanel {
  #kinds = h("div", { class: "lab-kinds" });
  #matrix = h("div", { class: "lab-grow lab-confusion" });

  /** @param {Host<DetectTab>} host */
  constructor(host) {
    this.host = host;
    this.matrixCard = card("", this.#matrix);
    this.children = [card("By kind and size: click a number to see its pictures", this.#kinds), this.matrixCard];
  }

  /**
   * @param {Tally} tally
   * @param {DetectTab["settings"]} settings
   */
  draw(tally, { focus }) {
    const { bySize, confusion } = tally.errors();
    /** @type {Cell} */
    const cell = (count, own, title, style) => {
      const [wanted, text] = [focusOn(own), count < 10_000 ? number(count) : `${Math.round(count / 1000)}k`];
      const isChosen = same(wanted, focus);
      const onclick = () => this.host.edit({ focus: isChosen ? null : wanted });
      const attributes = { title: `${title}: ${number(count)}`, style, onclick, "aria-pressed": String(isChosen) };
      return count ? h("button", { class: "lab-count", ...attributes }, text) : "·";
    };
    const { sizes } = tally.scored;
    const rows = Object.entries(MEANINGS).map(([kind, meaning]) => {
      const counts = bySize[tally.kinds.indexOf(kind)];
      return [
        h("span", { title: meaning }, kind === "removed by NMS" ? `↳ ${kind}` : capitalised(kind)),
        cell(
          counts.reduce((sum, count) => sum + count),
          { kind },
          capitalised(kind),
        ),
        ...sizes.map((size, index) => cell(counts[index], { kind, size }, `${capitalised(kind)}, ${size}`)),
      ];
    });
    replace(this.#kinds, table(["Kind", "All", ...sizes.map(capitalised)], rows));
    this.#drawMatrix(tally, confusion, cell);
  }

  /**
   * @param {Tally} tally
   * @param {Int32Array[]} confusion
   * @param {Cell} cell
   */
  #drawMatrix({ scored: { classes } }, confusion, cell) {
    const none = classes.length;
    /** @param {number} label */
    const involved = (label) => confusion.reduce((sum, row, other) => sum + row[label] + confusion[label][other], 0);
    const present = [...classes.keys()]
      .map((label) => ({ label, total: involved(label) }))
      .filter(({ total }) => total);
    const worst = present.sort(
      (a, b) => b.total - 2 * confusion[b.label][b.label] - (a.total - 2 * confusion[a.label][a.label]),
    );
    const shown = worst.slice(0, MOST_CLASSES).map(({ label }) => label);
    const order = [none, ...shown];
    /** @param {number} label */
    const name = (label) => classes[label]?.name ?? "";
    const rows = order.map((truth) => {
      const most = Math.max(...confusion[truth]);
      const cells = order.map((found) => {
        const count = confusion[truth][found];
        const tint = `background:rgb(${truth === found ? "34 197 94" : "239 68 68"} / ${0.12 + (0.45 * count) / most})`;
        const focus = focusOn({ cell: [name(truth), name(found)] });
        return cell(count, focus, describeFocus(focus), tint);
      });
      return [h("span", { title: name(truth) }, name(truth) || "(no object)"), ...cells];
    });
    const headings = order.map((found) => h("span", { title: name(found) }, name(found) || "(missed)"));
    const scope = worst.length > shown.length ? `, the ${shown.length} worst of ${worst.length} classes` : "";
    put(this.matrixCard.children[0], `True class against the one found${scope}`);
    replace(this.#matrix, table(["", ...headings], rows));
  }
}

/** @typedef {(count: number, focus: Partial<Focus>, title: string, style?: string) => HTMLElement | string} Cell */

/** @param {Focus} focus */
export function describeFocus({ kind, size, label, cell }) {
  if (!cell) return label ?? capitalised([kind, size].filter(Boolean).join(", ") || "everything");
  const [truth, found] = cell;
  return truth && found ? `${truth} found as ${found}` : truth ? `${truth}, missed` : `${found} on no object`;
}

/**
 * The scroll and the keyboard's place carry over.
 * @param {HTMLElement} parent
 * @param {HTMLElement} fresh
 */
function replace(parent, fresh) {
  const { scrollLeft = 0, scrollTop = 0 } = parent.firstElementChild ?? {};
  const focused = parent.querySelector("button:focus")?.getAttribute("title");
  put(parent, fresh);
  fresh.scrollTo(scrollLeft, scrollTop);
  [...fresh.querySelectorAll("button")].find(({ title }) => title === focused)?.focus({ preventScroll: true });
}
