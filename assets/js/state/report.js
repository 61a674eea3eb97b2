// What goes into a report. Only what is listed here does, so no token or run can reach its readers.
import { asShown, holds, pick } from "./results.js";

/** @import { ControlInfo, PictureInfo } from "../protocol.js" */
/** @import { ShownResult, Values } from "../types.js" */
/** @import { Session } from "./session.js" */

/**
 * @typedef {Pick<ControlInfo, "name" | "label" | "widget" | "range" | "options"> & { isLive: boolean }} ReportControl
 * @typedef {{ name: string, title: string, controls: ReportControl[], settings: Values,
 *   results: Record<string, ShownResult> }} ReportTab
 * @typedef {{ picture: Omit<PictureInfo, "token">, tabs: ReportTab[] }} ReportPart
 * @typedef {{ version: number, date: string, parts: ReportPart[] }} Report
 */

/**
 * The tabs that were opened on each of these pictures, brought up to date as far as the server can.
 * @param {Session} session
 * @param {string[]} tokens
 * @returns {Promise<{ report: Report, leftOut: string[] }>} Also the titles of tabs that have nothing to show.
 */
export async function gather(session, tokens) {
  const { workspace } = session;
  /** @type {ReportPart[]} */
  const parts = [];
  const leftOut = [];
  for (const token of tokens) {
    const picture = session.pictures.get(token) ?? (await session.server.call({ kind: "Describe", token }));
    session.pictures.set(token, picture);
    const tabs = [];
    for (const { name, title } of workspace.manifest.tabs) {
      if (!workspace.visited[token]?.includes(name)) continue;
      await session.queries.settle(name, token, true);
      const tab = reportTab(session, name, token);
      if (tab) tabs.push(tab);
      else leftOut.push(title);
    }
    const { name, width, height, src } = picture;
    if (tabs.length) parts.push({ picture: { name, width, height, src }, tabs });
  }
  return { report: { version: 2, date: new Date().toISOString().slice(0, 10), parts }, leftOut };
}

/**
 * @param {Session} session
 * @param {string} name
 * @param {string} token
 * @returns {ReportTab | null}
 */
function reportTab(session, name, token) {
  const { workspace } = session;
  const info = workspace.info(name);
  const outputs = workspace.outputs(name, token).filter(({ reported }) => reported);
  const results = outputs
    .flatMap((output) => workspace.result(name, output.name, token) ?? [])
    .filter(({ data }) => data);
  if (!results.length) return null;
  const listed = info.controls.filter((control) => !control.token && !control.private);
  // Where a result is behind the controls, the report has the settings that made it. The first output prevails.
  const settings = results.reduceRight(
    (sofar, result) => asShown(info, result, sofar),
    workspace.settings(name, token),
  );
  /** @param {ControlInfo} control */
  const isLive = ({ outdates, widget }) =>
    widget !== "views" && !outdates.some((each) => outputs.some((output) => output.name === each));
  return {
    name,
    title: info.title,
    controls: listed
      .filter(({ when }) => holds(when, settings))
      .map((control) => ({ ...described(control), isLive: isLive(control) })),
    settings: pick(listed, settings),
    results: Object.fromEntries(
      results.map(({ output, data, settings, status, seconds }) => [
        output,
        {
          data,
          settings: pick(listed, settings),
          status: status === "finished" ? status : "stopped",
          seconds,
          outdated: false,
        },
      ]),
    ),
  };
}

/** @param {ControlInfo} control */
const described = ({ name, label, widget, range, options }) => ({ name, label, widget, range, options });
