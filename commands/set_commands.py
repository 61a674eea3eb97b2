"""The commands that work on a set as a whole."""

import json
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from commands.journal import each_picture, fingerprint
from commands.output import SHARE_BAR, Output
from pipelines import classes
from pipelines.augment import recipes
from pipelines.boxes import Detections
from pipelines.detect import detectors
from pipelines.detect.settings import DetectSettings
from pipelines.evaluation import class_matching, evaluating, finding, sets
from pipelines.evaluation import predictions as prediction_files
from pipelines.evaluation.figures import Figures
from pipelines.evaluation.finding import Findings
from pipelines.finetune import folders
from pipelines.finetune.progress import Progress
from pipelines.finetune.settings import TuneSettings
from pipelines.finetune.training import fine_tune
from pipelines.images.pictures import Picture
from pipelines.labels import reading, tasks
from pipelines.labels.record import Size

Rows = tuple[Size, list[list[float]], list[float], list[int]]  # a picture's size, and its boxes, scores and classes


def evaluate(output: Output, predictions: Path | None, **given: Any) -> None:
    chosen = class_matching.parse(given.pop("classes"))
    settings, pictures = evaluating.settings_for(given, bool(predictions)), sets.read_labelled([output.source])
    if predictions:
        findings = finding.of_predictions(pictures, prediction_files.read([predictions], pictures, classes.COCO))
    else:
        findings = _searched(output, finding.start(pictures, settings), settings)
    figures = Figures(evaluating.evaluate(findings, settings, chosen), settings)
    for name, text in figures.files():
        output.write(name, text)
    summary = figures.summary()
    output.tell(summary["notes"])
    print("AP {ap:.3f}, AP50 {ap50:.3f}".format(**summary))
    line = "score {score:.2f}, IoU {iou:.2f}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}"
    print(f"At {line.format(**summary)}\nBest at {line.format(**summary['best'])}")


def _searched(output: Output, findings: Findings, settings: DetectSettings) -> Findings:
    """The candidates are what is remembered, so a run with other thresholds needs no network."""
    indices = {image.picture: index for index, image in enumerate(findings.pictures.images) if image.picture}
    detectors.load(settings)

    def work(picture: Picture, _: Path) -> tuple[Rows, dict[str, Path]]:
        found = finding.candidates(picture, settings)
        return (picture.size, found.boxes.tolist(), found.scores.tolist(), found.classes.tolist()), {}

    searched_by = settings.model, settings.weights, findings.names, settings.tiles
    for member, (size, boxes, scores, labels) in each_picture(output, list(indices), searched_by, Rows, work):
        columns = torch.tensor(boxes).reshape(-1, 4), torch.tensor(scores), torch.tensor(labels, dtype=torch.long)
        findings = finding.added(findings, indices[member], (size, Detections(*columns, findings.names)))
    return findings


def labels(output: Output, format: str, size: str, masks: str) -> None:
    with output.scratch() as folder:
        summary, path = tasks.convert([output.source], reading.parse_size(size), {}, format, masks, folder)
        output.keep(path)
    output.tell(summary.notes)
    print(json.dumps(summary.as_record(), indent=2, ensure_ascii=False))


def finetune(output: Output, recipe: str | None, **given: Any) -> None:
    settings, steps = TuneSettings(**given), recipes.from_option(recipe).steps
    examples = folders.read(folders.Sources(output.source), settings.seed)
    output.tell(examples.notes)
    checkpoint = output.state / f"finetune-{fingerprint(settings, steps, output.source)}.safetensors"
    start = Progress.load(checkpoint) if checkpoint.exists() else Progress("")
    with tqdm(total=1, initial=start.done, bar_format=SHARE_BAR) as bar:
        for progress in fine_tune(examples, settings, steps, start):
            bar.set_description(progress.doing, refresh=False)
            bar.update(progress.done - bar.n)
            if progress.checkpoint:
                with output.scratch() as folder:
                    progress.save(folder / checkpoint.name).replace(checkpoint)
    with output.scratch() as folder:
        output.keep(progress.classifier(settings.backbone, examples.classes).save(folder / "model.safetensors"))
    checkpoint.unlink(missing_ok=True)
    summary = {"accuracy": progress.epochs[-1].accuracy, "classes": examples.classes, "notes": examples.notes}
    output.write("summary.json", json.dumps(summary, indent=2, ensure_ascii=False))
    print(f"Accuracy on held-out pictures: {progress.epochs[-1].accuracy:.3f}")
