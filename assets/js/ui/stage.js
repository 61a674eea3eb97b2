// The panel in which a tab's view draws its results, on the page and in a saved report.
import { purgeCharts } from "./chart.js";
import { h, put } from "./dom.js";
import { Figure } from "./figure.js";
import { dot, smallPrint, tool } from "./parts.js";
import { understood } from "./understood.js";

/** @import { Understood } from "../protocol.js" */
/** @import { Child, Contract, Host, Shown, ShownResult, TabScript } from "../types.js" */

/** @template {Contract} T */
export class Stage {
  /** @type {{ key: string, picture: unknown, parts: any, seen: Record<string, unknown[]> } | null} */
  #layout = null;
  /** @type {unknown} */
  #picture = null;
  /** @type {Understood | null} */
  #understood = null;
  #labels = h("div", { class: "lab-labels" });

  /**
   * @param {string} name
   * @param {Host<T>} host
   * @param {Child} tools For its head.
   * @param {Child} messages For the place under its head.
   */
  constructor(name, host, tools = null, messages = null) {
    this.host = host;
    this.head = h("div", { class: "lab-summary", "aria-live": "polite" });
    this.body = h("div", { class: "lab-body" });
    this.foot = h("div", { class: "lab-foot" });
    const expand = () => {
      if (document.fullscreenElement) document.exitFullscreen();
      else this.element.requestFullscreen();
    };
    const head = h("div", { class: "lab-head" }, this.head, tools, tool("expand", "Full screen", expand));
    const scrolled = h("div", { class: "lab-scrolled", tabindex: 0 }, this.#labels, this.body, this.foot);
    this.element = h("div", { class: "lab-stage lab", "data-stage": name }, head, messages, scrolled);
  }

  /**
   * @param {TabScript<T>} script
   * @param {Shown<T> | null} shown Null until the picture has come.
   * @param {boolean} isBusy
   */
  draw(script, shown, isBusy) {
    this.#picture = shown?.picture;
    if (shown && script.draw(shown)) return;
    this.summary(isBusy && "Working…");
    this.footer();
    this.labels(null);
    this.layout("waiting", () => ({ children: shown && new Figure(shown.picture).element }));
  }

  /**
   * The body is kept while `key` and the picture stay the same.
   * @template {{ children: Child }} Parts
   * @param {string} key
   * @param {() => Parts} build
   * @returns {Parts}
   */
  layout(key, build) {
    if (this.#layout?.key !== key || this.#layout.picture !== this.#picture) {
      purgeCharts(this.body);
      this.#layout = { key, picture: this.#picture, parts: build(), seen: {} };
      this.body.dataset.layout = key;
      put(this.body, this.#layout.parts.children);
      this.body.parentElement?.scrollTo(0, 0); // on a phone, where the last layout may have been scrolled
    }
    return this.#layout.parts;
  }

  /**
   * Whether any of these values differs from the last call with this name, in this layout.
   * @param {string} name
   * @param {unknown[]} values
   */
  changed(name, ...values) {
    const seen = this.#layout?.seen ?? {};
    const before = seen[name];
    seen[name] = values;
    return !before || values.some((value, index) => value !== before[index]);
  }

  /** @param {Child[]} children */
  summary(...children) {
    put(this.head, children);
  }

  /** @param {Child[]} children */
  footer(...children) {
    const focused = [...this.foot.children].indexOf(document.activeElement ?? this.foot);
    /** @type {HTMLElement | undefined} */ (put(this.foot, children).children[focused])?.focus();
  }

  /**
   * Say what was understood of an upload.
   * @param {Understood | null} summary
   * @param {Record<string, string>} renamed
   */
  labels(summary, renamed = {}) {
    if (summary === this.#understood) return;
    const isSame = JSON.stringify(summary) === JSON.stringify(this.#understood);
    this.#understood = summary;
    if (!isSame) put(this.#labels, summary && understood(summary, renamed, /** @type {Host} */ (this.host)));
  }

  /** @param {string} text What the visitor can do, which a report's reader cannot. */
  hint(text) {
    return !this.host.isReport && smallPrint(text);
  }

  /**
   * A badge for a job's result that is unfinished or out of date.
   * @param {ShownResult} result
   */
  mark({ status, outdated }) {
    const text = (outdated && "Made with earlier settings") || (status === "stopped" && "Stopped early");
    return text && h("span", { class: "lab-badge" }, text);
  }

  /**
   * Chips that switch classes off and on, for a tab with a `hidden` setting.
   * @param {{ label: string, colour: string, note: string | number }[]} entries
   * @param {string[]} hidden
   */
  legend(entries, hidden) {
    return entries.map(({ label, colour, note }) => {
      const toggled = hidden.includes(label) ? hidden.filter((other) => other !== label) : [...hidden, label];
      const onclick = () => /** @type {Host} */ (this.host).edit({ hidden: toggled });
      const attributes = {
        class: "lab-chip",
        "aria-pressed": String(!hidden.includes(label)),
        title: "Show or hide this class",
        onclick,
      };
      return h("button", attributes, dot(colour), label, h("small", {}, note));
    });
  }
}
