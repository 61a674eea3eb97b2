// A visitor's work: the open tab and picture, every setting, and the results. It knows neither the DOM nor the server.
import { differs, holds, isLesson, keyOf, named, newId, same } from "./results.js";

/** @import { Handle, Manifest, OutputInfo, Upload } from "../protocol.js" */
/** @import { Result, Values } from "../types.js" */

/** @typedef {{ what: string, picture: string, settings: Values, results: Map<string, Result | undefined> }} Undo */

const MOST_UNDOS = 100;

export class Workspace {
  /** @param {Manifest} manifest */
  constructor(manifest) {
    this.manifest = manifest;
    this.owner = newId();
    this.tab = manifest.tabs[0].name;
    this.picture = manifest.examples[0].token;
    /** @type {Upload[]} The visitor's own pictures. */
    this.uploads = [];
    /** @type {Record<string, Values>} What differs from the defaults, by `place`. */
    this.changed = {};
    /** @type {Record<string, string[]>} The tabs that have been opened on each picture. */
    this.visited = {};
    /** @type {Map<string, Result>} */
    this.results = new Map();
    /** @type {Record<string, Undo[]>} */
    this.undos = {};
    /** @type {import("./tour.js").Progress | null} */
    this.tour = null;
  }

  /** @param {string} tab */
  info(tab) {
    return named(this.manifest.tabs, tab);
  }

  /**
   * @param {string} tab
   * @returns {Values}
   */
  defaults(tab) {
    return Object.fromEntries(this.info(tab).controls.map((control) => [control.name, control.default]));
  }

  /**
   * @param {string} tab
   * @returns {Values}
   */
  settings(tab, picture = this.picture) {
    const entries = this.info(tab).controls.map(({ name, mirror, default: initial, per_picture }) => {
      if (mirror) return [name, this.#mirrored(mirror, picture)];
      const changed = this.changed[place(tab, per_picture, picture)] ?? {};
      return [name, name in changed ? changed[name] : initial];
    });
    return Object.fromEntries(entries);
  }

  /**
   * Another tab's setting, or its job's run once that has ended with something to work from.
   * @param {[string, string]} mirror
   * @param {string} picture
   */
  #mirrored([tab, name], picture) {
    if (this.info(tab).controls.some((control) => control.name === name)) return this.settings(tab, picture)[name];
    const result = this.result(tab, name, picture);
    return result && result.status !== "running" && !result.expired
      ? { run: result.id, ...result.settings.mirrored }
      : null;
  }

  /**
   * Whether these changes would replace something that the visitor brought or drew.
   * @param {string} tab
   * @param {Values} changes
   */
  wouldLose(tab, changes) {
    const now = this.settings(tab);
    return Object.keys(changes).some((name) => {
      const { widget, options, default: initial } = named(this.info(tab).controls, name);
      return (
        (widget === "none" || Array.isArray(initial)) &&
        !options.length &&
        now[name]?.length &&
        !same(now[name], initial) &&
        !same(now[name], changes[name])
      );
    });
  }

  /**
   * @param {string} tab
   * @param {Values} changes An undeclared name throws.
   */
  edit(tab, changes, picture = this.picture) {
    const controls = Object.keys(changes).map((name) => named(this.info(tab).controls, name));
    for (const { name, default: initial, per_picture } of controls) {
      const key = place(tab, per_picture, picture);
      this.changed[key] = { ...this.changed[key], [name]: changes[name] };
      if (same(changes[name], initial)) delete this.changed[key][name];
    }
  }

  // Results

  /**
   * The outputs that the tab's present view shows.
   * @param {string} tab
   */
  outputs(tab, picture = this.picture) {
    const settings = this.settings(tab, picture);
    return this.info(tab).outputs.filter(({ when }) => holds(when, settings));
  }

  /** Whether the open view is of the shared picture. */
  get showsPicture() {
    return this.outputs(this.tab).some((output) => output.per_picture && !isLesson(output));
  }

  /**
   * @param {string} tab
   * @param {string} output
   */
  result(tab, output, picture = this.picture) {
    return this.results.get(this.keyOf({ tab, output, picture, settings: this.settings(tab, picture) }));
  }

  /** @param {Pick<Result, "tab" | "output" | "picture" | "settings">} result */
  keyOf({ tab, output, picture, settings }) {
    return keyOf(this.info(tab), named(this.info(tab).outputs, output), picture, settings);
  }

  /** @param {Result} result It goes to its own picture and settings, whichever are on screen. */
  keep(result) {
    this.results.set(this.keyOf(result), result);
  }

  /**
   * Handles for those of these jobs' results that the server can still work from.
   * @param {string} tab
   * @param {string[]} jobs
   * @returns {Record<string, Handle>}
   */
  handles(tab, jobs, picture = this.picture) {
    const results = jobs.flatMap((job) => this.result(tab, job, picture) ?? []).filter(({ expired }) => !expired);
    return Object.fromEntries(results.map(({ output, id, revision }) => [output, { run: id, revision }]));
  }

