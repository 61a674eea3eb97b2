// A report as one HTML file that works offline: the views' own modules, under an import map, with the data.

/** @import { Report } from "../state/report.js" */

const ROOT = new URL("../", import.meta.url);
const RELATIVE_IMPORT = /^((?:import|\}) [^"\n]*from )"(\.[^"]+)"/gm;

/** @param {string} path From the scripts' folder. */
async function fetched(path) {
  const response = await fetch(new URL(path, ROOT));
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.text();
}

/**
 * Adds a module and all that it imports. A module in a data URL has no folder, so they import by bare paths.
 * @param {string} path
 * @param {Record<string, string>} modules
 */
async function collect(path, modules) {
  if (path in modules) return;
  modules[path] = "";
  /** @type {string[]} */
  const imported = [];
  const source = (await fetched(path)).replace(RELATIVE_IMPORT, (_, start, relative) => {
    imported.push(new URL(relative, new URL(path, ROOT)).href.slice(ROOT.href.length));
    return `${start}"${imported.at(-1)}"`;
  });
  modules[path] = `data:text/javascript;charset=utf-8,${encodeURIComponent(source)}`;
  await Promise.all(imported.map((each) => collect(each, modules)));
}

/** @param {unknown} value */
const asScriptText = (value) => JSON.stringify(value).replaceAll("<", "\\u003c");

/** @param {Report} report */
export async function bundle(report) {
  /** @type {Record<string, string>} */
  const imports = {};
  const tabs = new Set(report.parts.flatMap((part) => part.tabs.map(({ name }) => `tabs/${name}/index.js`)));
  const [styles, plotly] = await Promise.all([
    fetched("../css/stage.css"),
    fetched("../plotly/plotly.min.js"),
    ...["report/viewer.js", ...tabs].map((path) => collect(path, imports)),
  ]);
  const page = [
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
    `<title>Vision Lab report</title><link rel="icon" href="data:,"><style>${styles}</style><body class="lab lab-report">`,
    `<script>${plotly.replace(/<\/(?=script)/gi, "<\\/")}</script>`,
    `<script type="importmap">${asScriptText({ imports })}</script>`,
    `<script type="application/json" id="report">${asScriptText(report)}</script>`,
    '<script type="module">import "report/viewer.js";</script>',
  ];
  return new Blob(page, { type: "text/html" });
}
