"""Fine-tune's Detector view: its controls, and training. The labelling is in finetune_labels.py."""

import dataclasses
import json
from functools import partial
from pathlib import Path

from msgspec import Struct

from components.page import specs
from components.page.jobs import Step, Steps
from components.page.request import Request
from components.page.specs import Token, Upload
from components.page.tab import Tab
from components.server import apart
from components.server.running import Needs
from components.tabs import augment, set_pictures
from components.tabs import finetune_labels as labelling
from components.tabs.drawn import DrawnBox, Shape, shapes
from pipelines import classes, limits
from pipelines.augment import recipes
from pipelines.detect import ssd
from pipelines.labels.settings import FORMAT
from pipelines.settings import Choice, Text
from pipelines.teach import detector, exporting, pace, scoring, splitting
from pipelines.teach.detector import TaughtDetector
from pipelines.teach.settings import PLANS, TeachSettings
from pipelines.teach.splitting import Split
from pipelines.teach.training import Progress, teach

PANEL = Choice("Panel", "label", {"label": "Label", "training": "Training"})
SHOWN_PICTURES, SHOWN_SIDE = 4, 480


class HeldOut(Struct):
    path: str  # in the set
    name: str
    width: int
    height: int
    src: str
    boxes: list[Shape]


class Teaching(Struct):
    trained_on: int
    held_out: int
    losses: tuple[tuple[int, float, float], ...]  # a step, the class loss and the box loss
    curve: tuple[tuple[int, float], ...]  # a step, and AP50
    pictures: list[HeldOut]
    caveat: str | None
    notes: list[str]


class TaughtClass(Struct):
    name: str
    colour: str
    ap50: float | None


class OwnDetector(Struct):
    classes: list[TaughtClass]
    score: float
    ap50: float | None
    features: list[str]  # what is special about it
    origin: str
    teaching: Teaching | None  # a model that was opened from a file has none


def declare(tab: Tab) -> None:
    own = TeachSettings.specs()
    taught = tab.job("detector", OwnDetector, per_picture=False)
    of_photos = partial(tab.query, per_picture=False, reported=False)
    photos = of_photos("photos", labelling.photos, "model")
    times = of_photos("times", _times, "light", volatile=True)
    suggestions = of_photos("suggestions", labelling.suggestions, "model", uses=[taught], when={"panel": "label"})

    tab.control("photos", Token("Added pictures", [], list[Upload]), photos, times, suggestions, taught)
    tab.control("drawn", specs.Data("Drawn boxes", {}, dict[str, list[DrawnBox]]), taught, private=True)
    tab.control("box_names", specs.Data("Renamed classes", {}, dict[str, str]), taught, private=True)
    tab.control("box_classes", specs.Data("Added classes", [], list[str]), private=True)
    tab.control("photo", specs.Data("Picture being labelled", "", str), suggestions)
    tab.control("panel", PANEL, widget="views")
    with tab.row():
        adding = partial(tab.upload, target=labelling.receive, many=True, most_pictures=limits.SET_PICTURES)
        adding("photos", "Add photos or a zip", drops=("photo", "pictures", "labelled", "labels"))
        adding("folder", "Add a folder", folder=True)
    tab.control("quality", dataclasses.replace(own["quality"], default="quick"), taught)  # type: ignore[arg-type]
    with tab.row():
        tab.run_button("Train", tab.command("teach", taught, _teach), edits={"panel": "training"})
    tab.control("suggest", labelling.SUGGEST, suggestions)
    tab.control(
        "wanted", Text("What to suggest", ""), suggestions, when={"suggest": "name"}, widget="search", hint="mug"
    )
    with tab.fold("Recipe"):
        tab.control("teach_seed", own["seed"], taught, widget="seed")
        tab.control("teach_augment", own["augment"], taught)
        tab.control("teach_recipe", augment.STEPS, taught, when={"teach_augment": True}, mirror=("augment", "steps"))
        tab.button("Back to the example pictures", edits={"photos": []})
    with tab.under_downloads():
        opening = tab.command("open_detector", taught, _open)
        tab.upload("detector", "Open a saved detector", opening, edits={"panel": "training"})
    tab.call("close_up", labelling.close_up)
    tab.call("thumbnails", labelling.thumbnails)
    tab.call("as_picture", labelling.as_picture)
    tab.call("colours", labelling.colours)
    tab.download("detector", "Model", taught, _save)
    tab.download("onnx", "ONNX", taught, _save_onnx)
    for format, title in FORMAT.options.items():
        tab.download(format, title, photos, partial(labelling.save, format), saves="drawn")


