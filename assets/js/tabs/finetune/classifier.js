// The classes or the run's figures, beside the answer for the shared picture.
import { h, put } from "../../ui/dom.js";
import { counted, percent, pickChip, smallPrint, stat, tally } from "../../ui/parts.js";
import { classList } from "./classes.js";
import { PredictionPane } from "./prediction.js";
import { TrainingCards } from "./training.js";

/** @import { FinetuneTab } from "../../protocol.js" */
/** @import { Shown } from "../../types.js" */
/** @import { Stage } from "../../ui/stage.js" */

/**
 * @param {Stage<FinetuneTab>} stage
 * @returns {(shown: Shown<FinetuneTab>) => boolean} What draws the view.
 */
export function classifierView(stage) {
  /** @type {FinetuneTab["settings"]} */
  let present;
  // The main part shows whichever came last, the classes or a run, unless the visitor picks the other.
  let showsTraining = true;
  /** @type {{ classes?: unknown, isTraining?: boolean }} */
  let last = {};

  return ({ picture, settings, results: { classes, prediction, model } }) => {
    if (!classes && !prediction && !model) return false;
    present = settings;
    const parts = stage.layout("finetune", () => build(picture, stage.host));
    const training = model?.data.training;
    if (last.classes && classes && classes.data !== last.classes) showsTraining = false;
    if (model?.status === "running" && !last.isTraining) showsTraining = true;
    last = { classes: classes?.data, isTraining: model?.status === "running" };

    // A prediction that is behind may be of a model that has gone.
    const answer = prediction?.outdated ? undefined : prediction?.data;
    if (stage.changed("answer", answer, settings.imagenet, Boolean(model))) {
      parts.prediction.show(answer, settings.imagenet, Boolean(model));
    }
    const shownRun = showsTraining && training;
    if (stage.changed("main", Boolean(shownRun) || classes?.data)) {
      put(parts.main, shownRun ? parts.cards.elements : classes && classList(classes.data, stage.host, () => present));
    }
    if (stage.changed("run", shownRun && JSON.stringify([training.epochs, training.scratch])) && shownRun) {
      parts.cards.draw(training, model.data.classes);
    }
    stage.labels(classes && !classes.data.is_example && !shownRun ? classes.data.understood : null);

    const accuracy =
      training &&
      stat(
        percent(training.epochs.at(-1)?.accuracy ?? 0, 1),
        `on ${counted(training.held_out, "held-out picture")}`,
        "accuracy",
      );
    const counts = classes && [
      tally(classes.data.classes.length, "class", "classes"),
      tally(classes.data.understood.pictures, "picture"),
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

/**
 * @param {Shown["picture"]} picture
 * @param {Stage<FinetuneTab>["host"]} host
 */
function build(picture, host) {
  const [main, prediction] = [h("div", { class: "lab-training" }), new PredictionPane(picture, host)];
  return { main, prediction, cards: new TrainingCards(), children: [main, prediction.element] };
}
