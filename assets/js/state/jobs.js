// Long jobs. A tab runs one at a time, and it goes on while the visitor looks at other tabs and pictures.
import { differs, named, newId } from "./results.js";

/** @import { JobState, UploadedFile } from "../protocol.js" */
/** @import { Result } from "../types.js" */
/** @import { Session } from "./session.js" */

/** @typedef {{ command: string, result: Result, state: JobState | null, stopping: boolean, next?: string }} Run */

export class Jobs {
  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    /** @type {Map<string, Run>} By tab. */
    this.running = new Map();
    /** @type {Set<string>} The keys of results that an automatic command set out to make, and has not. */
    this.tried = new Set();
  }

  /**
   * Run the automatic command whose output is in view and has no result.
   * @param {string} tab
   */
  runMissing(tab) {
    const { workspace } = this.session;
    const inView = workspace.outputs(tab).map(({ name }) => name);
    for (const { name, output, automatic } of workspace.info(tab).commands) {
      if (!automatic || !inView.includes(output)) continue;
      const key = workspace.keyOf({ tab, output, picture: workspace.picture, settings: workspace.settings(tab) });
      const result = workspace.results.get(key);
      if (result && !result.expired) this.tried.delete(key);
      else if (!this.tried.has(key)) {
        this.tried.add(key);
        this.run(tab, name);
      }
    }
  }

  /**
   * @param {string} tab
   * @param {string} name The command's.
   * @param {UploadedFile[]} files
   */
  async run(tab, name, files = []) {
    const { workspace } = this.session;
    const [info, settings, earlier] = [workspace.info(tab), workspace.settings(tab), this.running.get(tab)];
    const command = named(info.commands, name);
    const picture = named(info.outputs, command.output).per_picture ? workspace.picture : null;
    const uses = workspace.handles(tab, command.continues);
    const waits = earlier && !command.interrupts && !earlier.state?.is_extra;
    if (waits) earlier.next = name;
    if (waits || Object.keys(uses).length < command.continues.length) {
      if (!waits)
        this.session.notify({
          tab,
          kind: "error",
          text: "That works from a result, and the server has none; press Run first.",
        });
      return;
    }
    const isRepeat = earlier?.command === name && earlier.result.picture === picture && !files.length;
    if (isRepeat && !earlier.stopping && !earlier.state?.is_extra && !differs(info, earlier.result, settings)) return; // a double click
    this.stop(tab);
    this.stopExtras();
    if (earlier) this.tried.delete(workspace.keyOf(earlier.result));

    const [id, output] = [newId(), command.output];
    /** @type {Result} */
    const result = {
      id,
      tab,
      output,
      picture,
      settings,
      uses: {},
      data: null,
      status: "waiting",
      revision: 0,
      seconds: 0,
    };
    /** @type {Run} */
    const run = { command: name, result, state: null, stopping: false };
    this.running.set(tab, run);
    this.session.dismiss((notice) => notice.tab === tab && notice.kind === "error");
    try {
      const onState = (/** @type {JobState} */ state) => this.#advance(run, state);
      onState(
        await this.session.server.queue(
          "job",
          { kind: "Run", tab, name, picture, settings, uses, files },
          { id, onState },
        ),
      );
    } catch (error) {
      if (run.state) this.#advance(run, ended(run.state));
      this.session.fail(tab, error);
    }
    if (this.running.get(tab) === run) this.running.delete(tab);
    if (run.next && !this.running.has(tab)) this.run(tab, run.next);
    this.session.changed();
  }

  /**
   * A job that has begun ends after its current step, and what it has made is kept.
   * @param {string} tab
   */
  stop(tab) {
    const run = this.running.get(tab);
    if (!run || run.stopping) return;
    run.stopping = true;
    if (run.state?.status !== "running") this.running.delete(tab);
    this.session.server.call({ kind: "Stop", run: run.result.id }).catch(() => {}); // if it is down, the job is over
    this.session.changed();
  }

  /** The visitor has done something, which must not wait for a result that is whole already. */
  stopExtras() {
    for (const [tab, run] of this.running) if (run.state?.is_extra) this.stop(tab);
  }

  /**
   * Stop a job, and take nothing more from it.
   * @param {string} tab
   */
  abandon(tab) {
    const run = this.running.get(tab);
    this.stop(tab);
    if (run?.state) this.#advance(run, ended(run.state));
    this.running.delete(tab);
  }

  /** After a reload, fetch the results that the workspace has only the runs of. */
  async recall() {
    const { workspace, server } = this.session;
    const recalled = workspace.jobResults().map(async (result) => {
      if (result.data) return;
      const state = await server.call({ kind: "Recall", run: result.id });
      if (workspace.results.get(workspace.keyOf(result)) === result) workspace.keep(updated(result, state));
    });
    await Promise.allSettled(recalled);
    this.session.changed();
  }

  /**
   * @param {Run} run
   * @param {JobState} state
   */
  #advance(run, state) {
    const { workspace } = this.session;
    const { tab, id } = run.result;
    const key = workspace.keyOf(run.result);
    const replaced = workspace.results.get(key);
    const isCurrent = this.running.get(tab) === run;
    run.state = state;
    if (state.data !== null && (isCurrent || replaced?.id === id)) {
      if (replaced && replaced.id !== id) workspace.checkpoint(tab, "The new result", [], [key]);
      workspace.keep(updated(run.result, isCurrent ? state : ended(state)));
    }
    this.session.changed();
  }
}

/** @type {(state: JobState) => JobState} */
const ended = (state) => ({ ...state, status: state.is_extra ? "finished" : "stopped" });

/** @type {(result: Result, state: JobState) => Result} */
const updated = (result, { data, settings, status, revision, seconds }) => ({
  ...result,
  data,
  status,
  revision,
  seconds,
  settings: { ...result.settings, ...settings },
});
