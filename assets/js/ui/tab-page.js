// One tab on the page: its stage, with its controls beside it.
import { h } from "./dom.js";
import { Lesson } from "./lesson.js";
import { Messages } from "./messages.js";
import { Panel } from "./panel.js";
import { tool } from "./parts.js";
import { Stage } from "./stage.js";

/** @import { Session } from "../state/session.js" */
/** @import { Host, MakeTab } from "../types.js" */

/** @param {import("../protocol.js").TabInfo} tab */
const jobsOf = ({ outputs }) => outputs.filter(({ is_job }) => is_job).map(({ name }) => name);

export class TabPage {
  /** @type {Lesson | null} */
  #lesson = null;

  /**
   * @param {Session} session
   * @param {string} name
   * @param {MakeTab} makeTab
   * @param {Pick<Host, "bring" | "startTour">} ofPage
   */
  constructor(session, name, makeTab, ofPage) {
    this.session = session;
    this.name = name;
    /** @type {Host} */
    const host = {
      ...ofPage,
      isReport: false,
      control: (control) => this.panel.controls.get(String(control)) ?? null,
      edit: (changes, undo) => session.edit(name, changes, undo),
      revise: (changes) => session.revise(name, changes),
      undo: () => session.undo(name),
      goTo: (tab, changes) => session.goTo(tab, changes),
      run: (command) => session.jobs.run(name, command),
      openPicture(picture, changes) {
        session.workspace.edit(name, changes, picture.token);
        session.takeIn(picture);
      },
      call: (call, argument) =>
        session.server.call({
          kind: "Call",
          tab: name,
          name: String(call),
          picture: session.workspace.picture,
          settings: session.workspace.settings(name),
          uses: session.workspace.handles(name, jobsOf(session.workspace.info(name))),
          argument,
        }),
      notify: (text) => session.notify({ tab: name, kind: "error", text }),
    };
    this.undo = tool("undo", "Undo", () => session.undo(name), true);
    this.messages = new Messages(session, name);
    this.stage = new Stage(
      name,
      host,
      [this.undo, tool("reset", "Reset", () => session.reset(name), true)],
      this.messages.element,
    );
    this.script = makeTab(this.stage);
    this.panel = new Panel(session.workspace.info(name), this.script, session);
    if (this.script.placesControls)
      this.stage.head.before(h("p", { class: "lab-purpose" }, session.workspace.info(name).purpose));
    this.element = h(
      "div",
      { class: "lab-tab", role: "tabpanel", id: `tab-${name}`, "aria-label": session.workspace.info(name).title },
      h("h2", {}, session.workspace.info(name).title),
      this.stage.element,
      !this.script.placesControls && this.panel.element,
    );
  }

  update() {
    const { session, name, stage } = this;
    const { workspace, queries, jobs, transfers } = session;
    this.#adjust();
    const shown = session.shown(name);
    const isBusy = queries.isBusy(name) || !shown;
    stage.draw(this.script, shown, isBusy);
    stage.element.classList.toggle("busy", isBusy);
    stage.element.classList.toggle("behind", Boolean(queries.fault(name, workspace.picture)));
    stage.element.ariaBusy = String(isBusy || jobs.running.has(name) || transfers.active.size > 0);
    this.undo.hidden = !workspace.undos[name]?.length;
    this.messages.update();
    this.panel.update(workspace.settings(name), shown);
    if (!workspace.settings(name).learning) this.closeLesson();
    else this.#lesson ??= new Lesson(session, name, stage.host, this.script.lesson);
    this.#lesson?.update(shown, isBusy);
  }

  closeLesson() {
    this.#lesson?.element.close();
    this.#lesson = null;
  }

  #adjust() {
    const { workspace } = this.session;
    const { picture, manifest } = workspace;
    const defaults = workspace.defaults(this.name);
    const context = { defaults, picture, isOpeningExample: picture === manifest.examples[0].token };
    const next = () => this.script.adjust?.(workspace.settings(this.name), context);
    for (let changes = next(); changes; changes = next()) workspace.edit(this.name, changes);
  }
}
