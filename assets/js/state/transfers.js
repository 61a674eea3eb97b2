// Uploads and downloads. An upload belongs to the tab, picture and settings of the moment when its files were chosen.
import { asShown, named, nodesIn, same } from "./results.js";
import { Fault } from "./server.js";
import { takerOf } from "./takers.js";

/** @import { Changes, UploadedFile, UploadNode } from "../protocol.js" */
/** @import { Activity, Values } from "../types.js" */
/** @import { Session } from "./session.js" */

export class Transfers {
  /**
   * @param {Session} session
   * @param {(url: string) => void} save
   */
  constructor(session, save) {
    this.session = session;
    this.save = save;
    /** @type {Set<Activity & { tab: string | null }>} A picture's has no tab. */
    this.active = new Set();
    /** @type {Map<string, unknown>} What each setting that a download saves was at its last, by tab and name. */
    this.downloaded = new Map();
  }

  /** Whether closing the page would lose something that the visitor has made and not downloaded. */
  get hasUnsavedWork() {
    const { workspace } = this.session;
    return workspace.manifest.tabs.some(({ name: tab, downloads }) =>
      downloads.some(({ saves }) => {
        if (!saves) return false;
        const safe = [workspace.defaults(tab)[saves], this.downloaded.get(`${tab} ${saves}`)];
        return !safe.some((value) => same(value, workspace.settings(tab)[saves]));
      }),
    );
  }

