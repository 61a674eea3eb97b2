// One open page: the workspace, and all that it has under way with the server. It needs no DOM.
import { Jobs } from "./jobs.js";
import { Queries } from "./queries.js";
import { Fault, Server } from "./server.js";
import { Transfers } from "./transfers.js";
import { Workspace } from "./workspace.js";

/** @import { PictureInfo } from "../protocol.js" */
/** @import { Notice, Shown, Transport, Values } from "../types.js" */

export class Session {
  /**
   * @param {Workspace} workspace
   * @param {Transport} transport
   * @param {(url: string) => void} save How a download is saved.
   */
  constructor(workspace, transport, save) {
    this.workspace = workspace;
    this.server = new Server(
      transport,
      () => this.workspace.owner,
      (event) => this.#onServer(event),
    );
    this.queries = new Queries(this);
    this.jobs = new Jobs(this);
    this.transfers = new Transfers(this, save);
    /** @type {Map<string, PictureInfo>} */
    this.pictures = new Map();
    /** @type {Set<string>} Pictures that the page still shows, though the server has lost them. */
    this.expired = new Set();
    /** @type {Notice[]} They stay until they are dismissed. */
    this.notices = [];
    this.isOpen = false;
    this.onChange = () => {};
    /** Called when a photo that the visitor brought has come, unless they have moved on. */
    this.onPhoto = () => {};
  }

  /** @param {string} query A link's, or empty. */
  async open(query) {
    if (this.workspace.tokens().length) await this.#checkTokens();
    if (query) await this.#followLink(query);
    this.isOpen = true;
    this.changed();
    await Promise.all([this.jobs.recall(), this.describeAll()]);
  }

  /** Called after every change: it asks for what the open tab lacks, and has the page drawn. */
  changed() {
    const { tab, picture, visited } = this.workspace;
    if (!this.isOpen) return;
    if (!visited[picture]?.includes(tab)) visited[picture] = [...(visited[picture] ?? []), tab];
    this.jobs.runMissing(tab);
    this.queries.refresh(tab, picture);
    this.onChange();
  }

  /**
   * What a tab's view is given, once the picture has come.
   * @param {string} tab
   * @returns {Shown | null}
   */
  shown(tab, token = this.workspace.picture) {
    const { workspace } = this;
    const picture = this.pictures.get(token);
    const results = workspace.outputs(tab, token).flatMap(({ name }) => {
      const result = workspace.result(tab, name, token);
      if (!result?.data) return [];
      const { data, settings, status, seconds } = result;
      return [[name, { data, settings, status, seconds, outdated: workspace.isOutdated(result, token) }]];
    });
    const [settings, running] = [workspace.settings(tab, token), this.jobs.running.has(tab)];
    return picture ? { picture, settings, results: Object.fromEntries(results), running } : null;
  }

  // What the visitor does

  /** @param {string} tab */
  openTab(tab) {
    if (tab !== this.workspace.tab) this.jobs.stopExtras();
    this.workspace.tab = this.workspace.info(tab).name;
    this.queries.expireVolatile();
    this.retry();
  }

  /** @param {string} token */
  choose(token) {
    this.jobs.stopExtras();
    this.workspace.picture = token;
    this.dismiss((notice) => notice.tab === null && notice.kind === "error");
    this.#describe(token);
  }

  /**
   * It is shown unless the visitor chooses another meanwhile.
   * @param {File} file
   */
  async addPicture(file) {
    const { picture: before, tab } = this.workspace;
    this.jobs.stopExtras();
    const picture = await this.transfers.addPicture(file);
    const isChosen = this.workspace.picture === before;
    if (picture) this.takeIn(picture, isChosen);
    if (picture && isChosen && this.workspace.tab === tab) this.onPhoto();
  }

  /** @param {PictureInfo} picture One that the server has. */
  takeIn(picture, isChosen = true) {
    const [{ workspace }, { token, name }] = [this, picture];
    this.pictures.set(token, picture);
    this.expired.delete(token);
    if (!workspace.manifest.examples.some((each) => each.token === token)) {
      workspace.uploads = [{ token, name }, ...workspace.uploads.filter((each) => each.token !== token)];
    }
    if (isChosen) workspace.picture = token;
    this.retry();
  }

  /**
   * @param {string} tab
   * @param {Values} changes
   * @param {string} [undo] What was done, if Undo is to be offered.
   */
  edit(tab, changes, undo, picture = this.workspace.picture) {
    if (Object.keys(changes).length) this.jobs.stopExtras();
    if (undo) this.workspace.checkpoint(tab, undo, Object.keys(changes), [], picture);
    this.workspace.edit(tab, changes, picture);
    if (undo) this.#offerUndo(tab, undo);
    this.changed();
  }

  /**
   * As `edit`, with an Undo that is not announced.
   * @param {string} tab
   * @param {Values} changes
   */
  revise(tab, changes) {
    this.notices = this.notices.filter((notice) => notice.tab !== tab); // an Undo that they offer would now be this one's
    this.workspace.checkpoint(tab, "A revision", Object.keys(changes));
    this.edit(tab, changes);
  }

  /**
   * @param {string} tab
   * @param {Values} changes
   */
  goTo(tab, changes) {
    const isLoss = this.workspace.wouldLose(tab, changes);
    this.workspace.tab = tab;
    this.edit(tab, changes, isLoss ? "What was here has been replaced." : undefined);
    this.openTab(tab);
  }