  /** @param {Pick<Result, "tab" | "output" | "settings" | "uses">} result */
  isOutdated(result, picture = this.picture) {
    const { uses } = named(this.info(result.tab).outputs, result.output);
    const isSettled = uses.every((job) => this.result(result.tab, job, picture)?.status !== "running");
    if (isSettled && !same(result.uses, this.handles(result.tab, uses, picture))) return true;
    return differs(this.info(result.tab), result, this.settings(result.tab, picture));
  }

  // Undo

  /**
   * Remember these settings and the results under these keys, before they change.
   * @param {string} tab
   * @param {string} what
   * @param {string[]} names
   * @param {string[]} keys
   */
  checkpoint(tab, what, names, keys = [], picture = this.picture) {
    const now = this.settings(tab, picture);
    const settings = Object.fromEntries(names.map((name) => [name, now[name]]));
    const results = new Map(keys.map((key) => [key, this.results.get(key)]));
    this.undos[tab] = [...(this.undos[tab] ?? []), { what, picture, settings, results }].slice(-MOST_UNDOS);
  }

  /** @param {string} tab */
  undo(tab) {
    const last = this.undos[tab]?.pop();
    if (!last) return;
    this.edit(tab, last.settings, last.picture);
    for (const [key, result] of last.results) {
      if (result) this.results.set(key, result);
      else this.results.delete(key);
    }
  }

  /**
   * Back to the defaults, without the jobs' results that those would show. Returns whether anything changed.
   * Where several views have jobs of their own, only the one on screen is reset.
   * @param {string} tab
   */
  reset(tab) {
    const [{ controls, outputs }, now] = [this.info(tab), this.settings(tab)];
    const areApart = new Set(outputs.filter(({ is_job }) => is_job).map(({ when }) => when.view?.join())).size > 1;
    /** @param {Pick<OutputInfo, "name" | "when">} part */
    const isReset = ({ name, when }) => !areApart || (name !== "view" && (when.view?.includes(now.view) ?? true));
    const edited = controls.filter((each) => !each.mirror && isReset(each) && !same(now[each.name], each.default));
    const defaults = Object.fromEntries(edited.map(({ name, default: initial }) => [name, initial]));
    /** @param {OutputInfo} output */
    const keys = (output) =>
      [now, { ...now, ...defaults }].map((each) => keyOf(this.info(tab), output, this.picture, each));
    const jobs = outputs
      .filter((each) => each.is_job && isReset(each))
      .flatMap(keys)
      .filter((key) => this.results.has(key));
    if (!edited.length && !jobs.length) return false;
    this.checkpoint(tab, "Reset", Object.keys(defaults), jobs);
    this.edit(tab, defaults);
    for (const key of jobs) this.results.delete(key);
    return true;
  }

  // What the server keeps

  /** Every token and run that the work relies on. */
  tokens() {
    const inSettings = [...this.#tokenSettings()].flatMap(({ value }) =>
      Array.isArray(value) ? value.map(({ token }) => token) : value,
    );
    const runs = this.jobResults().filter(({ expired }) => !expired);
    return [...new Set([...this.uploads.map(({ token }) => token), ...inSettings, ...runs.map(({ id }) => id)])];
  }

  jobResults() {
    return [...this.results.values()].filter(({ tab, output }) => named(this.info(tab).outputs, output).is_job);
  }

  /**
   * Take tokens that the server has lost out of the settings. A result that is on hand stays, marked.
   * @param {string[]} gone
   * @returns {string[]} What they stood for.
   */
  forget(gone) {
    const lost = [];
    for (const { changed, control, value } of this.#tokenSettings()) {
      /** @type {Upload[]} */
      const uploads = Array.isArray(value) ? value : [{ token: value, name: "" }];
      const missing = uploads.filter(({ token }) => gone.includes(token));
      lost.push(...missing.map(({ name }) => control.label.toLowerCase() + (name && ` “${name}”`)));
      if (missing.length === uploads.length) delete changed[control.name];
      else if (missing.length) changed[control.name] = uploads.filter((each) => !missing.includes(each));
    }
    for (const result of this.jobResults().filter(({ id, expired }) => gone.includes(id) && !expired)) {
      lost.push(`${this.info(result.tab).title} result`);
      if (result.data) this.keep({ ...result, expired: true });
      else this.results.delete(this.keyOf(result));
    }
    return [...new Set(lost)];
  }

  *#tokenSettings() {
    for (const [key, changed] of Object.entries(this.changed)) {
      for (const control of this.info(key.split(" ")[0]).controls) {
        if (control.token && control.name in changed) yield { changed, control, value: changed[control.name] };
      }
    }
  }
}

/** @type {(tab: string, perPicture: boolean, picture: string) => string} */
const place = (tab, perPicture, picture) => (perPicture ? `${tab} ${picture}` : tab);
