// All that the page knows of Gradio. components/page/bridge.py is the other half, and css/gradio.css hides its frame.
// Beyond gr.HTML's documented `props`, `trigger`, `watch` and `server`, it relies on two routes and two classes.

/** @import { Envelope, Lane, Reply } from "./protocol.js" */
/** @import { Transport } from "./types.js" */

const UPLOAD_ROUTE = "gradio_api/upload"; // gr.HTML's own `upload` takes one file, and tells no progress
const FILES_AT_ONCE = 250; // that route takes at most 1,000, and holds each one open
const LOGIN_CHECK_ROUTE = "gradio_api/login_check";
const DARK_CLASS = "dark"; // on the body
const API_DOCS_CLASS = "show-api"; // of the footer's button, since "?view=api" does not load the docs

/**
 * @typedef {{ lane: Lane, envelope: Envelope, onReply(reply: Reply): void, resolve(reply: Reply): void,
 *   reject(error: Error): void }} Pending
 * @typedef {{ lane: Lane, send(message: string): void, pending: Pending | null }} Channel
 */

/** @type {Map<string, Channel>} */
const channels = new Map();
/** @type {Pending[]} */
let waiting = [];

/**
 * @param {string} name
 * @param {Lane} lane
 * @param {{ value: string }} props
 * @param {(event: string, data: object) => void} trigger
 * @param {(prop: string, callback: () => void) => void} watch
 */
export function addChannel(name, lane, props, trigger, watch) {
  /** @type {Channel} */
  const channel = { lane, send: (message) => trigger("submit", { message }), pending: null };
  watch("value", () => {
    const { pending } = channel;
    /** @type {Reply | null} */
    const reply = props.value ? JSON.parse(props.value) : null;
    if (!pending || reply?.id !== pending.envelope.id) return;
    if (!reply.last) return pending.onReply(reply);
    channel.pending = null;
    pending.resolve(reply);
    dispatch();
  });
  channels.set(name, channel);
  dispatch();
}

/** @param {string} name */
export function failChannel(name) {
  const channel = channels.get(name);
  if (!channel) return;
  channel.pending?.reject(new Error("Gradio reported a failure."));
  channel.pending = null;
  dispatch();
}

function dispatch() {
  for (const channel of channels.values()) {
    const next = channel.pending ? undefined : waiting.find(({ lane }) => lane === channel.lane);
    if (!next) continue;
    waiting = waiting.filter((each) => each !== next);
    channel.pending = next;
    channel.send(JSON.stringify(next.envelope));
  }
}

/**
 * @param {{ call(message: string): Promise<string | undefined> }} server
 * @returns {Transport}
 */
export function transport(server) {
  return {
    queue: (lane, envelope, onReply) =>
      new Promise((resolve, reject) => {
        waiting.push({ lane, envelope, onReply, resolve, reject });
        dispatch();
      }),
    async call(envelope) {
      const reply = await server.call(JSON.stringify(envelope));
      if (typeof reply !== "string") throw new Error("Gradio gave no reply.");
      return JSON.parse(reply);
    },
    upload,
    async probe() {
      const response = await fetch(LOGIN_CHECK_ROUTE, { signal: AbortSignal.timeout(15_000) }).catch(() => null);
      if (response?.status === 401) return "login";
      return response?.ok ? "up" : "down";
    },
    abandon() {
      for (const pending of waiting.splice(0)) pending.reject(new Error("Abandoned."));
      for (const name of channels.keys()) failChannel(name);
    },
  };
}

/** @type {Transport["upload"]} */
async function upload(files, onProgress, signal) {
  /** @param {File[]} some */
  const bytes = (some) => some.reduce((sum, { size }) => sum + size + 1, 0);
  const uploaded = [];
  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    const some = files.slice(start, start + FILES_AT_ONCE);
    const [before, own, total] = [files.slice(0, start), some, files].map(bytes);
    signal.throwIfAborted();
    uploaded.push(...(await post(some, (share) => onProgress((before + share * own) / total), signal)));
  }
  return uploaded;
}

/** @type {Transport["upload"]} */
function post(files, onProgress, signal) {
  const form = new FormData();
  // Gradio gives equal files one path, whoever sent them. A random name makes the path this request's own.
  for (const file of files) form.append("files", file, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () => {
      if (request.status !== 200) return reject(new Error(`The upload ended with ${request.status}.`));
      const paths = JSON.parse(request.responseText);
      resolve(files.map(({ name }, index) => ({ path: paths[index], name })));
    };
    signal.addEventListener("abort", () => request.abort());
    request.open("POST", UPLOAD_ROUTE);
    request.send(form);
  });
}

export function showApiDocs() {
  /** @type {HTMLElement | null} */ (document.querySelector(`footer .${API_DOCS_CLASS}`))?.click();
}

export function isDark() {
  return document.body.classList.contains(DARK_CLASS);
}

/** @param {boolean} dark */
export function setDark(dark) {
  document.body.classList.toggle(DARK_CLASS, dark);
}
