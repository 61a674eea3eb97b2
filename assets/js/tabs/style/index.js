// The stylised picture over the photo, with a before/after slider, the losses and the strip of strengths.
import { Chart } from "../../ui/chart.js";
import { h, put } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";
import { aboutHowLong, action, card, range, side, stat } from "../../ui/parts.js";
import { paintingPicker } from "./picker.js";

/** @import { Strength, StyleTab } from "../../protocol.js" */
/** @import { Host, MakeTab, Shown } from "../../types.js" */

const FIRST_SPLIT = 12; // per cent of the picture that shows the photo

/** @type {MakeTab<StyleTab>} */
export const makeTab = (stage) => {
  /** @type {string | undefined} */
  let onScreen;
  return {
    widgets: { paintings: (control) => paintingPicker(control, stage.host) },
    rescue: () => (onScreen ? { href: onScreen, name: "stylised.jpg" } : null),

    optionNotes: ({ results: { setup } }) => ({ quality: aboutHowLong(setup?.data.estimates) }),

    draw({ picture, running, results: { setup, painted, strip } }) {
      const parts = stage.layout("style", () => build(picture, stage.host));
      const paintings = (setup ?? painted)?.data.paintings ?? [];
      onScreen = painted?.data.src;
      if (onScreen && stage.changed("image", onScreen)) parts.after.src = onScreen;
      parts.after.hidden = parts.wipe.hidden = parts.losses.hidden = !painted;
      parts.call.hidden = Boolean(painted) || running || stage.host.isReport;
      if (stage.changed("paintings", ...paintings.map(({ src }) => src), paintings.length)) {
        put(
          parts.paintings,
          paintings.map(({ src, title }) => h("img", { src, alt: title, title })),
        );
      }
      // A chart costs more than a preview, and the browser may share its cores with the server.
      if (painted && stage.changed("losses", running ? Math.floor(painted.data.losses.length / 12) : painted.data)) {
        drawLosses(parts.chart, painted.data.losses);
      }
      if (stage.changed("strip", strip?.data))
        put(
          parts.strip,
          strip?.data.map((each) => strength(each, stage.host)),
        );
      if (!painted) stage.summary(h("span", {}, running ? "Painting…" : "Pick a painting, then press Run"));
      else {
        const { losses, seconds } = painted.data;
        stage.summary(
          stat(losses.length, "steps", "steps"),
          stat(`${seconds.toFixed(1)} s`, ""),
          (!running && stage.mark(painted)) || stage.hint("Drag across the picture to compare"),
        );
      }
      return true;
    },
  };
};

/**
 * @param {Shown["picture"]} picture
 * @param {Host<StyleTab>} host
 */
function build(picture, host) {
  const [figure, chart] = [new Figure(picture), new Chart()];
  /** @param {number} value */
  const split = (value) => figure.frame.style.setProperty("--split", `${value}%`);
  const after = h("img", { class: "lab-after", alt: "The stylised picture" });
  const wipe = h(
    "div",
    { class: "lab-wipe" },
    range("Before and after", { min: 0, max: 100, step: 0.1, value: FIRST_SPLIT }, split),
    h("i"),
  );
  const call = action("Paint this photo", () => host.run("run"), true);
  const [paintings, strip] = [h("div", { class: "lab-paintings" }), h("div", { class: "lab-strip" })];
  const losses = card("Losses", chart.element);
  call.classList.add("lab-call");
  figure.frame.append(after, wipe, call);
  split(FIRST_SPLIT);
  const children = [
    h("div", { class: "lab-column" }, figure.element, strip),
    side(card("Painting", paintings), losses),
  ];
  return { after, wipe, call, paintings, strip, chart, losses, children };
}

/**
 * @param {Chart} chart
 * @param {number[][]} losses
 */
function drawLosses(chart, losses) {
  const traces = ["Content", "Style", "Variation"].map((name, term) => ({
    name,
    y: losses.map((row) => row[term]),
    line: { width: 1.5 },
  }));
  const legend = { orientation: "h", y: 1, yanchor: "bottom", itemwidth: 30, font: { size: 10 } };
  chart.draw(traces, { xaxis: { title: "Step" }, yaxis: { type: "log", dtick: 1 }, legend });
}

/**
 * @param {Strength} entry
 * @param {Host<StyleTab>} host
 */
function strength({ weight, src }, host) {
  const onclick = () => {
    host.edit({ style_weight: weight });
    host.run("from_strip");
  };
  return h(
    "button",
    { onclick, title: "Carry on from this one at full size" },
    h("img", { src, alt: "" }),
    h("span", {}, `Style ${weight}`),
  );
}
