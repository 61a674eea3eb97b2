// Shows a saved report: each tab's stage, with the controls that need no server, and the settings that made it.
import { CONTROLS } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { table } from "../ui/parts.js";
import { Stage } from "../ui/stage.js";

/** @import { ControlInfo } from "../protocol.js" */
/** @import { Report, ReportControl, ReportPart, ReportTab } from "../state/report.js" */
/** @import { Host } from "../types.js" */

/**
 * @param {ReportPart["picture"]} picture
 * @param {ReportTab} tab
 */
async function showTab(picture, { name, title, controls, settings: saved, results }) {
  const live = controls.filter(({ isLive }) => isLive);
  let settings = saved;
  /** @type {Host} */
  const host = {
    isReport: true,
    edit(changes) {
      const allowed = Object.entries(changes).filter(([key]) => live.some((control) => control.name === key));
      settings = { ...settings, ...Object.fromEntries(allowed) };
      draw();
    },
    revise() {},
    undo() {},
    run() {},
    goTo() {},
    openPicture() {},
    call: () => Promise.reject(new Error("A report has no server.")),
    notify() {},
    control: () => null,
    bring() {},
    startTour() {},
  };
  const widgets = live
    .filter(({ widget }) => ["slider", "switch"].includes(widget))
    .map((control) => {
      const handlers = { change: (/** @type {unknown} */ value) => host.edit({ [control.name]: value }), release() {} };
      return {
        name: control.name,
        ...CONTROLS[control.widget](/** @type {ControlInfo & ReportControl} */ (control), handlers),
      };
    });
  const stage = new Stage(name, host);
  const script = (await import(`tabs/${name}/index.js`)).makeTab(stage);
  function draw() {
    for (const widget of widgets) widget.show(settings[widget.name]);
    stage.draw(script, { picture, settings, results, running: false }, false);
  }
  const rows = controls
    .map((control) => [control.label, written(control, saved[control.name])])
    .filter(([, text]) => text);
  document.body.append(
    h(
      "section",
      {},
      h("h2", {}, title),
      h(
        "div",
        { class: "lab-report-controls" },
        widgets.map(({ element }) => element),
      ),
      stage.element,
      h("details", {}, h("summary", {}, "Settings"), table(["Setting", "Value"], rows)),
    ),
  );
  draw();
}

/**
 * @param {ReportControl} control
 * @param {unknown} value
 */
function written({ options }, value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "object") return Object.keys(value ?? {}).length ? JSON.stringify(value) : "";
  return options.find(([option]) => option === value)?.[1] ?? String(value);
}

/** @type {Report} */
const { date, parts } = JSON.parse(document.getElementById("report")?.textContent ?? "");
document.body.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
document.body.append(h("h1", {}, "Vision Lab report"));
for (const { picture, tabs } of parts) {
  document.body.append(
    h("p", { class: "lab-report-picture" }, `${picture.name} · ${picture.width}×${picture.height} · ${date}`),
  );
  for (const tab of tabs) await showTab(picture, tab);
}
