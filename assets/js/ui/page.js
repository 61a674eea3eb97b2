// The frame around the tabs: the title, the shared picture, the tab bar and the server's status.
import { isDark, setDark } from "../gradio.js";
import { repaintCharts } from "./chart.js";
import { h, s } from "./dom.js";
import { fetchCloseUpsFrom } from "./figure.js";
import { bring } from "./files.js";
import { toast, tool } from "./parts.js";
import { picturePicker } from "./pictures.js";
import { clearWork, copyLink, saveReport } from "./sharing.js";
import { TabPage } from "./tab-page.js";
import { TourCard } from "./tour.js";

/** @import { Session } from "../state/session.js" */

const THEME_KEY = "visionlab-theme";

export class Page {
  /** @type {Map<string, TabPage | null>} Null while its script loads. */
  #tabs = new Map();
  /** @type {{ page: TabPage, picture: string } | null} */
  #last = null;
  /** @type {HTMLElement} */
  #status = h("button", { class: "lab-status", "aria-live": "polite", onclick: () => toast(this.#status.title) });
  #main = h("main");

  /**
   * @param {Session} session
   * @param {Storage | null} storage
   */
  constructor(session, storage) {
    this.session = session;
    this.pictures = picturePicker(session);
    this.tour = new TourCard(session);
    session.onPhoto = () => this.#showPhoto();
    fetchCloseUpsFrom((token, part) => session.server.call({ kind: "CloseUp", token, part }));
    this.buttons = session.workspace.manifest.tabs.map(({ name, title }) =>
      h(
        "button",
        { role: "tab", "data-tab": name, "aria-controls": `tab-${name}`, onclick: () => session.openTab(name) },
        title,
      ),
    );
    const toggleTheme = () => {
      setDark(!isDark());
      storage?.setItem(THEME_KEY, isDark() ? "dark" : "light");
      repaintCharts();
    };
    if (storage?.getItem(THEME_KEY)) setDark(storage.getItem(THEME_KEY) === "dark");
    const actions = h(
      "div",
      { class: "lab-actions" },
      this.#status,
      tool("tour", "Tour", () => this.tour.start(), true),
      tool("link", "Copy link", () => copyLink(session), true),
      tool("save", "Save report", () => saveReport(session), true),
      tool("bin", "Clear my work", () => clearWork(session), true),
      tool("theme", "Light or dark", toggleTheme),
    );
    const tabBar = h(
      "div",
      { class: "lab-tabs", role: "tablist", onkeydown: (event) => this.#arrow(event) },
      this.buttons,
    );
    const header = h(
      "header",
      {},
      h("h1", {}, logo(), h("span", {}, "Vision Lab")),
      this.pictures.element,
      tabBar,
      actions,
    );
    const footer = h("footer", {}, h("a", { href: "endpoints", target: "_blank" }, "Use via API"));
    this.element = h("div", { class: "lab lab-page" }, header, this.#main, footer, this.tour.element);
  }

  update() {
    const { tab, picture } = this.session.workspace;
    const page = this.#tabs.get(tab);
    if (page === undefined) this.load(tab);
    if (this.#last && (this.#last.page !== page || this.#last.picture !== picture)) this.#last.page.script.leave?.();
    if (this.#last && this.#last.page !== page) this.#last.page.closeLesson();
    this.#last = page ? { page, picture } : null;
    for (const button of this.buttons) {
      if (button.dataset.tab === tab && button.ariaSelected !== "true") centre(button);
      button.ariaSelected = String(button.dataset.tab === tab);
      button.tabIndex = button.dataset.tab === tab ? 0 : -1;
    }
    for (const each of this.#tabs.values()) each?.element.toggleAttribute("hidden", each !== page);
    this.pictures.update();
    this.#showStatus();
    page?.update();
    this.tour.update(page?.panel.controls);
  }

  /** A view that has no place for a photo gives way to the first tab. */
  #showPhoto() {
    const { workspace } = this.session;
    this.#tabs.get(workspace.tab)?.script.onPhoto?.(workspace.settings(workspace.tab));
    if (!workspace.showsPicture) this.session.openTab(workspace.manifest.tabs[0].name);
  }

  /** @param {string} name Its script is tabs/<name>/index.js. */
  async load(name) {
    if (this.#tabs.has(name)) return;
    this.#tabs.set(name, null);
    const { makeTab } = await import(`../tabs/${name}/index.js`);
    const page = new TabPage(this.session, name, makeTab, {
      bring: (files) => bring(this.session, files),
      startTour: () => this.tour.start(),
    });
    this.#tabs.set(name, page);
    this.#main.append(page.element);
    this.update();
  }

  /** @param {KeyboardEvent} event */
  #arrow({ key }) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const index = this.buttons.findIndex((button) => button.ariaSelected === "true");
    const next = step ? this.buttons.at((index + step) % this.buttons.length) : undefined;
    next?.click();
    next?.focus();
  }

  #showStatus() {
    const { reachability, status } = this.session.server;
    let [state, text] = ["ready", status?.device ?? ""];
    if (reachability !== "up") [state, text] = ["failed", reachability === "down" ? "Server down" : "Logged out"];
    else if (status?.loading) [state, text] = ["loading", `Loading ${status.loading}`];
    else if (!status || status.warming) [state, text] = ["loading", status ? "Warming up" : ""];
    else if (status.failed.length) [state, text] = ["failed", `${status.device} · a model is missing`];
    else if (status.why_not_cuda) [state, text] = ["loading", `${status.device} · the GPU is not supported`];
    const detail = state === "ready" ? `The server is ready: ${text}, computing in ${status?.precision}.` : text;
    this.#status.dataset.state = state;
    this.#status.hidden = !text;
    this.#status.title = status?.failed.join("\n") || status?.why_not_cuda || detail;
    if (this.#status.textContent !== text) this.#status.textContent = text;
  }
}

/** @param {HTMLElement} button In a bar that scrolls, as the tabs' does on a phone. */
function centre({ parentElement: bar, offsetLeft, offsetWidth }) {
  bar?.scrollTo({ left: offsetLeft + (offsetWidth - bar.offsetWidth) / 2 });
}

const logo = () =>
  s(
    "svg",
    { viewBox: "0 0 32 32", "aria-hidden": "true" },
    s("rect", { width: 32, height: 32, rx: 8, fill: "#4f46e5" }),
    s("path", { d: "M7 12V7h5M20 7h5v5M25 20v5h-5M12 25H7v-5" }),
    s("circle", { cx: 16, cy: 16, r: 4.5, fill: "#67e8f9" }),
  );
