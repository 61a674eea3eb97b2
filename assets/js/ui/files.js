// The ways in for a visitor's files: a button, a drop and a paste. A file from a folder is named by its path.
import { holds, nodesIn } from "../state/results.js";
import { h } from "./dom.js";
import { action } from "./parts.js";

/** @import { Session } from "../state/session.js" */

const NO_PICTURE = /\/|\.(zip|json|xml|txt|csv|ya?ml)$/i;

/** @type {(file: File, path: string) => File[]} Hidden files are left out. */
const atPath = (file, path) => (/(^|\/)\./.test(path) ? [] : [new File([file], path)]);

/**
 * It takes any file, so that the server's own readers give every message.
 * @param {string} label
 * @param {(files: File[]) => void} use
 */
export function filePicker(label, use, { many = false, folder = false, primary = false } = {}) {
  const input = h("input", { type: "file", multiple: many, webkitdirectory: folder });
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])].flatMap((file) => (folder ? atPath(file, file.webkitRelativePath) : file));
    input.value = "";
    if (files.length) use(files);
  });
  return action(label, () => input.click(), primary);
}

/** @param {Session} session */
export function acceptDropsAndPastes(session) {
  const { classList, dataset } = document.body;
  const destination = () => {
    const { workspace } = session;
    const uploads = nodesIn(workspace.info(workspace.tab).panel).filter((node) => node.kind === "UploadNode");
    const takers = uploads.filter(({ drops }) => drops);
    const inView = takers.find(({ when }) => holds(when, workspace.settings(workspace.tab)));
    return { tab: workspace.tab, node: inView ?? takers.at(0), takesAll: inView?.drops === "all" };
  };
  /** @type {(files: File[], to: ReturnType<typeof destination>) => unknown} */
  const use = (files, { tab, node, takesAll }) => {
    if (!files.length) return session.notify({ tab, kind: "error", text: "That folder has no files in it." });
    const isSet = takesAll || files.length > 1 || NO_PICTURE.test(files[0].name);
    return node && isSet ? session.transfers.upload(tab, node, files) : session.addPicture(files[0]);
  };
  document.addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData?.files.length) use([...clipboardData.files], destination());
  });
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    dataset.drop = destination().takesAll ? "Drop a zip, a folder or files" : "Drop your photo";
    classList.add("lab-dropping");
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || classList.remove("lab-dropping"));
  document.addEventListener("drop", async (event) => {
    classList.remove("lab-dropping");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    const [to, items] = [destination(), [...event.dataTransfer.items].filter(({ kind }) => kind === "file")];
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesUnder(entry) : (item.getAsFile() ?? []);
    });
    use((await Promise.all(found)).flat(), to);
  });
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<File[]>}
 */
async function filesUnder(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise((done, fail) => /** @type {FileSystemFileEntry} */ (entry).file(done, fail));
    return atPath(file, entry.fullPath.slice(1));
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const entries = [];
  /** @type {() => Promise<FileSystemEntry[]>} A reader gives a hundred at a time. */
  const more = () => new Promise((done, fail) => reader.readEntries(done, fail));
  for (let some = await more(); some.length; some = await more()) entries.push(...some);
  return (await Promise.all(entries.map(filesUnder))).flat();
}
