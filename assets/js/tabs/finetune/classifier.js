// Predictions on the shared picture, beside the classes or the run's figures.
import { h, put, s } from "../../ui/dom.js";
import { Figure } from "../../ui/figure.js";
import { percent, pickChip, smallPrint, stat } from "../../ui/parts.js";
import { classList } from "./classes.js";
import { TrainingCards } from "./training.js";

/** @import { Classified, FinetuneTab } from "../../protocol.js" */
/** @import { Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/**
 * @param {Stage<FinetuneTab>} stage
 * @returns {(shown: Shown<FinetuneTab>) => boolean} What draws the view.
 */
export function classifierView(stage) {
  /** @type {FinetuneTab["settings"]} */
  let present;
  // The right half shows whichever came last, the classes or a run, unless the visitor picks the other.
  let showsTraining = true;
  /** @type {{ classes?: unknown, isTraining?: boolean }} */
  let last = {};

  return ({ picture, settings, results: { classes, predictions, model } }) => {
    if (!classes && !predictions && !model) return false;
    present = settings;
    const parts = stage.layout("finetune", () => build(picture));
    const training = model?.data.training;
    if (last.classes && classes && classes.data !== last.classes) showsTraining = false;
    if (model?.status === "running" && !last.isTraining) showsTraining = true;
    last = { classes: classes?.data, isTraining: model?.status === "running" };

    // A prediction that is behind may be of a model that has gone.
    drawPrediction(stage, parts, picture, predictions?.data, predictions?.outdated);
    const shownRun = showsTraining && training;
    if (stage.changed("right", Boolean(shownRun) || classes?.data)) {
      put(parts.right, shownRun ? parts.cards.elements : classes && classList(classes.data, stage.host, () => present));
    }
    if (stage.changed("run", shownRun && JSON.stringify([training.epochs, training.scratch])) && shownRun) {
      parts.cards.draw(training, model.data.classes);
    }
    stage.labels(classes && !classes.data.is_example && !shownRun ? classes.data.understood : null);

    const accuracy =
      training &&
      stat(percent(training.epochs.at(-1)?.accuracy ?? 0, 1), `on ${training.held_out} held-out pictures`, "accuracy");
    const counts = classes && [
      stat(classes.data.classes.length, "classes", "classes"),
      stat(classes.data.understood.pictures, "pictures", "pictures"),
    ];
    const opened =
      model &&
      !training &&
      smallPrint(`Your model has ${model.data.classes.length} classes, and was ${model.data.origin}`);
    stage.summary(
      shownRun ? [accuracy, stat(`${model.seconds.toFixed(1)} s`, ""), stage.mark(model)] : [counts, opened],
    );
    /** @param {boolean} wanted */
    const show = (wanted) => () => {
      showsTraining = wanted;
      stage.host.edit({});
    };
    if (stage.changed("footer", Boolean(training), showsTraining, training?.notes.join())) {
      const chips = [pickChip("Classes", !showsTraining, show(false)), pickChip("Training", showsTraining, show(true))];
      stage.footer(training && chips, shownRun && training.notes.map(smallPrint));
    }
    return true;
  };
}

/** @param {Shown["picture"]} picture */
function build(picture) {
  const figure = new Figure(picture);
  const [models, bars, right] = ["lab-buttons", "lab-bars", "lab-training"].map((name) => h("div", { class: name }));
  const children = [h("div", { class: "lab-column lab-predict" }, figure.element, models, bars), right];
  return { heat: figure.layer(), models, bars, right, cards: new TrainingCards(), chosen: 0, children };
}

/**
 * @param {Stage<FinetuneTab>} stage
 * @param {ReturnType<typeof build>} parts
 * @param {Shown["picture"]} picture
 * @param {Classified[] | undefined} all ImageNet's, then that of the visitor's model.
 */
function drawPrediction(stage, parts, picture, all, isOutdated = false) {
  const predictions = all?.slice(0, isOutdated ? 1 : undefined) ?? [];
  if (stage.changed("models", predictions.length)) parts.chosen = predictions.length - 1;
  if (!stage.changed("prediction", all, parts.chosen) || !predictions.length) return;
  const { probabilities, heat } = predictions[parts.chosen];
  const length = Math.min(picture.width, picture.height); // the network sees the middle square
  const square = { x: (picture.width - length) / 2, y: (picture.height - length) / 2, width: length, height: length };
  /** @param {number} index */
  const choose = (index) => {
    parts.chosen = index;
    stage.host.edit({});
  };
  put(
    parts.heat,
    s("image", { href: heat, opacity: 0.55, ...square }),
    s("rect", { class: "lab-box thin", stroke: "#fff", ...square }),
  );
  put(
    parts.models,
    predictions.map(({ model }, index) => pickChip(model, index === parts.chosen, () => choose(index))),
    smallPrint(probabilities[0][1] < 0.5 ? "Unsure: no class fits this picture well" : "Bright: what decided it"),
  );
  put(
    parts.bars,
    probabilities.map(([name, share]) =>
      h("div", { style: `--share:${100 * share}%` }, h("span", {}, name), h("b", {}, percent(share, 1))),
    ),
  );
}
