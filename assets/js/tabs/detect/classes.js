// A set's figures for each class, and which of the detector's classes stands for each of the set's.
import { h, put } from "../../ui/dom.js";
import { card, dot, number, table } from "../../ui/parts.js";
import { rates } from "./tally.js";

/** @import { DetectTab, Focus, Scored } from "../../protocol.js" */
/** @import { Host } from "../../types.js" */
/** @import { Counts } from "./tally.js" */

const MOST_ROWS = 200;

/** @type {(share: number | null) => string} In percent, or a dash where there is nothing to divide by. */
export const figure = (share) => (share === null || Number.isNaN(share) ? "–" : (100 * share).toFixed(1));

/** @type {(given: Partial<Focus>) => Focus} */
export const focusOn = (given) => ({ kind: null, size: null, label: null, cell: null, ...given });

export class ClassesPanel {
  #figures = h("div", { class: "lab-grow" });
  #matches = h("div", { class: "lab-grow" });
  /** @type {{ scored: Scored, rows: { label: number, row: HTMLTableRowElement }[] } | null} */
  #built = null;
  /** @type {DetectTab["settings"] | null} */
  #settings = null;

  /** @param {Host<DetectTab>} host */
  constructor(host) {
    this.host = host;
    this.matchCard = card("Your classes, and the detector's", this.#matches);
    this.children = [card("Each class: click one to see its pictures", this.#figures), this.matchCard];
  }

  /**
   * Only the cells change as a slider moves.
   * @param {Scored} scored
   * @param {Counts[]} counts
   * @param {number} iouStep
   * @param {DetectTab["settings"]} settings
   */
  draw(scored, counts, iouStep, settings) {
    this.#settings = settings;
    if (this.#built?.scored !== scored) this.#built = { scored, rows: this.#build(scored, counts) };
    for (const { label, row } of this.#built.rows) {
      const [{ name, ap, ap50 }, own] = [scored.classes[label], counts[label]];
      const { precision, recall, f1 } = rates(own);
      const shares = [precision, recall, f1, ap[iouStep], ap50[iouStep]].map(figure);
      (scored.f1 ? [number(own.hits + own.missed), ...shares] : [number(own.wrong)]).forEach((text, column) => {
        if (row.cells[column + 1].textContent !== text) row.cells[column + 1].textContent = text;
      });
      row.hidden = !(own.hits + own.wrong + own.missed);
      row.ariaSelected = String(settings.focus?.label === name);
    }
  }

  /**
   * @param {Scored} scored
   * @param {Counts[]} counts
   */
  #build(scored, counts) {
    const size = (/** @type {number} */ label) =>
      scored.f1 ? counts[label].hits + counts[label].missed : counts[label].wrong;
    const labels = [...scored.classes.keys()].sort((first, second) => size(second) - size(first)).slice(0, MOST_ROWS);
    const headings = scored.f1 ? ["Objects", "Prec.", "Recall", "F1", "AP", "AP50"] : ["Found"];
    const cells = labels.map((label) => {
      const { name, colour } = scored.classes[label];
      return [h("button", { title: name }, dot(colour), name), ...headings.map(() => "")];
    });
    /** @param {number} index */
    const choosing = (index) => {
      const label = scored.classes[labels[index]].name;
      return {
        onclick: () => this.host.edit({ focus: this.#settings?.focus?.label === label ? null : focusOn({ label }) }),
      };
    };
    put(this.#figures, table(["Class", ...headings], cells, choosing));
    this.#buildMatches(scored);
    return [...this.#figures.querySelectorAll("tr")].slice(1).map((row, index) => ({ label: labels[index], row }));
  }

  /** @param {Scored} scored Those that need a look come first: no match, then another name. */
  #buildMatches({ matches, detector_classes }) {
    /** @param {Scored["matches"][number]} match */
    const doubt = ({ name, found_as, objects }) => (objects ? (found_as ? Number(found_as !== name) : 2) : -1);
    const listed = matches.toSorted((first, second) => doubt(second) - doubt(first)).slice(0, MOST_ROWS);
    const rows = listed.map(({ name, found_as }) => {
      if (this.host.isReport) return [name, found_as || "Not scored"];
      /** @param {string} value */
      const option = (value) => h("option", { value, selected: value === found_as }, value || "Not scored");
      const select = h("select", { "aria-label": `Detector's class for ${name}` }, option(found_as));
      // 80 classes would make 6,400 options, so each menu is filled when it is reached.
      const fill = () => select.length === 1 && put(select, ["", ...detector_classes].map(option));
      for (const event of ["focus", "pointerdown"]) select.addEventListener(event, fill);
      select.addEventListener("change", () =>
        this.host.edit({ matching: { ...this.#settings?.matching, [name]: select.value } }),
      );
      return [name, select];
    });
    this.matchCard.hidden = !rows.length;
    put(this.#matches, table(["In your labels", "Found as"], rows));
  }
}
