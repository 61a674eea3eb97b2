// The Data set view. The figures follow a slider at once, and the gallery and the charts when it pauses.
import { debounce, h, put } from "../../ui/dom.js";
import { action, counted, number, pickChip, smallPrint, stat } from "../../ui/parts.js";
import { Thumbnails } from "../../ui/thumbnails.js";
import { ClassesPanel, figure } from "./classes.js";
import { describeFocus, ErrorsPanel } from "./errors.js";
import { Gallery } from "./gallery.js";
import { markKey } from "./marks.js";
import { rates, Tally } from "./tally.js";
import { ThresholdsPanel } from "./thresholds.js";

/** @import { DetectTab, Scored } from "../../protocol.js" */
/** @import { Child, Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

const PAUSE = 120;
const PANELS = /** @type {const} */ ({ thresholds: "Thresholds", classes: "Classes", errors: "Errors" });

/** @type {WeakMap<Scored, Tally>} */
const tallies = new WeakMap();

/** @param {(number | null)[]} values */
function mean(values) {
  const known = values.filter((value) => value !== null);
  return known.reduce((sum, value) => sum + value, 0) / known.length;
}

export class SetView {
  /** @type {{ key: string, kept: Thumbnails } | null} */
  #thumbnails = null;

  /** @param {Stage<DetectTab>} stage */
  constructor(stage) {
    this.stage = stage;
  }

  /** @param {Shown<DetectTab>} shown */
  draw(shown) {
    const [{ stage }, { settings, results }] = [this, shown];
    const scored = results.scored?.data;
    if (!scored) return this.#drawWaiting(shown);
    if (this.#thumbnails?.key !== scored.set_key) {
      this.#thumbnails = { key: scored.set_key, kept: new Thumbnails(stage.host, results.stills?.data) };
    }
    const { kept } = this.#thumbnails;
    const view = stage.layout(`set ${scored.set_key}`, () => this.#build(kept));
    const tally = tallies.get(scored) ?? new Tally(scored);
    const { score, iou, focus, goal } = settings;
    const panel = scored.f1 ? settings.panel : "classes";
    tallies.set(scored, tally);
    tally.setThresholds(score, iou);
    stage.labels(scored.understood);
    this.#drawBanner(view.banner, scored, shown);
    if (stage.changed("frame", Boolean(scored.f1), panel, focus)) this.#drawFrame(view, scored, panel, focus);
    const [hasSlid, isNew] = [stage.changed("sliders", score, iou), stage.changed("rest", scored, panel, focus, goal)];
    if (!hasSlid && !isNew) return true;

    const { whole, classes } = tally.count();
    stage.summary(figures(scored, whole, tally.iouStep));
    if (panel === "classes") view.panels.classes.draw(scored, classes, tally.iouStep, settings);
    view.drawRest = () => {
      view.gallery.draw(tally, focus);
      if (panel !== "classes") view.panels[panel].draw(tally, settings);
    };
    if (isNew) view.drawRest();
    else view.drawRestSoon();
    return true;
  }

  /** @param {Thumbnails} thumbnails */
  #build(thumbnails) {
    const { host } = this.stage;
    const gallery = new Gallery(host, thumbnails);
    const panels = {
      thresholds: new ThresholdsPanel(host),
      classes: new ClassesPanel(host),
      errors: new ErrorsPanel(host),
    };
    const [banner, key, tabs] = [
      h("div", { class: "lab-set-banner" }),
      h("div", { class: "lab-set-key" }),
      h("div", { class: "lab-buttons" }),
    ];
    const sides = Object.entries(panels).map(([name, { children }]) =>
      h("div", { class: "lab-set-panel", "data-panel": name }, children),
    );
    const view = {
      ...{ gallery, panels, banner, key, tabs, sides },
      drawRest() {},
      drawRestSoon: debounce(() => void view.drawRest(), PAUSE),
      children: [
        h("div", { class: "lab-column lab-set" }, banner, key, gallery.element),
        h("aside", { class: "lab-side wide" }, tabs, sides),
      ],
    };
    this.stage.footer();
    return view;
  }

