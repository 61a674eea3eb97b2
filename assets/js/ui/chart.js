// Plotly charts in the page's colours. The library is fetched when the first one is made.
import { debounce, h } from "./dom.js";

/** @import { Values } from "../types.js" */

export const SERIES = ["#6366f1", "#f59e0b", "#14b8a6", "#ec4899"];
const THEME_EVENT = "lab-theme";

/** @type {Promise<any> | null} */
let loading = null;

/** A report carries its own copy. A failed fetch is tried again for the next chart. */
function plotly() {
  const loaded = () => /** @type {any} */ (window).Plotly;
  loading ??= new Promise((resolve) => {
    if (loaded()) return resolve(loaded());
    const finish = () => {
      loading = loaded() ? loading : null;
      resolve(loaded());
    };
    const src = new URL("../../plotly/plotly.min.js", import.meta.url).href;
    document.head.append(h("script", { src, onload: finish, onerror: finish }));
  });
  return loading;
}

/**
 * Plotly reads tags and entities in its labels.
 * @param {string} text
 */
export const plain = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export function repaintCharts() {
  for (const chart of document.querySelectorAll(".lab-chart")) chart.dispatchEvent(new Event(THEME_EVENT));
}

/** @param {Element} parent */
export function purgeCharts(parent) {
  for (const chart of parent.querySelectorAll(".js-plotly-plot")) plotly().then((library) => library.purge(chart));
}

export class Chart {
  /** @param {(point: { x: number, y: number }) => void} [onClick] */
  constructor(onClick) {
    this.onClick = onClick;
    this.element = h("div", { class: "lab-chart" });
    /** @type {{ traces: Values[], layout: Values } | null} */
    this.wanted = null;
    const repaint = debounce(() => this.#paint(), 30);
    new ResizeObserver(repaint).observe(this.element);
    this.element.addEventListener(THEME_EVENT, repaint);
    plotly();
  }

  /**
   * @param {Values[]} traces
   * @param {Values} layout
   */
  draw(traces, layout = {}) {
    this.wanted = { traces, layout };
    this.#paint();
  }

  async #paint() {
    const library = this.wanted && (await plotly());
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.wanted || !library || width < 20 || height < 20) return;
    const { xaxis, yaxis, ...layout } = this.wanted.layout;
    /** @param {string} name */
    const colour = (name) => getComputedStyle(this.element).getPropertyValue(name);
    /** @param {Values} own */
    const axis = ({ title, ...rest } = {}) => ({
      gridcolor: colour("--lab-line"),
      zeroline: false,
      automargin: true,
      title: { text: title, standoff: 4 },
      ...rest,
    });
    const look = {
      margin: { l: 30, r: 8, t: 6, b: 22 },
      colorway: SERIES,
      dragmode: false,
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      font: { size: 11, color: colour("--lab-soft"), family: "inherit" },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    };
    const whole = { width, height, ...look, xaxis: axis(xaxis), yaxis: axis(yaxis), ...layout };
    const plot = await library.react(this.element, this.wanted.traces, whole, { displayModeBar: false });
    plot.removeAllListeners?.("plotly_click"); // it has none if it was purged meanwhile
    plot.on?.("plotly_click", (/** @type {Values} */ { points }) => this.onClick?.(points[0]));
  }
}
