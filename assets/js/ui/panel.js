// A tab's controls, built from what Python declares.
import { holds, named } from "../state/results.js";
import { CONTROLS } from "./controls.js";
import { download, h } from "./dom.js";
import { filePicker } from "./files.js";
import { action, paragraph, toast } from "./parts.js";

/** @import { ButtonNode, ControlInfo, DownloadNode, Node, TabInfo, UploadNode } from "../protocol.js" */
/** @import { Session } from "../state/session.js" */
/** @import { Shown, TabScript, Values } from "../types.js" */

export class Panel {
  /** @type {((settings: Values, shown: Shown | null) => void)[]} */
  #updates = [];
  /** @type {Map<string, HTMLElement>} By name. */
  controls = new Map();

  /**
   * @param {TabInfo} tab
   * @param {TabScript} script
   * @param {Session} session
   */
  constructor(tab, script, session) {
    this.tab = tab;
    this.script = script;
    this.session = session;
    const learn = h(
      "button",
      { class: "lab-learn", onclick: () => session.edit(tab.name, { learning: true }) },
      "How it works",
    );
    const downloads = h(
      "div",
      { class: "lab-row" },
      tab.downloads.map((node) => this.#node(node)),
    );
    this.element = h(
      "div",
      { class: "lab-panel" },
      h("p", { class: "lab-purpose" }, tab.purpose, " ", tab.help !== "" && learn),
      tab.panel.map((node) => this.#node(node)),
      h(
        "div",
        { class: "lab-downloads" },
        h("h3", {}, "Download"),
        downloads,
        tab.reopeners.map((node) => this.#node(node)),
      ),
    );
  }

  /**
   * @param {Values} settings
   * @param {Shown | null} shown
   */
  update(settings, shown) {
    for (const update of this.#updates) update(settings, shown);
  }

  /**
   * @param {Node} node
   * @returns {HTMLElement}
   */
  #node(node) {
    if (node.kind === "StopNode") return this.#stop();
    const control = node.kind === "ControlNode" ? named(this.tab.controls, node.name) : null;
    const element =
      node.kind === "ControlNode" ? this.#control(named(this.tab.controls, node.name)) : this.#other(node);
    if (control) this.controls.set(control.name, element);
    const when = "when" in node ? node.when : (control?.when ?? {});
    this.#updates.push((settings) => element.toggleAttribute("hidden", !holds(when, settings)));
    return element;
  }

  /** @param {Exclude<Node, { kind: "ControlNode" | "StopNode" }>} node */
  #other(node) {
    switch (node.kind) {
      case "ButtonNode":
        return action(node.label, () => this.#press(node), node.primary);
      case "UploadNode":
        return this.#upload(node);
      case "DownloadNode":
        return action(node.label, () => this.#download(node));
      case "NoteNode":
        return paragraph(node.text);
      case "GroupNode": {
        const children = node.children.map((child) => this.#node(child));
        return node.title ? fold(node.title, children) : h("div", { class: "lab-row" }, children);
      }
    }
  }

  /** @param {ControlInfo} info */
  #control(info) {
    const { name, widget, presets, then } = info;
    const own = this.script.widgets?.[widget]?.(info);
    if (own) {
      this.#updates.push((_, shown) => shown && own.update(shown));
      return own.element;
    }
    const control = CONTROLS[widget](info, {
      change: (value) => this.session.edit(this.tab.name, { [name]: value, ...presets[String(value)] }),
      release: () => then && this.#carryOn(name, then),
    });
    this.#updates.push((settings, shown) => {
      control.show(settings[name], shown && info.options.length ? this.script.optionNotes?.(shown)[name] : undefined);
    });
    return control.element;
  }

  /**
   * Only if that setting has moved since the result on screen.
   * @param {string} name
   * @param {string} command
   */
  #carryOn(name, command) {
    const { workspace, jobs } = this.session;
    const result = workspace.result(this.tab.name, named(this.tab.commands, command).output);
    if (result && result.settings[name] !== workspace.settings(this.tab.name)[name]) jobs.run(this.tab.name, command);
  }

  /** @param {ButtonNode} node */
  #press({ label, edits, command, action: name }) {
    const { session, tab } = this;
    const losesWork = edits && session.workspace.wouldLose(tab.name, edits);
    if (edits) session.edit(tab.name, edits, losesWork ? `“${label}” replaced what was here.` : undefined);
    if (command) session.jobs.run(tab.name, command);
    if (name) this.script.actions?.[name](Object.fromEntries(tab.controls.map((each) => [each.name, each.presets])));
  }

  #stop() {
    const button = action("Stop", () => this.session.jobs.stop(this.tab.name));
    button.classList.add("lab-stop");
    this.#updates.push(() => button.toggleAttribute("disabled", !this.session.jobs.running.has(this.tab.name)));
    return button;
  }

  /** @param {UploadNode} node */
  #upload(node) {
    const { needs, many, folder, label } = node;
    const button = filePicker(label, (files) => this.session.transfers.upload(this.tab.name, node, files), {
      many,
      folder,
    });
    if (needs) this.#updates.push((settings) => button.toggleAttribute("disabled", !settings[needs].trim()));
    return button;
  }

  /** @param {DownloadNode} node */
  async #download({ name, output }) {
    const isOfScreen = !named(this.tab.outputs, output).is_job;
    const fault = await this.session.transfers.download(
      this.tab.name,
      name,
      isOfScreen ? this.script.liveFrame?.() : null,
    );
    const rescued = (fault?.expired || fault?.unreachable) && this.script.rescue?.();
    if (!rescued) return;
    download(rescued.href, rescued.name);
    toast("Saved the picture on screen instead, without its settings.");
  }
}

/** @type {(title: string, children: HTMLElement[]) => HTMLElement} */
const fold = (title, children) => h("details", { class: "lab-fold" }, h("summary", {}, title), h("div", {}, children));
