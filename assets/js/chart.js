// Plotly charts in the page's colours. The library is fetched when the first one is drawn.
(() => {
  let loading;
  const plotly = () => (loading ??= window.Plotly ? Promise.resolve() : new Promise((resolve) =>
    document.head.append(Lab.h("script", { src: `${Lab.folder}plotly.min.js`, onload: resolve }))));

  /** Plotly reads tags and entities in its labels. */
  Lab.plain = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  Lab.SERIES = ["#6366f1", "#f59e0b", "#14b8a6", "#ec4899"];

  Lab.Chart = class {
    constructor() {
      this.element = Lab.h("div.lab-chart");
      const repaint = Lab.debounce(() => this.paint(), 30);
      new ResizeObserver(repaint).observe(this.element);
      this.element.addEventListener("lab-theme", repaint);
    }

    draw(traces, layout = {}) {
      this.wanted = [traces, layout];
      this.paint();
    }

    async paint() {
      await plotly();
      const { clientWidth: width, clientHeight: height } = this.element;
      if (!this.wanted || width < 20 || height < 20) return;
      const [traces, { xaxis, yaxis, ...layout }] = this.wanted;
      const colour = (name) => getComputedStyle(this.element).getPropertyValue(name);
      const axis = ({ title, ...rest } = {}) => ({
        gridcolor: colour("--lab-line"), zeroline: false, automargin: true, title: { text: title, standoff: 4 }, ...rest,
      });
      Plotly.react(this.element, traces, {
        width, height, margin: { l: 30, r: 8, t: 6, b: 22 }, colorway: Lab.SERIES, dragmode: false,
        paper_bgcolor: "transparent", plot_bgcolor: "transparent", font: { size: 11, color: colour("--lab-soft"), family: "inherit" },
        legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" }, xaxis: axis(xaxis), yaxis: axis(yaxis), ...layout,
      }, { displayModeBar: false });
    }
  };
})();