  /**
   * Upload a picture. The caller chooses it, or not.
   * @param {File} file
   */
  addPicture(file) {
    const { workspace, server } = this.session;
    return this.#uploading(null, [file], workspace.manifest.picture_bytes, ([uploaded]) =>
      server.queue("model", { kind: "AddPicture", file: uploaded }),
    );
  }

  /**
   * @param {string} tab
   * @param {UploadNode} node
   * @param {File[]} chosen
   */
  async upload(tab, node, chosen) {
    const { workspace } = this.session;
    const use = this.#user(tab, node);
    if (this.#fits(tab, node, chosen)) await this.#uploading(tab, chosen, workspace.manifest.upload_bytes, use);
  }

  /**
   * Files that were dropped on the page, for whichever upload can use them. The visitor is taken there.
   * @param {File[]} chosen
   */
  async deliver(chosen) {
    const { workspace, server } = this.session;
    const from = workspace.tab;
    if (!this.#fits(from, takerOf(workspace, from, "pictures").node, chosen)) return;
    await this.#uploading(null, chosen, workspace.manifest.upload_bytes, async (files, signal) => {
      const kind = await server.queue("light", { kind: "Sort", files });
      const { tab, node } = takerOf(workspace, from, kind);
      if (signal.aborted) return;
      this.session.goTo(tab, Object.fromEntries(Object.entries(node.when).map(([name, [value]]) => [name, value])));
      await this.#user(tab, node)(files, signal);
    });
  }

  /**
   * What hands uploaded files to this node, for the picture and settings of this moment.
   * @param {string} tab
   * @param {UploadNode} node
   * @returns {(files: UploadedFile[], signal: AbortSignal) => Promise<void>}
   */
  #user(tab, { name, command, edits }) {
    const { workspace, server, jobs } = this.session;
    const [picture, settings] = [workspace.picture, workspace.settings(tab)];
    return async (files, signal) => {
      if (command) {
        workspace.edit(tab, edits);
        return void jobs.run(tab, command, files);
      }
      const changes = await server.queue("model", { kind: "Receive", tab, name, picture, settings, files });
      if (!signal.aborted) this.#apply(tab, changes, picture, settings);
    };
  }

  /**
   * @param {string} tab
   * @param {UploadNode} node
   * @param {File[]} chosen
   */
  #fits(tab, { most_pictures }, chosen) {
    const count = picturesAmong(chosen);
    if (!most_pictures || count <= most_pictures) return true;
    const [given, limit] = [count, most_pictures].map((each) => each.toLocaleString("en"));
    const text = `That is ${given} pictures, over the limit of ${limit}. The “visionlab” commands take any number.`;
    this.session.notify({ tab, kind: "error", text });
    return false;
  }

  /**
   * Of the result on screen, under the settings that made it.
   * @param {string} tab
   * @param {string} name
   * @param {{ file: File, settings: Values } | null} [frame] What is on screen, if that is no result.
   * @returns {Promise<Fault | undefined>} Why the server could not make it.
   */
  async download(tab, name, frame) {
    const { workspace, server } = this.session;
    const info = workspace.info(tab);
    const { output, saves } = named(
      [...info.downloads, ...nodesIn(info.panel).filter((node) => node.kind === "DownloadNode")],
      name,
    );
    const result = workspace.result(tab, output);
    const activity = { tab, text: "Preparing the download", done: 0 };
    if ([...this.active].some((each) => each.tab === tab && each.text === activity.text)) return; // a double click
    this.active.add(activity);
    this.session.changed();
    try {
      const source = frame && { picture: (await this.addPicture(frame.file))?.token ?? null, settings: frame.settings };
      const shown = result?.data && {
        picture: result.picture,
        settings: asShown(info, result, workspace.settings(tab)),
        uses: { ...result.uses, [output]: { run: result.id, revision: result.revision } },
      };
      if (!source && !shown) throw new Fault("There is no result here to download yet.");
      this.save((await server.queue("export", { kind: "Export", tab, name, ...(source ?? shown) })).url);
      if (saves) this.downloaded.set(`${tab} ${saves}`, shown?.settings[saves]);
    } catch (error) {
      return this.session.fail(tab, error);
    } finally {
      this.active.delete(activity);
      this.session.changed();
    }
  }

  /**
   * @template Value
   * @param {string | null} tab
   * @param {File[]} files
   * @param {number} limit In bytes.
   * @param {(files: UploadedFile[], signal: AbortSignal) => Promise<Value>} use
   */
  async #uploading(tab, files, limit, use) {
    const [aborter, what] = [new AbortController(), files.length > 1 ? `${files.length} files` : files[0].name];
    const stop = () => {
      aborter.abort();
      this.active.delete(activity);
      this.session.changed();
    };
    const activity = { tab, text: `Uploading ${what}`, done: 0, stop };
    /** @param {number} done */
    const onProgress = (done) => {
      Object.assign(activity, {
        done,
        text: done < 1 ? `Uploading ${what}: ${Math.floor(100 * done)}%` : `Reading ${what}`,
      });
      this.session.changed();
    };
    this.active.add(activity);
    this.session.dismiss((notice) => notice.tab === tab && notice.kind === "error");
    try {
      if (files.reduce((sum, { size }) => sum + size, 0) > limit)
        throw new Fault(`That is over the limit of ${limit / 1e6} MB.`);
      const value = await use(await this.session.server.upload(files, onProgress, aborter.signal), aborter.signal);
      return aborter.signal.aborted ? undefined : value;
    } catch (error) {
      if (!aborter.signal.aborted)
        this.session.fail(tab, error, `${files.length > 1 ? what : `“${what}”`} could not be used.`);
    } finally {
      this.active.delete(activity);
      this.session.changed();
    }
  }

  /**
   * @param {string} tab
   * @param {Changes} changes
   * @param {string} picture
   * @param {Values} before The settings when the files were chosen.
   */
  #apply(tab, { set, append }, picture, before) {
    const { workspace } = this.session;
    const [now, { controls }] = [workspace.settings(tab, picture), workspace.info(tab)];
    // Text that the visitor has typed meanwhile stays.
    const wanted = Object.entries(set).filter(
      ([name]) => named(controls, name).widget !== "text" || same(now[name], before[name]),
    );
    const longer = Object.entries(append).map(([name, entry]) => [
      name,
      [...now[name].filter((/** @type {unknown} */ each) => !same(each, entry)), entry],
    ]);
    const replaces = wanted.some(([name, value]) => {
      const control = named(controls, name);
      return (
        control.outdates.length && !control.separates && !same(now[name], value) && !same(now[name], control.default)
      );
    });
    const changes = Object.fromEntries([...wanted, ...longer]);
    this.session.edit(tab, changes, replaces ? "The upload replaced what was here." : undefined, picture);
  }
}

/**
 * At the least. Namesakes count once, since they may be a photo's masks.
 * @param {File[]} files
 */
const picturesAmong = (files) =>
  new Set(files.flatMap(({ name }) => /([^/]*)\.(jpe?g|png|webp|avif|hei[cf]|tiff?|bmp|gif)$/i.exec(name)?.[1] ?? []))
    .size;
