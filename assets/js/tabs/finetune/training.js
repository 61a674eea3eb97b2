// A run's curves, its confusion matrix and its worst mistakes.
import { Chart, plain, SERIES } from "../../ui/chart.js";
import { h, put } from "../../ui/dom.js";
import { card, percent } from "../../ui/parts.js";

/** @import { Epoch, Training } from "../../protocol.js" */

const MOST_NAMED = 12; // classes on the matrix's axes

/** @type {(name: string, epochs: Epoch[], measure: keyof Epoch, line?: object) => object} */
const curve = (name, epochs, measure, line = {}) => ({
  name,
  x: epochs.map((_, index) => index + 1),
  y: epochs.map((epoch) => epoch[measure]),
  mode: "lines+markers",
  marker: { size: 4 },
  line,
});

export class TrainingCards {
  #loss = new Chart();
  #accuracy = new Chart();
  #confusion = new Chart();
  #mistakes = h("div", { class: "lab-mistakes", tabindex: 0 });
  elements = [
    card("Loss", this.#loss.element),
    card("Held-out accuracy", this.#accuracy.element),
    card("Confusion", this.#confusion.element),
    card("Worst mistakes", this.#mistakes),
  ];

  /**
   * @param {Training} training
   * @param {string[]} names
   */
  draw({ epochs, scratch, confusion, mistakes }, names) {
    /** @param {keyof Epoch} measure */
    const compared = (measure) =>
      scratch.length ? [curve("From scratch", scratch, measure, { dash: "dot", color: SERIES[3] })] : [];
    const xaxis = { title: "Epoch", dtick: Math.ceil(epochs.length / 8) };
    const losses = [
      curve("Training", epochs, "loss"),
      curve("Held out", epochs, "held_out_loss"),
      ...compared("held_out_loss"),
    ];
    const accuracies = [curve("Fine-tuned", epochs, "accuracy", { color: SERIES[1] }), ...compared("accuracy")];
    this.#loss.draw(losses, { xaxis, yaxis: { rangemode: "tozero" } });
    this.#accuracy.draw(accuracies, { xaxis, yaxis: { range: [0, 1.04], tickformat: ".0%" } });
    this.#drawConfusion(confusion, names);
    const figures = mistakes.map(({ src, truth, predicted, probability }) =>
      h(
        "figure",
        { title: `${names[truth]} taken for ${names[predicted]}, ${percent(probability)}` },
        h("img", { src, alt: "" }),
        h("figcaption", {}, h("b", {}, names[truth]), `→ ${names[predicted]}`),
      ),
    );
    put(this.#mistakes, figures.length ? figures : h("p", {}, "None: every held-out picture was right."));
  }

  /**
   * @param {number[][]} counts
   * @param {string[]} names
   */
  #drawConfusion(counts, names) {
    const isSmall = names.length <= MOST_NAMED;
    const ticks = {
      tickvals: [...names.keys()],
      ticktext: names.map((name) => plain(name.slice(0, 14))),
      showgrid: false,
      showticklabels: isSmall,
    };
    const trace = {
      type: "heatmap",
      z: counts,
      zmin: 0,
      showscale: false,
      xgap: 1,
      ygap: 1,
      colorscale: [
        [0, "#e0e7ff"],
        [1, "#4338ca"],
      ],
      texttemplate: isSmall ? "%{z}" : "",
      hovertext: names.map((truth) => names.map((predicted) => `${plain(truth)} taken for ${plain(predicted)}`)),
      hoverinfo: "text+z",
    };
    this.#confusion.draw([trace], {
      xaxis: { title: "Predicted", ...ticks },
      yaxis: { title: "True", autorange: "reversed", ...ticks },
    });
  }
}
