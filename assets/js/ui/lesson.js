// "How it works": a tab's live figure beside the words that it needs, over the page.
import { h } from "./dom.js";
import { Messages } from "./messages.js";
import { dialog, paragraph } from "./parts.js";
import { Stage } from "./stage.js";

/** @import { Session } from "../state/session.js" */
/** @import { Host, MakeTab, Shown } from "../types.js" */

export class Lesson {
  /**
   * It opens at once.
   * @param {Session} session
   * @param {string} tab
   * @param {Host} host
   * @param {MakeTab | undefined} makeFigure
   */
  constructor(session, tab, host, makeFigure) {
    const { title, help } = session.workspace.info(tab);
    this.messages = new Messages(session, tab);
    this.stage = new Stage(`${tab}-lesson`, host, null, this.messages.element);
    this.script = makeFigure?.(this.stage);
    const words = h("div", { class: "lab-words", tabindex: 0 }, help.trim().split("\n\n").map(paragraph));
    this.element = dialog(h("h2", {}, `How ${title} works`), this.script && this.stage.element, words);
    this.element.classList.add("lab-lesson");
    this.element.addEventListener("close", () => host.edit({ learning: false }));
  }

  /**
   * @param {Shown | null} shown
   * @param {boolean} isBusy
   */
  update(shown, isBusy) {
    if (this.script) this.stage.draw(this.script, shown, isBusy);
    this.stage.element.classList.toggle("busy", isBusy);
    this.messages.update();
  }
}
