// The shared picture under five methods at once, each drawn by its own tab's figure.
import { h, put } from "../../ui/dom.js";
import { action } from "../../ui/parts.js";
import { PixelFigure } from "../anchors/pixel.js";
import { sampleTile } from "../augment/tiles.js";
import { BoxFigure } from "../detect/boxes.js";
import { judge } from "../detect/suppression.js";
import { MaskFigure, present } from "../segment/masks.js";
import { PaintedFigure } from "../style/painted.js";
import { MethodTile } from "./tile.js";
import { welcome } from "./welcome.js";

/** @import { OverviewTab } from "../../protocol.js" */
/** @import { Host, MakeTab, Shown, Values } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @typedef {ReturnType<typeof build>} Parts */

const NOTHING_KNOWN = "None of the 80 everyday kinds of object is here";

/** @type {MakeTab<OverviewTab>} */
export const makeTab = (stage) => ({
  placesControls: true,

  draw(shown) {
    const { varied, anchored } = shown.results;
    const parts = stage.layout("overview", () => build(shown, stage.host));
    parts.now.shown = shown;
    stage.summary();
    if (stage.changed("varied", varied?.data))
      put(
        parts.gallery,
        varied?.data.samples.map((each) => sampleTile(each)),
      );
    if (anchored && stage.changed("anchored", anchored.data)) parts.pixel.paint(anchored.data.at_pixel);
    drawLooks(stage, parts, shown);
    sayWhatIsMissing(stage, parts, shown);
    resume(stage.host, parts, shown);
    return true;
  },
});

/**
 * @param {Shown<OverviewTab>} first
 * @param {Host<OverviewTab>} host
 */
function build(first, host) {
  const [{ picture }, still] = [first, { zooms: false }];
  const now = { shown: first, wasRunning: false };
  const gallery = h("div", { class: "lab-samples" });
  const pixel = new PixelFigure(picture, host.edit, still);
  const [boxes, painted] = [new BoxFigure(picture, still), new PaintedFigure(picture, still)];
  const masks = new MaskFigure(picture, true, still);
  /**
   * @param {ConstructorParameters<typeof MethodTile>[1]} about
   * @param {(shown: Shown<OverviewTab>) => Values} view The tab's settings that show what the tile does.
   */
  const tile = (about, view) => new MethodTile(host, about, () => host.goTo(about.tab.toLowerCase(), view(now.shown)));
  const tiles = {
    augmented: tile(
      {
        title: "Augmented",
        caption: "One photo becomes many to train on.",
        tab: "Augment",
        control: "strength",
        figure: gallery,
      },
      ({ results: { varied } }) => ({ view: "gallery", ...(varied && { steps: varied.data.steps }) }),
    ),
    anchored: tile(
      {
        title: "Anchors",
        caption: "A detector's first guesses at one point.",
        tab: "Anchors",
        control: "anchor_size",
        figure: pixel.element,
      },
      ({ results: { anchored }, settings: { x, y } }) => ({
        view: "pixel",
        x,
        y,
        ...(anchored && { sizes: anchored.data.sizes }),
      }),
    ),
    detected: tile(
      {
        title: "Detected",
        caption: "Each object gets one box and a name.",
        tab: "Detect",
        control: "iou",
        figure: boxes.element,
      },
      ({ results: { looks }, settings: { iou } }) => ({
        view: "photo",
        model: "detr",
        iou,
        lent: looks?.data.score ? { score: looks.data.score, picture: null } : null,
      }),
    ),
    painted: tile(
      {
        title: "Painted",
        caption: "A quick draft after The Starry Night.",
        tab: "Style",
        control: "style_weight",
        figure: painted.element,
      },
      ({ settings: { style_weight } }) => ({ style_weight }),
    ),
    masked: tile(
      {
        title: "Masked",
        caption: "Each object, pixel by pixel.",
        tab: "Segment",
        control: "opacity",
        figure: masks.element,
      },
      ({ settings: { opacity } }) => ({ view: "masks", colour_by: "instance", opacity }),
    ),
  };
  const elements = Object.values(tiles).map(({ element }) => element);
  const children = h("div", { class: "lab-overview" }, !host.isReport && welcome(host), elements);
  return { now, gallery, pixel, boxes, painted, masks, tiles, children };
}

/**
 * @param {Stage<OverviewTab>} stage
 * @param {Parts} parts
 * @param {Shown<OverviewTab>} shown
 */
function drawLooks(stage, { boxes, masks, painted }, { settings, running, results: { looks } }) {
  const { first_boxes, candidates, score = 1, regions, painted: src } = looks?.data ?? {};
  if (stage.changed("boxes", first_boxes?.length, candidates?.length, settings.iou)) {
    const found = candidates ?? first_boxes ?? [];
    boxes.paint(found, judge(found, score, settings.iou), false);
  }
  if (stage.changed("masks", regions?.length)) masks.paint(regions ?? [], { hidden: [], colour_by: "instance" });
  masks.element.style.cssText = `--opacity:${settings.opacity};--outline:1.5px`;
  painted.isAwaited = running;
  if (stage.changed("painted", src)) painted.paint(src);
  if (stage.changed("weight", settings.style_weight) && looks?.outdated) {
    painted.direction.show(looks.settings, settings, []);
  }
}

/**
 * @param {Stage<OverviewTab>} stage
 * @param {Parts} parts
 * @param {Shown<OverviewTab>} shown
 */
function sayWhatIsMissing(stage, { tiles }, { running, results: { looks } }) {
  const { first_boxes, candidates, regions, painted, why_unpainted } = looks?.data ?? {};
  const hasBoxes = Boolean((candidates ?? first_boxes)?.length);
  const isBehind = !running && !stage.host.isReport && (!looks || looks.outdated || looks.status === "stopped");
  if (!stage.changed("missing", hasBoxes, !candidates, !regions, !painted, why_unpainted, running, isBehind)) return;
  const carryOn = (/** @type {string} */ label) =>
    isBehind && action(label, () => stage.host.run(looks ? "carry_on" : "look"), true);
  const awaited = (/** @type {string} */ doing) => (running ? h("span", {}, doing) : carryOn("Finish"));
  const none = h("span", {}, NOTHING_KNOWN);
  tiles.detected.say(!hasBoxes && (candidates ? none : awaited("Looking…")));
  tiles.masked.say(regions ? !present(regions).length && none.cloneNode(true) : awaited("Masking…"));
  tiles.painted.say(
    why_unpainted ? h("span", {}, why_unpainted) : painted ? carryOn("Paint again") : awaited("Painting…"),
  );
}

/**
 * A run that a reload or another picture cut short goes on by itself. One that the visitor stopped does not.
 * @param {Host<OverviewTab>} host
 * @param {Parts} parts
 * @param {Shown<OverviewTab>} shown
 */
function resume(host, { now }, { running, results: { looks } }) {
  const isCutShort = looks?.status === "stopped" && !running && !now.wasRunning;
  now.wasRunning ||= isCutShort || looks?.status === "running";
  if (isCutShort) queueMicrotask(() => host.run("carry_on"));
}
