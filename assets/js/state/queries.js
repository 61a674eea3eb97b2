// Keeping the results that need no command up to date. One request is out for each, and the next has the latest settings.
import { holds, newId, same } from "./results.js";

/** @import { OutputInfo } from "../protocol.js" */
/** @import { Result } from "../types.js" */
/** @import { Fault } from "./server.js" */
/** @import { Session } from "./session.js" */

// A query that follows a running job rests between its requests, so that it takes little from that job.
const REST = { least: 800, longest: 4000, shareOfRun: 0.4, timesItsOwn: 6 };

export class Queries {
  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    /** @type {Map<string, Promise<void>>} By tab and output. */
    this.asking = new Map();
    /** @type {Map<string, { asked: Result, fault: Fault }>} By result key. */
    this.faults = new Map();
    /** @type {WeakSet<Result>} Results to ask for again though their settings are the same. */
    this.stale = new WeakSet();
    /** @type {WeakMap<Result, number>} When each may next be asked for while its job runs. */
    this.rested = new WeakMap();
  }

  /**
   * Ask for whatever the tab lacks. Resolves when it has it all, or a fault.
   * @param {string} tab
   * @param {string} picture
   */
  async settle(tab, picture, forReport = false) {
    while (this.refresh(tab, picture, forReport)) await Promise.all(this.#requests(tab));
  }

  /**
   * @param {string} tab
   * @param {string} picture
   * @returns {boolean} Whether a request is out.
   */
  refresh(tab, picture, forReport = false) {
    const { workspace } = this.session;
    for (const output of workspace.outputs(tab, picture)) {
      const slot = `${tab} ${output.name}`;
      if (output.is_job || this.asking.has(slot) || this.#faultOf(tab, output.name, picture)) continue;
      if (output.after && this.asking.has(`${tab} ${output.after}`)) continue;
      if (output.asked === "in report" && !forReport) continue;
      const result = workspace.result(tab, output.name, picture);
      if (result && !this.#isDue(result, output, picture)) continue;
      const request = this.#ask(tab, output, picture).finally(() => {
        this.asking.delete(slot);
        this.session.changed();
      });
      this.asking.set(slot, request);
    }
    return this.isBusy(tab);
  }

  /** @param {string} tab */
  isBusy(tab) {
    return this.#requests(tab).length > 0;
  }

  /**
   * What stands in the way of the present settings.
   * @param {string} tab
   * @param {string} picture
   */
  fault(tab, picture) {
    const outputs = this.session.workspace.outputs(tab, picture);
    return outputs.map(({ name }) => this.#faultOf(tab, name, picture)).find(Boolean);
  }

  retry() {
    this.faults.clear();
  }

  /** Their answers change with the server, as its estimates of time do. */
  expireVolatile() {
    const { workspace } = this.session;
    for (const result of workspace.results.values()) {
      const { outputs } = workspace.info(result.tab);
      if (outputs.some(({ name, volatile }) => volatile && name === result.output)) this.stale.add(result);
    }
  }

  /**
   * @param {Result} result
   * @param {OutputInfo} output
   * @param {string} picture
   */
  #isDue(result, { asked, uses }, picture) {
    const { workspace } = this.session;
    if (workspace.isOutdated(result, picture) || this.stale.has(result)) return true;
    const isRested = asked === "meanwhile" && Date.now() >= (this.rested.get(result) ?? 0);
    return isRested && !same(result.uses, workspace.handles(result.tab, uses, picture));
  }

  /**
   * In milliseconds. It is short at first, while the visitor waits for the first results.
   * @param {string} tab
   * @param {number} took
   */
  #rest(tab, took) {
    const running = 1000 * (this.session.jobs.running.get(tab)?.state?.seconds ?? 0);
    return Math.max(REST.least, Math.min(REST.longest, REST.shareOfRun * running), REST.timesItsOwn * took);
  }

  /** @param {string} tab */
  #requests(tab) {
    return [...this.asking].filter(([slot]) => slot.startsWith(`${tab} `)).map(([, request]) => request);
  }

  /**
   * @param {string} tab
   * @param {string} output
   * @param {string} picture
   */
  #faultOf(tab, output, picture) {
    const { workspace } = this.session;
    const found = this.faults.get(
      workspace.keyOf({ tab, output, picture, settings: workspace.settings(tab, picture) }),
    );
    return found && !workspace.isOutdated(found.asked, picture) ? found.fault : undefined;
  }

  /**
   * @param {string} tab
   * @param {OutputInfo} output
   * @param {string} onPicture
   */
  async #ask(tab, { name, lane, heavy_when, per_picture, quick, uses: jobs }, onPicture) {
    const { workspace, server } = this.session;
    const settings = workspace.settings(tab, onPicture);
    const request = {
      tab,
      picture: per_picture ? onPicture : null,
      settings,
      uses: workspace.handles(tab, jobs, onPicture),
    };
    /** @type {Result} */
    const asked = { ...request, id: newId(), output: name, data: null, status: "finished", revision: 0, seconds: 0 };
    try {
      const isHeavy = heavy_when && holds(heavy_when, settings);
      const began = Date.now();
      const data = await (quick
        ? server.call({ kind: "QuickQuery", name, ...request })
        : server.queue(isHeavy ? "model" : lane, { kind: "Query", name, ...request }));
      const result = { ...asked, data };
      workspace.keep(result);
      if (data) this.rested.set(result, Date.now() + this.#rest(tab, Date.now() - began));
      this.faults.delete(workspace.keyOf(asked));
    } catch (error) {
      this.faults.set(workspace.keyOf(asked), { asked, fault: this.session.noted(error) });
    }
  }
}
