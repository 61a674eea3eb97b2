"""Fine-tune's Classifier view."""

import dataclasses
import json
import shutil
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from components.page import specs
from components.page.jobs import Step, Steps
from components.page.protocol import Changes
from components.page.request import Request
from components.page.specs import Token, Upload
from components.page.tab import Tab
from components.server import store
from components.server.running import Needs
from components.tabs import augment, labels
from components.tabs.drawn import Plate, inline
from pipelines.augment import recipes
from pipelines.cache import remembered
from pipelines.finetune import backbones, classifier, evaluation, folders, pace
from pipelines.finetune.classifier import Classifier
from pipelines.finetune.folders import Examples, Sources
from pipelines.finetune.progress import Epoch, Progress
from pipelines.finetune.settings import DEPTHS, TuneSettings
from pipelines.finetune.training import fine_tune
from pipelines.images import tensors
from pipelines.images.drawing import heat
from pipelines.labels.record import class_name
from pipelines.networks.models import ASSETS
from pipelines.settings import Switch, Text

EXAMPLE = ASSETS / "emoji-classes.zip"
MISTAKES = 8
SEEN = ("Edges", "Corners and colours", "Textures", "Parts", "Whole things")  # by the stem, and by each stage


class ClassPicture(Struct):
    key: str
    file: str
    src: str
    is_held_out: bool  # known for the example alone, since it takes reading every picture


class OwnClass(Struct):
    name: str
    count: int
    folders: list[str]  # its names in the zip, if it came from there
    pictures: list[ClassPicture]


class Classes(Struct):
    is_example: bool
    understood: labels.Understood
    classes: list[OwnClass]


class Classified(Struct):
    is_like_a_class: bool
    may_answer_anything: bool  # as a model that was saved without its `Likeness` does
    probabilities: list[tuple[str, float]]
    heat: str


class Misjudged(Struct):
    src: str
    truth: int
    predicted: int
    probability: float


class Training(Struct):
    epochs: tuple[Epoch, ...]
    scratch: tuple[Epoch, ...]
    held_out: int
    confusion: list[list[int]]
    mistakes: list[Misjudged]
    notes: tuple[str, ...]


class OwnModel(Struct):
    classes: tuple[str, ...]
    origin: str
    training: Training | None  # a model that was opened from a file has no figures


def declare(tab: Tab) -> None:
    tune = TuneSettings.specs()
    model = tab.job("model", OwnModel, per_picture=False)
    classes = tab.query("classes", _classes, "model", per_picture=False)
    estimates = tab.query("estimates", _estimates, "light", per_picture=False, volatile=True, reported=False)
    prediction = tab.query("prediction", _prediction, "model", uses=[model])
    tab.control("imagenet", Switch("Ask ImageNet", False), prediction, widget="none", per_picture=True)
    tab.control("archive", specs.files("Zip of class folders"), classes, model, estimates)
    tab.control("added", Token("Class", [], list[Upload]), classes, model, estimates)
    tab.control("renamed", labels.RENAMED, classes, model, estimates)
    tab.control("left_out", specs.Data("Pictures left out", [], list[str]), classes, model, estimates)
    tab.upload("archive", "Upload a zip of class folders", _receive_archive, drops=["classes"])
    tab.control("depth", tune["depth"], model, estimates, widget="menu")
    tab.control("epochs", tune["epochs"], model, estimates)
    with tab.row():
        tab.run_button("Train", tab.command("train", model, _train))
    with tab.fold("Add pictures class by class"):
        tab.control("class_name", Text("Class name", "", 80), hint="cats")
        tab.upload("class", "Add pictures to this class", _receive_class, many=True, needs="class_name")
        tab.button("Back to the example classes", edits=_no_classes())
    with tab.fold("Recipe"):
        for name in ("backbone", "rate", "augment", "scratch"):
            tab.control(name, tune[name], model, estimates)
        tab.control("seed", tune["seed"], classes, model, estimates, widget="seed")
        tab.control("recipe", augment.STEPS, model, when={"augment": True}, mirror=("augment", "steps"))
    with tab.under_downloads():
        tab.upload("model", "Open a saved model", tab.command("open", model, _open_model))
    tab.download("model", "Model", model, _save_model)
    tab.download("script", "Prediction script", prediction, _save_script)


def _no_classes() -> dict[str, object]:
    return {"archive": "", "added": [], "renamed": {}, "left_out": []}


def _sources(request: Request) -> Sources:
    added = [(each.name, store.paths(each.token)) for each in request["added"]]
    archive = store.paths(request["archive"])[0] if request["archive"] else None if added else EXAMPLE
    return Sources(archive, added, labels.renamed(request), request["left_out"])