  /** @param {string} tab */
  reset(tab) {
    this.jobs.abandon(tab);
    if (this.workspace.reset(tab)) this.#offerUndo(tab, "This tab was reset.");
    this.retry();
  }

  /** @param {string} tab */
  undo(tab) {
    if (this.workspace.undos[tab]?.at(-1)?.results.size) this.jobs.abandon(tab);
    this.workspace.undo(tab);
    this.dismiss((notice) => notice.tab === tab && Boolean(notice.action));
  }

  retry() {
    this.queries.retry();
    this.jobs.tried.clear();
    this.#describe(this.workspace.picture);
    this.changed();
  }

  /** Remove the visitor's work from the server and from the page. Nothing goes if the server cannot be told. */
  async clear() {
    for (const { name } of this.workspace.manifest.tabs) this.jobs.abandon(name);
    for (const { stop } of this.transfers.active) stop?.();
    try {
      await this.server.call({ kind: "ClearWork" });
    } catch (error) {
      return void this.fail(null, error);
    }
    this.workspace = new Workspace(this.workspace.manifest);
    this.pictures.clear();
    this.notices = [];
    this.retry();
  }

  // Notices

  /** @param {Notice} notice */
  notify(notice) {
    this.notices = [...this.notices.filter(({ text, tab }) => text !== notice.text || tab !== notice.tab), notice];
    this.changed();
  }

  /** @param {(notice: Notice) => boolean} isOver */
  dismiss(isOver) {
    this.notices = this.notices.filter((notice) => !isOver(notice));
    this.changed();
  }

  /**
   * Tell the visitor why something that they asked for failed.
   * @param {string | null} tab
   * @param {unknown} error
   */
  fail(tab, error, opening = "") {
    const fault = this.noted(error);
    const cause = fault.unreachable ? "That failed, since the server could not be reached." : fault.message;
    this.notify({ tab, kind: fault.isAwaited ? "note" : "error", text: `${opening} ${cause}`.trim() });
    return fault;
  }

  /**
   * Act on what a fault says of the server's files. Any other error is a bug, and is thrown on.
   * @param {unknown} error
   */
  noted(error) {
    if (!(error instanceof Fault)) throw error;
    if (error.expired) this.#lose([error.expired]);
    return error;
  }

  /**
   * @param {string} tab
   * @param {string} text
   */
  #offerUndo(tab, text) {
    this.notices = this.notices.filter((notice) => notice.tab !== tab);
    this.notify({ tab, text, kind: "note", action: { label: "Undo", run: () => this.undo(tab) } });
  }

  // What the server has

  /** Fetch the open picture, then the visitor's others. */
  async describeAll() {
    for (const token of [this.workspace.picture, ...this.workspace.uploads.map((each) => each.token)]) {
      await this.#describe(token);
    }
  }

  /** @param {string} token */
  async #describe(token) {
    if (this.pictures.has(token) || this.#describing.has(token)) return;
    this.#describing.add(token);
    try {
      this.pictures.set(token, await this.server.call({ kind: "Describe", token }));
    } catch (error) {
      this.noted(error);
    }
    this.#describing.delete(token);
    this.changed();
  }

  /** @type {Set<string>} */
  #describing = new Set();

  async #checkTokens() {
    this.#lose(await this.server.call({ kind: "CheckTokens", tokens: this.workspace.tokens() }).catch(() => []));
  }

  /** @param {string[]} gone */
  #lose(gone) {
    const { workspace } = this;
    const pictures = workspace.uploads.filter(({ token }) => gone.includes(token) && !this.expired.has(token));
    const lost = [...pictures.map(({ name }) => `picture “${name}”`), ...workspace.forget(gone)];
    for (const { token } of pictures) {
      if (this.pictures.has(token)) this.expired.add(token);
      else workspace.uploads = workspace.uploads.filter((each) => each.token !== token);
    }
    if (gone.includes(workspace.picture) && !this.pictures.has(workspace.picture)) {
      this.choose(workspace.manifest.examples[0].token);
    }
    const text = `The server no longer has your ${lost.join(", ")}. Add or make ${lost.length > 1 ? "them" : "it"} again; your settings are kept.`;
    if (lost.length) this.notify({ tab: null, kind: "note", text });
  }

  /** @param {string} query */
  async #followLink(query) {
    const { workspace } = this;
    try {
      const { tab, picture, settings, notices } = await this.server.call({ kind: "OpenLink", query });
      if (picture) {
        const described = await this.server.call({ kind: "Describe", token: picture });
        const known = [...workspace.manifest.examples, ...workspace.uploads].some(({ token }) => token === picture);
        if (!known) workspace.uploads.unshift({ token: picture, name: described.name });
        this.pictures.set(picture, described);
        workspace.picture = picture;
      }
      if (tab) {
        workspace.tab = tab;
        if (workspace.reset(tab)) this.#offerUndo(tab, "The link replaced this tab's settings.");
        workspace.edit(tab, settings);
      }
      for (const text of notices) this.notify({ tab: null, kind: "note", text });
    } catch (error) {
      this.fail(null, error, "The link could not be opened.");
    }
  }

  /** @param {"changed" | "back" | "restarted" | "warm"} event */
  async #onServer(event) {
    if (event === "restarted") await this.#checkTokens();
    if (event === "warm") this.queries.expireVolatile();
    if (event === "changed") return this.changed();
    this.retry();
    await Promise.all([this.jobs.recall(), this.describeAll()]);
  }
}
