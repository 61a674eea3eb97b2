// Choosing thresholds on a labelled set: the best ones with how sure that is, a map of F1, and the curve.
import { Chart, SERIES } from "../../ui/chart.js";
import { h, put } from "../../ui/dom.js";
import { action, card, counted, percent } from "../../ui/parts.js";
import { STEPS } from "./suppression.js";

/** @import { Advice, DetectTab, Scored, Spread } from "../../protocol.js" */
/** @import { Host } from "../../types.js" */
/** @import { Tally } from "./tally.js" */

const STEP_VALUES = Array.from({ length: STEPS + 1 }, (_, step) => step / STEPS);
const SHARE_AXIS = { range: [-0.01, 1.02], tickformat: ".0%" };

/** @type {(share: number) => string} */
const points = (share) => `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}`;

/** @type {(spread: Spread, written: (value: number) => string) => string} */
const between = ({ low, high }, written) => `${written(low)} to ${written(high)}`;

/**
 * @param {Advice} advice
 * @param {string} goal
 * @param {Scored} scored
 */
function howSure({ trust }, goal, { pictures, default_score }) {
  const count = counted(pictures.filter(({ labelled }) => labelled).length, "picture");
  if (!trust) return [h("b", {}, `Too few to judge: ${count}.`), " Others may need quite different thresholds."];
  const { gain, precision, recall, score } = trust;
  const resampled = ` Chosen again on resamples of the ${count}, the score goes from ${between(score, (each) => each.toFixed(2))}.`;
  if (goal !== "f1") {
    const verdict = precision.low >= Number(goal) / 100 ? "It should hold." : "It may fall short on new pictures.";
    const figures = `precision is ${between(precision, percent)} and recall ${between(recall, percent)}`;
    return [h("b", {}, verdict), resampled, ` On the pictures left out, ${figures} (9 times in 10).`];
  }
  const verdict = gain.low > 0 ? "A real gain" : "No sure gain";
  return [
    h("b", {}, `${verdict} over the default ${default_score.toFixed(2)} and 0.50.`),
    resampled,
    ` On the pictures left out, F1 changes by ${between(gain, points)} points (9 times in 10).`,
  ];
}

export class ThresholdsPanel {
  /** @param {Host<DetectTab>} host */
  constructor(host) {
    this.host = host;
    this.map = new Chart(({ x, y }) => host.edit({ score: x, iou: y }));
    this.curve = new Chart();
    this.goal = h("select", { "aria-label": "Goal" });
    this.goal.addEventListener("change", () => host.edit({ goal: /** @type {"f1"} */ (this.goal.value) }));
    /** @type {Advice | null} */
    this.best = null;
    this.apply = action(
      "Best thresholds",
      () => this.best && host.edit({ score: this.best.score, iou: this.best.iou }),
      true,
    );
    this.said = h("p", { class: "lab-advice" });
    this.curveCard = card("", this.curve.element);
    this.children = [
      h("section", { class: "lab-card" }, h("div", { class: "lab-buttons" }, this.goal, this.apply), this.said),
      card("F1 by score (across) and NMS IoU (up): click to choose", this.map.element),
      this.curveCard,
    ];
  }

  /**
   * @param {Tally} tally
   * @param {DetectTab["settings"]} settings
   */
  draw(tally, settings) {
    this.#advise(tally.scored, settings.goal);
    this.#drawMap(tally.scored, settings);
    this.#drawCurve(tally, settings.focus?.label ?? null);
  }

  /**
   * @param {Scored} scored
   * @param {string} goal
   */
  #advise(scored, goal) {
    if (!this.goal.length)
      put(
        this.goal,
        scored.goals.map(([value, title]) => h("option", { value }, title)),
      );
    this.goal.value = goal;
    this.best = scored.advice[goal];
    this.apply.disabled = !this.best;
    if (!this.best)
      return put(this.said, goal === "f1" ? "No box hits an object." : "No thresholds reach that precision.");
    const { score, iou, precision, recall, f1 } = this.best;
    const figures = `precision ${percent(precision, 1)}, recall ${percent(recall, 1)}, F1 ${percent(f1, 1)}`;
    put(
      this.said,
      h("span", {}, `Score ${score.toFixed(2)}, IoU ${iou.toFixed(2)}: ${figures}`),
      howSure(this.best, goal, scored),
    );
  }

  /**
   * @param {Scored} scored
   * @param {DetectTab["settings"]} settings
   */
  #drawMap({ f1 }, { score, iou }) {
    /** @type {(at: { score: number, iou: number }, symbol: string) => object} */
    const marker = (at, symbol) => ({
      x: [at.score],
      y: [at.iou],
      mode: "markers",
      hoverinfo: "skip",
      cliponaxis: false,
      marker: { symbol, size: 12, color: "#fff", line: { color: "#161a2b", width: 1.5 } },
    });
    const top = Math.max(0.01, ...(f1 ?? []).map((row) => Math.max(...row)));
    const heat = {
      ...{
        type: "heatmap",
        x: STEP_VALUES.slice(1),
        y: STEP_VALUES,
        z: f1,
        colorscale: "Viridis",
        zmin: top / 2,
        zmax: top,
      },
      colorbar: { thickness: 8, outlinewidth: 0, tickformat: ".0%", xpad: 4, ypad: 0 },
      hovertemplate: "Score %{x:.2f}, IoU %{y:.2f}<br>F1 %{z:.1%}<extra></extra>",
    };
    const markers = [marker({ score, iou }, "circle"), ...(this.best ? [marker(this.best, "star")] : [])];
    const axes = {
      xaxis: { range: [0.005, 1.005] },
      yaxis: { range: [-0.005, 1.005] },
    };
    this.map.draw([heat, ...markers], { showlegend: false, ...axes });
  }

  /**
   * @param {Tally} tally
   * @param {string | null} label
   */
  #drawCurve(tally, label) {
    const index = tally.scored.classes.findIndex(({ name }) => name === label);
    const curve = tally.curve(index).filter(({ precision }) => precision >= 0);
    /** @param {typeof curve} steps */
    const trace = (steps) => ({
      x: steps.map(({ recall }) => recall),
      y: steps.map(({ precision }) => precision),
      customdata: steps.map(({ step }) => step / STEPS),
      hovertemplate: "Score %{customdata:.2f}<br>Precision %{y:.1%}, recall %{x:.1%}<extra></extra>",
    });
    const now = { ...trace(curve.filter(({ step }) => step === tally.scoreStep)), mode: "markers" };
    put(this.curveCard.children[0], `Precision (up) against recall${index < 0 ? "" : ` of ${label}`}`);
    this.curve.draw(
      [
        { ...trace(curve), mode: "lines" },
        { ...now, marker: { size: 9, color: SERIES[1] } },
      ],
      {
        showlegend: false,
        xaxis: { ...SHARE_AXIS },
        yaxis: { ...SHARE_AXIS },
      },
    );
  }
}
