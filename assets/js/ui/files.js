// The ways in for a visitor's files: a button, a drop and a paste. A file from a folder is named by its path.
import { takerInView } from "../state/takers.js";
import { h } from "./dom.js";
import { action } from "./parts.js";

/** @import { Session } from "../state/session.js" */

const NO_PICTURE = /\/|\.(zip|json|xml|txt|csv|ya?ml)$/i;
const ADDRESS = /^\s*(https?:\/\/|www\.)\S+\s*$/i;
const VIDEO_ADVICE = "That is a video, and this works on still pictures: pause it, take a screenshot, and paste that.";
const ADDRESS_ADVICE =
  "That is an address, and this page fetches nothing from the web: copy the picture itself, or save it and drop the file.";

/** @param {File} file */
const isVideo = ({ type, name }) => type.startsWith("video/") || /\.(mp4|m4v|mov|webm|mkv|avi)$/i.test(name);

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

/**
 * Files that came without a button of their own. A view of a data set takes them all, even one photo.
 * @param {Session} session
 * @param {File[]} files
 */
export function bring(session, files, tab = session.workspace.tab) {
  const ofSet = takerInView(session.workspace, tab, "photo");
  if (!files.length) session.notify({ tab, kind: "error", text: "That folder has no files in it." });
  else if (ofSet && !isVideo(files[0])) session.transfers.upload(tab, ofSet, files);
  else bringPhoto(session, files);
}

/**
 * What turns out to be no photo goes to where it can be used.
 * @param {Session} session
 * @param {File[]} files
 */
export function bringPhoto(session, files) {
  if (files.every(isVideo)) advise(session, VIDEO_ADVICE);
  else if (files.length > 1 || NO_PICTURE.test(files[0].name)) session.transfers.deliver(files);
  else session.addPicture(files[0]);
}

/** @type {(session: Session, text: string) => void} */
const advise = (session, text) => session.notify({ tab: session.workspace.tab, kind: "note", text });

/** @param {Session} session */
export function acceptDropsAndPastes(session) {
  const { classList, dataset } = document.body;
  /** @param {Event} event Text is welcome in a field. */
  const isInField = ({ target }) => target instanceof Element && target.matches("textarea, [type=text]");
  document.addEventListener("paste", (event) => {
    const { clipboardData } = event;
    if (clipboardData?.files.length) bring(session, [...clipboardData.files]);
    else if (!isInField(event) && ADDRESS.test(clipboardData?.getData("text") ?? "")) advise(session, ADDRESS_ADVICE);
  });
  document.addEventListener("dragover", (event) => {
    const types = event.dataTransfer?.types ?? [];
    if (!types.includes("Files") && (isInField(event) || !types.includes("text/uri-list"))) return;
    event.preventDefault();
    const { workspace } = session;
    dataset.drop = takerInView(workspace, workspace.tab, "photo") ? "Drop a zip, a folder or files" : "Drop your photo";
    classList.add("lab-dropping");
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || classList.remove("lab-dropping"));
  document.addEventListener("drop", async (event) => {
    classList.remove("lab-dropping");
    if (!event.dataTransfer || (isInField(event) && !event.dataTransfer.files.length)) return;
    event.preventDefault();
    if (!event.dataTransfer.files.length) return advise(session, ADDRESS_ADVICE);
    const [{ tab }, items] = [session.workspace, [...event.dataTransfer.items].filter(({ kind }) => kind === "file")];
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesUnder(entry) : (item.getAsFile() ?? []);
    });
    bring(session, (await Promise.all(found)).flat(), tab);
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
