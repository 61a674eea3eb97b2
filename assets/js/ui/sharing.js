// Handing work to someone: a link to these settings, or a report in one file. And clearing it away.
import { linkTo } from "../state/links.js";
import { gather } from "../state/report.js";
import { Fault } from "../state/server.js";
import { download, h } from "./dom.js";
import { action, copy, dialog, toast } from "./parts.js";

/** @import { Session } from "../state/session.js" */
/** @import { Child } from "../types.js" */

const LIST = new Intl.ListFormat("en-GB");

/**
 * @param {string} title
 * @param {Child} body
 * @param {Record<string, () => unknown>} answers The first is the primary one.
 */
function ask(title, body, answers) {
  const buttons = Object.entries(answers).map(([label, run], index) => {
    const choose = () => {
      opened.close();
      run();
    };
    return action(label, choose, index === 0);
  });
  const opened = dialog(h("h2", {}, title), body, h("div", { class: "lab-buttons" }, buttons));
}

/** @param {Session} session */
export function copyLink({ workspace }) {
  /** @param {boolean} withPictures */
  const copyWith = (withPictures) => {
    const { query, leftOut } = linkTo(workspace, withPictures);
    const caveat = leftOut.length ? ` It leaves out your ${LIST.format(leftOut)}.` : "";
    copy(
      (workspace.manifest.address ?? location.origin + location.pathname) + query,
      `Copied a link to this tab and its settings.${caveat}`,
    );
  };
  const { pictures } = linkTo(workspace, false);
  if (!pictures.length) return copyWith(false);
  const warning = h("p", {}, "Anyone with that link can see it, until it expires or the server restarts.");
  ask(`Include your ${LIST.format(pictures)}?`, warning, {
    "Settings only": () => copyWith(false),
    "Include my picture": () => copyWith(true),
  });
}

/**
 * @param {Session} session
 * @param {string[]} tokens The pictures that go in.
 */
export async function saveReport(session, tokens = [session.workspace.picture]) {
  const { transfers } = session;
  const activity = { tab: null, text: "Preparing the report", done: 0 };
  if ([...transfers.active].some(({ text }) => text === activity.text)) return; // a double click
  try {
    if ([...transfers.active].some(({ tab }) => tab === null))
      throw new Fault("A picture is still loading; try again when it shows.");
    transfers.active.add(activity);
    session.dismiss(({ tab, action: offered }) => tab === null && Boolean(offered));
    const { report, leftOut } = await gather(session, tokens);
    if (!report.parts.length) throw new Fault("No tab has a result for this picture yet.");
    download(URL.createObjectURL(await bundled(report)), "vision-lab-report.html");
    const titles = new Set(report.parts.flatMap(({ tabs }) => tabs.map(({ title }) => title)));
    const missing = leftOut.length ? ` Left out, for having no result: ${LIST.format(new Set(leftOut))}.` : "";
    announce(session, `Saved a report of ${LIST.format(titles)}.${missing}`, tokens);
  } catch (error) {
    session.fail(null, error, "No report was saved.");
  }
  transfers.active.delete(activity);
  session.changed();
}

/** @param {import("../state/report.js").Report} report */
async function bundled(report) {
  try {
    return await (await import("../report/bundle.js")).bundle(report);
  } catch {
    throw new Fault("The scripts that it needs could not be fetched from the server.");
  }
}

/**
 * Other pictures go in only if the visitor picks them.
 * @param {Session} session
 * @param {string} text
 * @param {string[]} included
 */
function announce(session, text, included) {
  const { visited, uploads, manifest } = session.workspace;
  const examples = manifest.examples.map(({ token }) => ({ token, name: `${token}.jpg` }));
  const names = new Map([...uploads, ...examples].map(({ token, name }) => [token, name]));
  const used = Object.keys(visited).filter((token) => names.has(token));
  if (used.every((token) => included.includes(token))) return toast(text);
  const pickOthers = () => {
    const boxes = used.map((token) =>
      h("input", { type: "checkbox", value: token, checked: included.includes(token) }),
    );
    const rows = boxes.map((box) => h("label", { class: "lab-switch" }, box, names.get(box.value)));
    const chosen = () => boxes.filter(({ checked }) => checked).map(({ value }) => value);
    ask("Which pictures go in?", rows, { "Save this report": () => saveReport(session, chosen()) });
  };
  session.notify({ tab: null, kind: "note", text, action: { label: "Add other pictures", run: pickOthers } });
}

/** @param {Session} session */
export function clearWork(session) {
  const warning =
    "Your pictures, uploads, results and settings are removed from this page and from the server, for good.";
  ask("Clear your work?", h("p", {}, warning), { "Keep it": () => {}, "Clear it all": () => session.clear() });
}
