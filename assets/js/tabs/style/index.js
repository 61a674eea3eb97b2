// The stylised picture, the losses and the strip of strengths.
import { Chart } from "../../ui/chart.js";
import { h, put } from "../../ui/dom.js";
import { aboutHowLong, card, pickChip, side, stat, tally } from "../../ui/parts.js";
import { gramLesson } from "./lesson.js";
import { PaintedFigure } from "./painted.js";
import { paintingPicker } from "./picker.js";
import { drawPoster, offerNotes } from "./poster.js";
import { Strip } from "./strip.js";

/** @import { StyleTab } from "../../protocol.js" */
/** @import { Host, MakeTab, Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/** @type {MakeTab<StyleTab>} */
export const makeTab = (stage) => {
  /** @type {string | undefined} */
  let onScreen;
  let [wasOutdated, isLeft] = [true, false];

  /**
   * The picture comes back when there is no poster, or a setting has just moved away from it.
   * @param {Shown<StyleTab>} shown
   */
  function showsPoster({ settings, running, results: { poster } }) {
    isLeft = poster ? poster.outdated && !wasOutdated : !running;
    wasOutdated = poster?.outdated ?? true;
    // A moment later, since the poster's button first changes the setting, and then starts the job.
    if (settings.showing === "poster" && isLeft)
      queueMicrotask(() => isLeft && stage.host.edit({ showing: "picture" }));
    return settings.showing === "poster";
  }

  /** @type {(label: string, showing: "picture" | "poster", now: string) => HTMLElement} */
  const chip = (label, showing, now) => pickChip(label, showing === now, () => stage.host.edit({ showing }));

  return {
    widgets: { paintings: (control) => paintingPicker(control, stage.host) },
    lesson: gramLesson,
    onPhoto() {
      stage.host.edit({ showing: "picture" });
      stage.host.run("run");
    },
    rescue: () => (onScreen ? { href: onScreen, name: "stylised.webp" } : null),

    optionNotes: ({ results: { setup } }) => ({
      quality: aboutHowLong(setup?.data.estimates),
      poster_size: offerNotes(setup?.data.posters ?? {}),
    }),

    draw(shown) {
      const { painted, poster } = shown.results;
      const isPoster = showsPoster(shown) && poster;
      onScreen = (isPoster ? poster : painted)?.data.src;
      if (isPoster) drawPoster(stage, poster, shown.running);
      else drawPicture(stage, shown);
      const { showing } = shown.settings;
      if (stage.changed("chips", Boolean(poster), showing)) {
        stage.footer(poster && [chip("Picture", "picture", showing), chip("Poster", "poster", showing)]);
      }
      return true;
    },
  };
};

/**
 * @param {Stage<StyleTab>} stage
 * @param {Shown<StyleTab>} shown
 */
function drawPicture(stage, { picture, settings, running, results: { setup, painted, strip } }) {
  const parts = stage.layout("style", () => build(picture, stage.host));
  const paintings = (setup ?? painted)?.data.paintings ?? [];
  parts.figure.isAwaited = running;
  if (stage.changed("image", painted?.data.src)) parts.figure.paint(painted?.data.src);
  parts.losses.hidden = !painted;
  if (stage.changed("paintings", ...paintings.map(({ src }) => src), paintings.length)) {
    put(
      parts.paintings,
      paintings.map(({ src, title }) => h("img", { src, alt: title, title })),
    );
  }
  // A chart costs more than a preview, and the browser may share its cores with the server.
  const count = painted?.data.losses.length ?? 0;
  if (painted && stage.changed("losses", running ? Math.floor(count / 12) : painted.data)) {
    drawLosses(parts.chart, painted.data.losses);
  }
  parts.strip.show(strip?.data ?? []);
  if (!painted) return stage.summary(h("span", {}, running ? "Painting…" : "Pick a painting, then press Run"));
  const weights = [settings.style_weight, settings.content_weight];
  if (stage.changed("weights", ...weights) && parts.isDrawn) {
    parts.figure.direction.show(painted.settings, settings, strip?.outdated ? [] : parts.strip.entries);
  }
  parts.isDrawn = true;
  stage.summary(
    tally(count, "step"),
    stat(`${painted.data.seconds.toFixed(1)} s`, ""),
    stat(painted.data.size.join("×"), "px", "size"),
    (!running && stage.mark(painted)) || stage.hint("Drag across the picture to compare"),
  );
}

/**
 * @param {Shown["picture"]} picture
 * @param {Host<StyleTab>} host
 */
function build(picture, host) {
  const [figure, chart] = [new PaintedFigure(picture), new Chart()];
  const [paintings, strip] = [h("div", { class: "lab-paintings" }), new Strip(host)];
  const losses = card("Losses", chart.element);
  const children = [
    h("div", { class: "lab-column" }, figure.element, strip.element),
    side(card("Painting", paintings), losses),
  ];
  return { figure, paintings, strip, chart, losses, isDrawn: false, children };
}

/**
 * @param {Chart} chart
 * @param {number[][]} losses
 */
function drawLosses(chart, losses) {
  const traces = ["Content", "Style", "Smoothness"].map((name, term) => ({
    name,
    y: losses.map((row) => row[term]),
    line: { width: 1.5 },
  }));
  const legend = { orientation: "h", y: 1, yanchor: "bottom", itemwidth: 30, font: { size: 10 } };
  chart.draw(traces, { xaxis: { title: "Step" }, yaxis: { type: "log", dtick: 1 }, legend });
}
