"""The Fine-tune tab."""

import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from components import labels, shelf, widgets
from components.messages import Ask, Reply, inline
from components.tab import Tab
from pipelines import tensors
from pipelines.augment import recipes
from pipelines.drawing import heat
from pipelines.errors import LabError
from pipelines.finetune import classifier, folders
from pipelines.finetune.classifier import Classifier
from pipelines.finetune.folders import Examples, Sources
from pipelines.finetune.training import Progress, TuneSettings, fine_tune
from pipelines.models import ASSETS
from pipelines.settings import Text

EXAMPLE = ASSETS / "emoji-classes.zip"
CLASS_NAME = Text("Class name", "", 80)
MISTAKES = 8


def build() -> Tab:
    tab, specs = Tab("finetune", "Fine-tune"), TuneSettings.specs()
    with tab.panel():
        for name in ("archive", "added", "model"):
            tab.state(name, "", private=True)
        tab.state("renamed", "{}", private=True)
        tab.upload("Upload a zip of class folders", _receive_archive)
        tab.controls(specs, "depth", mode="manual", menu=True)
        tab.controls(specs, "epochs", mode="manual")
        with widgets.row():
            tab.button("Train", "start({recipe: Lab.tabs.augment.settings.steps})", kind="lab-start", primary=True)
            tab.button("Stop", "stop()", kind="lab-stop")
        with widgets.fold("Add pictures class by class"):
            tab.control("class_name", CLASS_NAME, "live", placeholder="cats")
            tab.upload("Add pictures to this class", _receive_class, many=True)
            tab.button("Back to the example classes", "edit({archive: '', added: ''})")
        with widgets.fold("Recipe"):
            tab.controls(specs, "backbone", "rate", "seed", "augment", "scratch", mode="manual")
        tab.upload("Open a saved model", _receive_model)
        tab.exports({"model": "Model", "script": "Prediction script"}, _export)
    tab.shows(_show, "model")
    tab.runs(_run)
    return tab


def _sources(ask: Ask) -> Sources:
    added = [(CLASS_NAME.check(name), shelf.paths(token)) for name, token in ask.listed("added")]
    archive = shelf.paths(ask["archive"])[0] if ask["archive"] else None if added else EXAMPLE
    return Sources(archive, added, labels.renamed(ask))


def _show(ask: Ask) -> Reply:
    models = {"ImageNet": classifier.imagenet()} | ({"Your model": _model(ask)} if ask["model"] else {})
    predictions = {name: classifier.predict(model, ask.picture.rgb()) for name, model in models.items()}
    sources = _sources(ask)
    preview, is_example = folders.preview(sources), sources.archive == EXAMPLE
    summary = {"formats": ["Class folders"], "pictures": sum(preview.counts.values()), "splits": preview.splits}
    summary |= {"classes": labels.listed(preview.counts, sources.renamed), "notes": preview.notes}
    return {
        "example": is_example,
        "labels": None if is_example else summary,
        "classes": [
            {
                "name": sources.renamed.get(name, name),
                "count": preview.counts[name],
                "pictures": [inline(image, side=96) for image in images],
            }
            for name, images in preview.thumbnails.items()
        ],
        "predictions": {
            name: {
                "chances": each.chances[: 5 if name == "ImageNet" else None],
                "heat": inline(heat(each.evidence.numpy()), "PNG"),
            }
            for name, each in predictions.items()
        },
    }


def _model(ask: Ask) -> Classifier:
    if not ask["model"]:
        raise LabError("There is no model yet; press Train.")
    return shelf.get(ask["model"], Classifier, "model")


def _run(ask: Ask) -> Iterator[Reply]:
    settings, token = ask.settings(TuneSettings), shelf.new_token()
    yield {"done": 0, "doing": "Reading the pictures"}
    examples = folders.read(_sources(ask), settings.seed)
    verdict: Reply = {
        "notes": examples.notes[:20],
        "held_out": int(examples.held_out.sum()),
    }
    judged_epochs = 0
    for progress in fine_tune(examples, settings, recipes.parse(ask["recipe"] or "[]").steps):
        if progress.weights and len(progress.epochs) != judged_epochs:
            judged_epochs, size = len(progress.epochs), sum(each.nbytes for each in progress.weights.values())
            shelf.put(progress.classifier(settings.backbone, examples.classes), size, token)
            verdict |= {"edit": {"model": token}} | _verdict(examples, progress)
        curves = {
            "epochs": [vars(each) for each in progress.epochs],
            "scratch": [vars(each) for each in progress.scratch],
        }
        yield {"done": progress.done, "doing": progress.doing} | curves | verdict


def _verdict(examples: Examples, progress: Progress) -> Reply:
    assert progress.chances is not None
    rows, count = examples.held_out.nonzero()[:, 0], len(examples.classes)
    truth, (sureness, guess) = examples.labels[rows], progress.chances.max(1)
    worst = [index for index in sureness.argsort(descending=True).tolist() if guess[index] != truth[index]][:MISTAKES]
    return {
        "names": examples.classes,
        "confusion": torch.bincount(truth * count + guess, minlength=count**2).view(count, count).tolist(),
        "mistakes": [
            {
                "src": inline(tensors.as_image(examples.pictures[rows[index]] / 255), side=128),
                "truth": int(truth[index]),
            }
            | {"guess": int(guess[index]), "chance": float(sureness[index])}
            for index in worst
        ],
    }


def _export(ask: Ask, kind: str, folder: Path) -> Path:
    if kind == "script":
        return Path(shutil.copy(classifier.SCRIPT, folder / "predict.py"))
    return _model(ask).save(folder / "model.safetensors")


def _receive_archive(_: Ask, paths: Sequence[str]) -> Reply:
    folders.preview(Sources(paths[0]))
    return {"archive": shelf.put(shelf.Files(tuple(paths))), "added": "", "renamed": "{}"}


def _receive_class(ask: Ask, paths: Sequence[str]) -> Reply:
    if not (name := CLASS_NAME.check(ask["class_name"]).strip()):
        raise LabError("Type the class's name first.")
    return {"added": json.dumps([*ask.listed("added"), [name, shelf.put(shelf.Files(tuple(paths)))]]), "class_name": ""}


def _receive_model(_: Ask, paths: Sequence[str]) -> Reply:
    return {"model": shelf.put(classifier.load(path := Path(paths[0])), path.stat().st_size)}