def _times(request: Request) -> dict[str, float]:
    """Seconds for each quality, were every picture labelled."""
    return {quality: pace.seconds(quality, len(labelling.pictures_of(request).keys)) for quality in PLANS}


def _teach(request: Request) -> Steps:
    settings = TeachSettings(request["teach_seed"], request["quality"], request["teach_augment"])
    recipe, images = recipes.parse(json.dumps(request["teach_recipe"])).steps, labelling.labelled(request).images
    yield Needs(pace.memory(settings.quality, len(images)), pace.seconds(settings.quality, len(images)))
    yield Step(0, "Reading the pictures")
    split, sent = splitting.split(images, pace.plan_for(settings.quality), settings.seed), None
    unlabelled = len(labelling.pictures_of(request).keys) - sum(bool(image.picture) for image in images)
    notes = [f"Pictures left out for not being labelled yet: {unlabelled:,}."] * (unlabelled > 0)
    for progress in teach(split, settings, recipe):
        if not (taught := progress.detector):
            yield Step(progress.done, progress.doing)
            continue
        shown = _described(taught, "trained here", _teaching(split, progress, notes), dict(progress.scores.by_class))
        yield _step(progress.done, progress.doing, shown, taught, is_new=taught is not sent)
        sent = taught


def _step(done: float, doing: str, shown: OwnDetector, taught: TaughtDetector, is_new: bool = True) -> Step:
    return Step(done, doing, shown, taught if is_new else None, taught.nbytes, {"mirrored": {"score": shown.score}})


def _teaching(split: Split, progress: Progress, notes: list[str]) -> Teaching:
    found = zip(split.held_out, progress.scores.found, strict=True)
    pictures = [
        HeldOut(
            str(image.picture),
            image.file,
            *image.size,
            set_pictures.thumbnail(image.picture, SHOWN_SIDE),
            shapes(boxes),
        )
        for image, boxes in sorted(found, key=lambda pair: not pair[0].objects)[:SHOWN_PICTURES]
        if image.picture and image.size
    ]
    caveat, counts = scoring.caveat(split.held_out, progress.scores), (len(split.training), len(split.held_out))
    return Teaching(*counts, progress.losses, progress.curve, pictures, caveat, [*notes, *split.notes])


def _described(taught: TaughtDetector, origin: str, teaching: Teaching | None, ap50: dict[str, float]) -> OwnDetector:
    about = taught.about
    features = {
        "Its anchors were fitted to your boxes.": about.levels != ssd.LEVELS,
        "It takes a second look at each box, since that told the classes apart better.": taught.looks_twice,
    }
    colours = classes.palette_of_set(about.classes)
    listed = [TaughtClass(name, colours[name], ap50.get(name)) for name in about.classes]
    return OwnDetector(
        listed, about.score, about.ap50, [text for text, has in features.items() if has], origin, teaching
    )


def _open(request: Request) -> Steps:
    (path,) = request.files.paths
    taught = detector.load(path)
    yield _step(1, "", _described(taught, f"opened from {path.name}", None, {}), taught)


def _save(request: Request, folder: Path) -> Path:
    return request.artefact("detector", TaughtDetector).save(folder / "detector.safetensors")


def _save_onnx(request: Request, folder: Path) -> Path:
    return apart.always(exporting.save_onnx, request.artefact("detector", TaughtDetector), folder / "detector.onnx")