def _classes(request: Request) -> Classes:
    sources = _sources(request)
    preview = folders.preview(sources)
    classes, held_out = [], _held_out_examples(request["seed"]) if sources.archive == EXAMPLE else ()
    for name, thumbnails in preview.thumbnails.items():
        pictures = [
            ClassPicture(each.key, each.file, inline(each.image, quality=75), each.key in held_out)
            for each in thumbnails
        ]
        classes.append(OwnClass(name, preview.counts[name], preview.folders[name], pictures))
    total = sum(preview.counts.values())
    understood = labels.Understood(["Class folders"], total, None, [], 0, preview.splits, list(preview.notes))
    return Classes(sources.archive == EXAMPLE, understood, classes)


@remembered(16)
def _held_out_examples(seed: int) -> frozenset[str]:
    return folders.read(Sources(EXAMPLE), seed).held_out_keys


def _prediction(request: Request) -> Classified | None:
    """ImageNet has no class for most things, people among them, so it answers only when it is asked."""
    if not request["imagenet"] and not request.has("model"):
        return None
    model = classifier.imagenet() if request["imagenet"] else request.artefact("model", Classifier)
    found, is_own = classifier.predict(model, request.picture.rgb()), not request["imagenet"]
    likeliest, evidence = found.probabilities[: None if is_own else 5], inline(heat(found.evidence.numpy()), "PNG")
    return Classified(found.is_like_a_class, is_own and not model.likeness, likeliest, evidence)


def lesson(request: Request) -> list[Plate]:
    photo = request.picture.rgb()
    plates = [Plate("Your photo", "Its middle square", inline(tensors.as_image(backbones.square(photo) / 255)))]
    for seen, x in zip(SEEN, classifier.activations(classifier.imagenet(), photo), strict=True):
        plates.append(Plate(seen, "{} channels of {}×{}".format(*x.shape), inline(heat(x.mean(0).numpy()), "PNG")))
    return plates


def _estimates(request: Request) -> dict[str, float]:
    """Seconds, for each depth."""
    settings, pictures = request.settings(TuneSettings), folders.count(_sources(request))
    return {depth: pace.seconds(dataclasses.replace(settings, depth=depth), pictures) for depth in DEPTHS}


def _train(request: Request) -> Steps:
    settings, steps = request.settings(TuneSettings), recipes.parse(json.dumps(request["recipe"])).steps
    sources = _sources(request)
    yield Needs(pace.memory(settings, folders.count(sources)), pace.seconds(settings, folders.count(sources)))
    yield Step(0, "Reading the pictures")
    examples, training = folders.read(sources, settings.seed), None
    for progress in fine_tune(examples, settings, steps):
        model, size = None, 0
        if progress.weights and (not training or len(training.epochs) < len(progress.epochs)):
            training, model = _training(examples, progress), progress.classifier(settings.backbone, examples.classes)
            size = sum(each.nbytes for each in progress.weights.values())
        shown = (
            OwnModel(examples.classes, "trained here", replace(training, scratch=progress.scratch))
            if training
            else None
        )
        yield Step(progress.done, progress.doing, shown, model, size)


def _training(examples: Examples, progress: Progress) -> Training:
    assert progress.probabilities is not None
    mistakes = [
        Misjudged(inline(each.image, side=128), each.truth, each.predicted, each.probability)
        for each in evaluation.worst_mistakes(examples, progress.probabilities, MISTAKES)
    ]
    confusion = evaluation.confusion_matrix(examples, progress.probabilities).tolist()
    return Training(progress.epochs, (), len(progress.probabilities), confusion, mistakes, examples.notes)


def _open_model(request: Request) -> Steps:
    (path,) = request.files.paths
    model = classifier.load(path)
    yield Step(
        1, data=OwnModel(model.classes, f"opened from {path.name}", None), artefact=model, size=path.stat().st_size
    )


def _save_model(request: Request, folder: Path) -> Path:
    return request.artefact("model", Classifier).save(folder / "model.safetensors")


def _save_script(_: Request, folder: Path) -> Path:
    return Path(shutil.copy(classifier.SCRIPT, folder / "predict.py"))


def _receive_archive(request: Request) -> Changes:
    folders.preview(Sources(request.files.paths[0]))
    return Changes(_no_classes() | {"archive": request.keep_files()})


def _receive_class(request: Request) -> Changes:
    name = class_name(request["class_name"])
    folders.preview(Sources(added=[(name, request.files.paths)]))
    return Changes({"class_name": ""}, {"added": Upload(request.keep_files(), name)})
