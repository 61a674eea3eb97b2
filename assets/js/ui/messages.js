// What a tab says above its result: work under way, faults and notices.

import { UNREACHABLE } from "../state/server.js";
import { h, put } from "./dom.js";
import { action, duration, tool } from "./parts.js";

/** @import { Session } from "../state/session.js" */
/** @import { Activity, Notice } from "../types.js" */

export class Messages {
  #notices = h("div", { class: "lab-notices" });
  #activities = h("div", { class: "lab-activities" });
  #shownNotices = "";
  /** @type {ReturnType<typeof activityRow>[]} */
  #rows = [];

  /**
   * @param {Session} session
   * @param {string} tab
   */
  constructor(session, tab) {
    this.session = session;
    this.tab = tab;
    this.element = h("div", { class: "lab-messages" }, this.#notices, this.#activities);
  }

  update() {
    const { session, tab } = this;
    const [fixed, lasting] = [this.#conditions(), session.notices.filter((each) => [null, tab].includes(each.tab))];
    const texts = JSON.stringify([...fixed, ...lasting]);
    if (texts !== this.#shownNotices) {
      const dismiss = (/** @type {Notice} */ { text }) =>
        tool("close", "Dismiss", () => session.dismiss((each) => each.text === text));
      put(
        this.#notices,
        fixed.map((each) => noticeRow(each)),
        lasting.map((each) => noticeRow(each, dismiss(each))),
      );
    }
    this.#shownNotices = texts;

    // The rows are kept, so that a click on Stop outlives an update.
    const activities = [
      ...this.#job(),
      ...[...session.transfers.active].filter((each) => [null, tab].includes(each.tab)),
    ];
    while (this.#rows.length > activities.length) this.#rows.pop()?.element.remove();
    activities.forEach((activity, index) => {
      this.#rows[index] ??= activityRow(this.#activities);
      this.#rows[index].show(activity);
    });
  }

  /**
   * They last as long as their cause.
   * @returns {Notice[]}
   */
  #conditions() {
    const { session, tab } = this;
    const { reachability } = session.server;
    const logIn = { label: "Log in again", run: () => location.reload() };
    if (reachability !== "up") {
      return [
        { tab, kind: "error", text: UNREACHABLE[reachability], action: reachability === "login" ? logIn : undefined },
      ];
    }
    const fault = session.queries.fault(tab, session.workspace.picture);
    if (!fault) return [];
    if (fault.isAwaited) return [{ tab, kind: "note", text: fault.message }];
    return [{ tab, kind: "error", text: fault.message, action: { label: "Try again", run: () => session.retry() } }];
  }

  /** @returns {Activity[]} */
  #job() {
    const { jobs, workspace } = this.session;
    const run = jobs.running.get(this.tab);
    if (!run) return [];
    const { status = "waiting", doing = "", done = 0, place = null, seconds_left = null } = run.state ?? {};
    const parts = [
      run.result.picture !== null && run.result.picture !== workspace.picture && "On another picture",
      status === "waiting" && (place ? `Number ${place} in line` : "Starting"),
      doing,
      Boolean(seconds_left) &&
        `about ${duration(seconds_left ?? 0)} ${status === "waiting" ? "until it starts" : "left"}`,
    ];
    const text = run.stopping ? "Stopping" : parts.filter(Boolean).join(" · ") || "Starting";
    return [{ text, done, stop: () => jobs.stop(this.tab) }];
  }
}

/** @type {(notice: Notice, dismiss?: HTMLElement) => HTMLElement} */
const noticeRow = ({ text, kind, action: offered }, dismiss) =>
  h(
    "div",
    { class: `lab-notice ${kind}`, role: kind === "error" ? "alert" : "status" },
    h("span", {}, text),
    offered && action(offered.label, offered.run),
    dismiss,
  );

/** @param {HTMLElement} parent */
function activityRow(parent) {
  /** @type {Activity | null} */
  let shown = null;
  const [bar, text, stop] = [h("i"), h("span", { role: "progressbar" }), action("Stop", () => shown?.stop?.())];
  const element = parent.appendChild(h("div", { class: "lab-activity" }, bar, text, stop));
  /** @param {Activity} activity */
  const show = (activity) => {
    shown = activity;
    bar.style.width = `${100 * activity.done}%`;
    text.ariaValueNow = String(Math.round(100 * activity.done));
    text.ariaLabel = text.textContent = activity.text;
    stop.hidden = !activity.stop;
  };
  return { element, show };
}
