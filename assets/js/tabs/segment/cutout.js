// The Cut out view. DeconvNet's outline shows first, then SAM's, and then the matted edges.
import { same } from "../../state/results.js";
import { h } from "../../ui/dom.js";
import { dot, pickChip, stat } from "../../ui/parts.js";
import { CutoutFigure } from "./cutout-figure.js";
import { CutoutTools } from "./cutout-tools.js";
import { present } from "./masks.js";
import { isChosen, withObjects, withoutObject } from "./steps.js";

/** @import { Region, SegmentTab } from "../../protocol.js" */
/** @import { Host, Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */
/** @import { Step } from "./steps.js" */

const HINTS = {
  add: "Click or box what is missing. Right-click removes",
  remove: "Click or box what should go",
  brush: "Paint what is missing. Scroll to zoom",
  erase: "Paint what should go. Scroll to zoom",
};

/**
 * @param {Stage<SegmentTab>} stage
 * @param {Shown<SegmentTab>} shown
 */
export function drawCutout(stage, { picture, settings, results: { masks, selection, matted } }) {
  if (!masks) return;
  const { host } = stage;
  const view = stage.layout("cutout", () => build(picture, host));
  const [steps, regions] = [settings.steps ?? masks.data.subject, present(masks.data.regions)];
  Object.assign(view.now, { steps, regions });
  if (stage.changed("fault", selection) && selection?.data.why_not_sam && !selection.outdated) {
    // Or each click would wait for the download to fail again.
    queueMicrotask(() => host.edit({ refine: false }));
    queueMicrotask(() => host.notify(`${selection.data.why_not_sam} Then switch “Refine with SAM 2.1” on again.`));
  }

  const isMatted = matted && (!matted.outdated || same(matted.settings, selection?.settings));
  const drafted = regions.filter((region) => isChosen(steps, region)).map(({ path }) => path);
  if (stage.changed("shape", isMatted ? matted.data : (selection?.data ?? drafted.join()))) {
    if (isMatted) view.figure.showMatted(matted.data, host.isReport ? null : (part) => host.call("close_up", part));
    else view.figure.showOutlines(selection?.data.paths ?? drafted);
  }
  if (stage.changed("backdrop", settings.backdrop, settings.colour, settings.ghost, matted?.data)) {
    view.figure.showBackdrop(settings, matted?.data.blurred);
  }
  const answered = selection?.settings.steps ?? masks.data.subject;
  view.tools?.show(settings, selection?.outdated === false ? [] : steps.slice(answered.length));

  const count = selection?.data.paths.length ?? drafted.length;
  const network = selection?.data.with_sam ? "SAM 2.1" : "DeconvNet";
  const coming = !selection && settings.refine ? "SAM 2.1 is refining it…" : isMatted ? "matted edges" : "matting…";
  stage.summary(
    stat(count, count === 1 ? "object" : "objects", "objects"),
    h("span", { "data-network": network }, count ? `${network}'s mask · ${coming}` : "Nothing is chosen yet"),
    stage.hint(HINTS[settings.tool]),
  );
  if (stage.changed("chips", steps, masks.data)) stage.footer(!host.isReport && chips(host, steps, regions));
}

/**
 * @param {Shown["picture"]} picture
 * @param {Host<SegmentTab>} host
 */
function build(picture, host) {
  const figure = new CutoutFigure(picture);
  const now = { steps: /** @type {Step[]} */ ([]), regions: /** @type {Region[]} */ ([]) };
  /** @param {Step} step A click on an object that was found, and is not chosen yet, takes all of it. */
  const take = (step) => {
    const isUnder = (/** @type {Region} */ { path }) => step.kind === "Click" && figure.isInside(path, step.point);
    const found = now.regions.find((region) => step.keep && !isChosen(now.steps, region) && isUnder(region));
    const isSetting = found && now.regions.some((other) => isChosen(now.steps, other) && found.area > 2 * other.area);
    host.revise({ steps: found && !isSetting ? withObjects(now.steps, [found]) : [...now.steps, step] });
  };
  return { figure, now, tools: host.isReport ? null : new CutoutTools(figure, take), children: figure.element };
}

/**
 * @param {Host<SegmentTab>} host
 * @param {Step[]} steps
 * @param {Region[]} regions
 */
function chips(host, steps, regions) {
  const fromLeft = regions.toSorted((a, b) => a.label.localeCompare(b.label) || a.box[0] - b.box[0]);
  const each = fromLeft.map((region) => {
    const namesakes = fromLeft.filter(({ label }) => label === region.label);
    const name = namesakes.length > 1 ? `${region.label} ${namesakes.indexOf(region) + 1}` : region.label;
    const isIn = isChosen(steps, region);
    const toggle = () => host.revise({ steps: isIn ? withoutObject(steps, region) : withObjects(steps, [region]) });
    return pickChip([dot(region.colour), name], isIn, toggle);
  });
  const isAll = regions.every((region) => isChosen(steps, region));
  const chooseAll = () => !isAll && host.revise({ steps: withObjects(steps, regions) });
  return [regions.length > 2 && pickChip("All", isAll, chooseAll), each];
}
