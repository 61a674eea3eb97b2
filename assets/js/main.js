// Starts the page. components/page/bridge.py calls `start` once Gradio has loaded.
import { transport } from "./gradio.js";
import { restore, save } from "./state/saving.js";
import { Session } from "./state/session.js";
import { debounce, download } from "./ui/dom.js";
import { Page } from "./ui/page.js";

/** @import { Manifest } from "./protocol.js" */

const WORK_KEY = "visionlab-work";
const POLL_SECONDS = { waiting: 1, idle: 5 };

/** @type {Session | null} For tests and the browser's console. */
export let session = null;

/**
 * @param {string} manifestText
 * @param {Parameters<typeof transport>[0]} server
 */
export async function start(manifestText, server) {
  /** @type {Manifest} */
  const manifest = JSON.parse(manifestText);
  const storage = tabStorage();
  const opened = new Session(restore(manifest, storage?.getItem(WORK_KEY) ?? null), transport(server), download);
  const page = new Page(opened, storage);
  const store = () => storage?.setItem(WORK_KEY, save(opened.workspace));
  const storeSoon = debounce(store, 200);
  session = opened;
  opened.onChange = () => {
    page.update();
    storeSoon();
  };
  addEventListener("pagehide", store);
  addEventListener("beforeunload", (event) => opened.transfers.hasUnsavedWork && event.preventDefault());
  document.body.prepend(page.element);
  keepPolling(opened);
  await opened.open(takeLink());
  await opened.queries.settle(opened.workspace.tab, opened.workspace.picture);
  for (const { name } of manifest.tabs) await page.load(name); // now, so that they open even if the server goes
}

/** A browser may deny storage, as in a sandboxed frame. */
function tabStorage() {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

/** A link leaves the address once it is followed, or a reload would undo all that came after it. */
function takeLink() {
  const address = new URL(location.href);
  const link = address.searchParams.has("tab") || address.searchParams.has("picture") ? address.search : "";
  for (const name of ["v", "tab", "picture", "settings", "without"]) address.searchParams.delete(name);
  history.replaceState(null, "", address);
  return link;
}

/** @param {Session} opened */
async function keepPolling(opened) {
  const { server, queries, jobs, workspace } = opened;
  let lastInput = 0;
  addEventListener("input", () => {
    lastInput = performance.now();
  });
  for (let waited = Infinity; ; waited++) {
    const isWaiting =
      server.reachability !== "up" || server.status?.warming || queries.asking.size || jobs.running.size;
    const isDragging = performance.now() - lastInput < 1000 && lastInput > 0;
    if (!document.hidden && !isDragging && waited >= POLL_SECONDS[isWaiting ? "waiting" : "idle"]) {
      waited = 0;
      await server.poll();
      if (server.status && server.status.build !== workspace.manifest.build) location.reload(); // a new release
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
