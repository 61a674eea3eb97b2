// A small manifest, and a server that answers when a test tells it to.
import { Session } from "../../assets/js/state/session.js";
import { Workspace } from "../../assets/js/state/workspace.js";

const control = (name, initial, outdates, more = {}) => ({
  ...{ name, label: name, default: initial, outdates, widget: "slider", when: {}, options: [], presets: {} },
  ...{ separates: false, per_picture: false, token: null, mirror: null, ...more },
});
const output = (name, more = {}) => ({
  name,
  is_job: false,
  lane: "light",
  when: {},
  per_picture: true,
  uses: [],
  reported: true,
  ...more,
});

export const MANIFEST = {
  examples: [{ token: "horses" }, { token: "dog" }],
  paintings: ["night", "harvest"],
  link_version: 2,
  picture_bytes: 100,
  upload_bytes: 100,
  tabs: [
    {
      name: "detect",
      title: "Detect",
      controls: [
        control("model", "detr", ["boxes"]),
        control("prompts", "cat", ["boxes"], { when: { model: ["owlvit"] } }),
        control("score", 0.5, []),
        control("drawn", [], ["boxes"], { per_picture: true }),
        control("name", "", [], { widget: "text" }),
        control("added", [], ["boxes"], { token: "files" }),
      ],
      outputs: [output("boxes")],
      commands: [],
      panel: [],
      downloads: [{ name: "csv", output: "boxes" }],
    },
    {
      name: "style",
      title: "Style",
      controls: [
        control("painting", "night", ["painted"], { separates: true, token: "picture" }),
        control("weight", 5, ["painted"]),
      ],
      outputs: [output("painted", { is_job: true, lane: "job" })],
      commands: [{ name: "run", output: "painted", continues: [], interrupts: true }],
      panel: [],
      downloads: [{ name: "png", output: "painted" }],
    },
    {
      name: "set",
      title: "Set",
      controls: [
        control("model", "detr", ["searched", "scored"], { separates: true }),
        control("file", "", ["searched", "scored"], { separates: true, when: { model: ["own"] } }),
      ],
      outputs: [
        output("searched", { is_job: true, lane: "job", per_picture: false }),
        output("scored", { uses: ["searched"], asked: "meanwhile", per_picture: false }),
        output("stills", { uses: ["searched"], asked: "in report", per_picture: false }),
      ],
      commands: [{ name: "search", output: "searched", continues: [], interrupts: true, automatic: true }],
      panel: [],
      downloads: [],
    },
  ],
};

export const turn = () => new Promise((resolve) => setImmediate(resolve));

/** Each answer says which picture and settings it was made from. */
export class FakeServer {
  pending = [];
  runs = new Map();
  stopped = new Set();
  gone = new Set();
  instance = 0;
  state = "up";

  queue(_, envelope, onReply) {
    if (this.state !== "up") return Promise.reject(new Error("Down"));
    return new Promise((resolve, reject) => this.pending.push({ ...envelope, onReply, resolve, reject, revision: 0 }));
  }

  async call({ request }) {
    if (this.state !== "up") throw new Error("Down");
    if (request.kind === "Stop") this.stopped.add(request.run);
    const isGone = (token) => this.gone.has(token) || (token.length === 32 && !this.runs.has(token));
    const values = {
      GetStatus: () => ({ instance: this.instance }),
      Describe: () => ({ token: request.token, name: `${request.token}.jpg` }),
      CheckTokens: () => request.tokens.filter(isGone),
      Recall: () => ({ ...this.runs.get(request.run), status: "stopped" }),
    };
    return { value: values[request.kind]?.() };
  }

  upload = async (files) => files.map(({ name }) => ({ name, path: name }));
  probe = async () => this.state;

  abandon() {
    for (const { reject } of this.pending.splice(0)) reject(new Error("Abandoned"));
  }

  restart() {
    this.instance++;
    this.runs.clear();
    this.abandon();
  }

  /** One step of one request. */
  async answer(index = 0) {
    const entry = this.pending[index];
    const { kind, picture, settings, uses, files } = entry.request;
    let value = { picture, settings };
    if (kind === "Run") {
      const isLast = ++entry.revision === 3 || this.stopped.has(entry.id);
      const status = isLast ? "finished" : "running";
      value = { status, revision: entry.revision, settings: {}, data: { picture, settings, revision: entry.revision } };
      this.runs.set(entry.id, value);
      if (!isLast) return entry.onReply({ value });
    }
    if (kind === "Export") value = { url: { picture, settings, uses } };
    if (kind === "Receive")
      value = { set: { name: "" }, append: { added: { token: files[0].name, name: settings.name } } };
    this.pending.splice(index, 1);
    entry.resolve({ value });
    await turn();
  }

  async drain() {
    for (await turn(); this.pending.length; await turn()) await this.answer();
  }
}

export async function open(server = new FakeServer(), workspace = new Workspace(MANIFEST)) {
  const saved = [];
  const session = new Session(workspace, server, (url) => saved.push(url));
  await session.server.poll();
  await session.open("");
  await server.drain();
  return { session, server, saved };
}
