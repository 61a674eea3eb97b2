// The DCGAN's samples, walk and snapshots, and the 2-D GAN as it trains.
import { Chart } from "../../ui/chart.js";
import { h, put } from "../../ui/dom.js";
import { card, number, smallPrint, stat, tally } from "../../ui/parts.js";
import { seededLesson } from "../../ui/plates.js";

/** @import { Cloud, GanTab, Learned, Sprites } from "../../protocol.js" */
/** @import { Child, MakeTab, ShownResult } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @type {MakeTab<GanTab>} */
export const makeTab = (stage) => ({
  lesson: seededLesson("One sample on its way through the generator", "maps"),

  draw({ settings, results: { sprites, walk, cloud, learned } }) {
    if (sprites) drawSprites(stage, sprites.data, walk?.data, settings);
    if (cloud) drawPoints(stage, cloud.data, learned);
    return Boolean(sprites ?? cloud);
  },
});

/** @param {Child[]} children */
const wideSide = (...children) => h("div", { class: "lab-side wide" }, children);

/**
 * @param {Stage<GanTab>} stage
 * @param {Sprites} data
 * @param {string[] | undefined} frames
 * @param {GanTab["settings"]} settings
 */
function drawSprites(stage, data, frames, { count, nearest, start, end, walk }) {
  const parts = stage.layout("dcgan", () => {
    const [grid, walking] = [h("div", { class: "lab-sprites" }), h("div", { class: "lab-walk" })];
    const snapshots = data.snapshots.map(([step, src]) => [
      h("span", {}, number(step)),
      h("img", { src, alt: `Step ${step}` }),
    ]);
    const cards = [
      card("A walk between two latents", walking),
      card("The same latents during training", h("div", { class: "lab-snapshots", tabindex: 0 }, snapshots)),
    ];
    return {
      grid,
      walking,
      frame: h("img", { alt: "The walk's current sample" }),
      setsEnd: false,
      children: [grid, wideSide(cards)],
    };
  });
  if (stage.changed("grid", data, count, nearest, start, end)) {
    /** @param {number} index */
    const choose = (index) => {
      parts.setsEnd = !parts.setsEnd;
      stage.host.edit(parts.setsEnd ? { start: index } : { end: index });
    };
    /** @type {(src: string, index: number) => HTMLElement} */
    const sample = (src, index) =>
      h(
        "button",
        { onclick: () => choose(index), "aria-label": `Walk with sample ${index + 1}` },
        h("img", { src, alt: "" }),
        nearest &&
          h("img", { class: "nearest", src: data.nearest[index], alt: "", title: "The nearest training picture" }),
        [start, end].includes(index) && h("b", {}, index === start ? "A" : "B"),
      );
    const columns = Math.ceil(Math.sqrt(count * 1.3));
    parts.grid.style.cssText = `--columns:${columns};--rows:${Math.ceil(count / columns)}`;
    put(parts.grid, data.samples.slice(0, count).map(sample));
    stage.summary(tally(count, "sample"), stage.hint("Click two to walk between them"));
    stage.footer(nearest && smallPrint("The inset is each sample's nearest training picture, from Noto Color Emoji."));
  }
  if (!frames) return;
  /** @type {(name: string, src?: string) => HTMLElement} */
  const endOfWalk = (name, src) => h("figure", {}, h("img", { src, alt: "" }), h("figcaption", {}, name));
  if (stage.changed("walk", frames))
    put(parts.walking, endOfWalk("A", frames[0]), parts.frame, endOfWalk("B", frames.at(-1)));
  if (stage.changed("frame", frames, walk)) parts.frame.src = frames[Math.round(walk * (frames.length - 1))];
}

/**
 * @param {Stage<GanTab>} stage
 * @param {Cloud} cloud
 * @param {ShownResult<Learned> | undefined} result
 */
function drawPoints(stage, cloud, result) {
  const parts = stage.layout("points", () => {
    const [field, losses] = [new Chart(), new Chart()];
    return { field, losses, children: [field.element, wideSide(card("Losses", losses.element))] };
  });
  const [learned, { real, extent }] = [result?.data, cloud];
  const history = learned?.history ?? [];
  stage.summary(
    result
      ? [
          stat(history.at(-1)?.step ?? 0, "steps", "steps"),
          stat(result.data.distance.toFixed(3), "from the real cloud (sliced Wasserstein)", "distance"),
          stage.mark(result),
        ]
      : h("span", {}, "Press Train to watch a GAN learn these points"),
  );
  stage.footer();
  if (!stage.changed("data", cloud, learned)) return;
  /** @type {(name: string, points: number[][], color: string) => object} */
  const scatter = (name, [x, y], color) => ({
    name,
    x,
    y,
    mode: "markers",
    hoverinfo: "skip",
    marker: { size: 4, color },
  });
  const traces = [scatter("Real", real, "#4f46e5")];
  if (learned) traces.push(belief(learned.field, extent), scatter("Generated", learned.samples, "#ea580c"));
  const axis = { range: [-extent, extent], constrain: "domain", showgrid: false };
  parts.field.draw(traces, { showlegend: true, xaxis: axis, yaxis: { ...axis, scaleanchor: "x" } });
  const curves = /** @type {const} */ (["generator", "discriminator"]).map((name) => ({
    name: `The ${name}'s`,
    x: history.map(({ step }) => step),
    y: history.map((row) => row[name]),
  }));
  parts.losses.draw(curves, {
    xaxis: { title: "Step", rangemode: "nonnegative" },
    yaxis: { rangemode: "tozero", range: learned ? undefined : [0, 2] },
  });
}

/**
 * How real the discriminator takes each place to be.
 * @param {number[][]} field
 * @param {number} extent
 */
function belief(field, extent) {
  const spacing = (2 * extent) / (field.length - 1);
  return {
    type: "heatmap",
    z: field,
    ...{ x0: -extent, y0: -extent, dx: spacing, dy: spacing, zmin: 0, zmax: 1, zsmooth: "best", opacity: 0.6 },
    colorscale: [
      [0, "#f59e0b"],
      [0.5, "#f1f5f9"],
      [1, "#6366f1"],
    ],
    colorbar: { thickness: 10, outlinewidth: 0, tickvals: [0, 0.5, 1], ticktext: ["fake", "unsure", "real"] },
    hovertemplate: "%{z:.0%} real<extra></extra>",
  };
}