  /**
   * @param {{ key: HTMLElement, tabs: HTMLElement, sides: HTMLElement[] }} view
   * @param {Scored} scored
   * @param {DetectTab["settings"]["panel"]} panel
   * @param {DetectTab["settings"]["focus"]} focus
   */
  #drawFrame({ key, tabs, sides }, { f1, matches }, panel, focus) {
    const { host } = this.stage;
    const showAll = focus && pickChip(`Only: ${describeFocus(focus)} ×`, true, () => host.edit({ focus: null }));
    put(key, f1 && markKey(), showAll);
    const names = /** @type {(keyof typeof PANELS)[]} */ (Object.keys(PANELS));
    if (!tabs.children.length)
      put(
        tabs,
        names.map((name) => pickChip(PANELS[name], false, () => host.edit({ panel: name }))),
      );
    for (const [index, name] of names.entries()) tabs.children[index].ariaPressed = String(name === panel);
    tabs.hidden = !f1;
    tabs.parentElement?.classList.toggle("wide", matches.length > 0);
    for (const side of sides) side.hidden = side.dataset.panel !== panel;
  }

  /**
   * What the visitor may want to do next.
   * @param {HTMLElement} banner
   * @param {Scored} scored
   * @param {Shown<DetectTab>} shown
   */
  #drawBanner(banner, { lacking, matches, is_example, by_name, credit }, { settings, results: { searched }, running }) {
    const { host } = this.stage;
    const stoppedAt = searched?.status === "stopped" && !running ? searched.data : null;
    if (!this.stage.changed("banner", stoppedAt, lacking.join(), settings.model, is_example, matches.length)) return;
    if (host.isReport) return void put(banner, credit && smallPrint(credit));
    /** @type {(text: string, button?: Child) => HTMLElement} */
    const notice = (text, button) => h("p", { class: "lab-notice" }, h("span", {}, text), button);
    const byName = by_name && action("Find them by name", () => host.edit(by_name));
    const own = credit ? [] : [settings.set_files, settings.set_labels].filter(Boolean);
    const photos = own.map((token) => ({ token, name: "Detect's data set" }));
    const teach = () => host.goTo("finetune", { view: "detector", panel: "label", photos });
    put(
      banner,
      stoppedAt &&
        notice(
          `Stopped after ${number(stoppedAt.tried)} of ${counted(stoppedAt.total, "picture")}.`,
          action("Carry on", () => host.run("carry_on")),
        ),
      lacking.length > 0 &&
        settings.model !== "predictions" &&
        notice(`The detector lacks ${lacking.length} of your classes.`, [byName, action("Teach them", teach)]),
      credit && smallPrint(credit),
      is_example &&
        smallPrint(
          "Drop your own zip, folder or files here. With labels, you get precision, recall and the best thresholds.",
        ),
      !is_example && !matches.length && smallPrint("Drop the set's label files here to score it."),
    );
  }

  /** @param {Shown<DetectTab>} shown */
  #drawWaiting({ results: { searched }, running }) {
    const { stage } = this;
    const { message } = stage.layout("set waiting", () => {
      const message = h("div", { class: "lab-set-waiting" });
      return { message, children: message };
    });
    const isIdle = !running && (!searched || (searched.status === "stopped" && !searched.data.tried));
    const lacks = searched?.data.lacks;
    stage.summary();
    stage.footer();
    stage.labels(null);
    if (!stage.changed("message", isIdle, lacks)) return true;
    put(message, lacks ?? (isIdle ? action("Detect in the set", () => stage.host.run("search"), true) : "Working…"));
    return true;
  }
}

/**
 * @param {Scored} scored
 * @param {import("./tally.js").Counts} whole
 * @param {number} iouStep
 */
function figures({ f1: isScored, pictures, classes }, whole, iouStep) {
  const noun = pictures.length === 1 ? "picture" : "pictures";
  if (!isScored) return [stat(whole.wrong, "found in", "kept"), stat(pictures.length, noun, "pictures")];
  const { precision, recall, f1 } = rates(whole);
  const [ap, ap50] = [classes.map((each) => each.ap[iouStep]), classes.map((each) => each.ap50[iouStep])].map(mean);
  const shares = Object.entries({ precision, recall, F1: f1, AP: ap, AP50: ap50 });
  const count = pictures.filter(({ labelled }) => labelled).length;
  return [
    ...shares.map(([name, share]) => stat(figure(share), name, name.toLowerCase())),
    stat(count, noun, "pictures"),
  ];
}
