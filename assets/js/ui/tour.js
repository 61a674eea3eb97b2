// The tour's card, and its keys.
import { goToStep, leaveTour } from "../state/tour.js";
import { STEPS } from "../state/tour-steps.js";
import { h, put } from "./dom.js";
import { action, tool } from "./parts.js";

/** @import { Session } from "../state/session.js" */

const USES_ARROWS = "input, select, textarea, [role=tab], [role=application]";

export class TourCard {
  #count = h("small");
  #text = h("p", { "aria-live": "polite" });
  #back = action("Back", () => this.#move(-1));
  #next = action("Next", () => this.#move(1), true);
  /** @type {HTMLElement | undefined} */
  #pointedAt;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const buttons = h(
      "div",
      { class: "lab-buttons" },
      this.#back,
      this.#next,
      tool("close", "Leave the tour", () => this.#leave()),
    );
    this.element = h(
      "section",
      { class: "lab-tour", "aria-label": "Tour", hidden: true },
      this.#count,
      this.#text,
      buttons,
    );
    document.addEventListener("keydown", (event) => this.#onKey(event));
  }

  start() {
    goToStep(this.session, 0);
    this.#next.focus();
  }

  /** @param {Map<string, HTMLElement> | undefined} controls The open tab's. */
  update(controls) {
    const { tour, tab } = this.session.workspace;
    const step = tour && STEPS[tour.step];
    const pointedAt = step?.tab === tab ? controls?.get(step.control ?? "") : undefined;
    this.element.hidden = !step;
    if (pointedAt !== this.#pointedAt) this.#pointedAt?.classList.remove("lab-pointed-at");
    this.#pointedAt = pointedAt;
    pointedAt?.classList.add("lab-pointed-at");
    if (!step || this.#text.textContent === step.says) return;
    put(this.#count, `${tour.step + 1} of ${STEPS.length}`);
    put(this.#text, step.says);
    put(this.#next, tour.step === STEPS.length - 1 ? "Finish" : "Next");
    this.#back.ariaDisabled = String(tour.step === 0);
  }

  /** @param {number} by */
  #move(by) {
    goToStep(this.session, (this.session.workspace.tour?.step ?? 0) + by);
    scrollTo(0, 0);
  }

  #leave() {
    leaveTour(this.session);
    /** @type {HTMLElement | null} */ (document.querySelector("[role=tab][aria-selected=true]"))?.focus();
  }

  /** @param {KeyboardEvent} event */
  #onKey({ key, target, altKey, metaKey, defaultPrevented }) {
    if (!this.session.workspace.tour || altKey || metaKey || defaultPrevented || document.querySelector("dialog"))
      return;
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (key === "Escape") this.#leave();
    else if (by && !(target instanceof Element && target.matches(USES_ARROWS))) this.#move(by);
  }
}
