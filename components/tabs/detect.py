"""The Detect tab: its controls, and the Photo view. The Data set view is in detect_set.py."""

import base64
import binascii
import io
import threading
from functools import partial
from itertools import zip_longest
from pathlib import Path

import torch
from msgspec import Struct

from components.page import specs
from components.page.request import Request
from components.page.tab import Tab
from components.server import store
from components.tabs import detect_inputs as inputs
from components.tabs import detect_set, taught
from components.tabs.drawn import Box, Shape, shapes
from pipelines import limits
from pipelines.boxes import Detections
from pipelines.detect import detectors, exports, sliders, ssd
from pipelines.detect.settings import DETECTORS, FORMATS, MODEL, PREDICTIONS_SCORE, DetectSettings
from pipelines.errors import LabError
from pipelines.evaluation.advice import GOALS
from pipelines.images import pictures
from pipelines.networks import device
from pipelines.settings import Choice, Switch

PURPOSE = "Find the objects in a photo, or score a detector on your labelled pictures."
VIEW = Choice("View", "photo", {"photo": "Photo", "set": "Data set"})
SOURCE = Choice(
    MODEL.label,
    MODEL.default,
    {**MODEL.options, inputs.TAUGHT: "The one that you taught", inputs.OWN: "Your model's predictions"},
)
PANEL = Choice("Panel", "thresholds", {"thresholds": "Thresholds", "classes": "Classes", "errors": "Errors"})
HIDDEN = specs.Data("Hidden classes", [], list[str])
LESSON_MODEL = Choice("Lesson's detector", "ssd", {"ssd": "SSD", "detr": "DETR"})
LESSON_BOXES = 24
_cameras = threading.Semaphore(2)


class Candidate(Struct):
    box: Box
    label: str
    colour: str
    score: int  # in ten-thousandths
    outcomes: list[sliders.Outcome]
    origin: ssd.Origin | None

    def reaches(self, threshold: float) -> bool:
        return self.score >= round(threshold * sliders.SCORE_UNITS)


class Lent(Struct):
    score: float
    picture: str | None  # None for the open one


class Focus(Struct):
    """What the gallery is narrowed to. A class that is "" is none, as in the confusion matrix's margins."""

    kind: str | None
    size: str | None
    label: str | None
    cell: tuple[str, str] | None  # the true class, and the one found


def build() -> Tab:
    tab, own = Tab("detect", "Detect", PURPOSE), DetectSettings.specs()
    photo, in_set, predicted = {"view": "photo"}, {"view": "set"}, {"model": inputs.OWN}
    found = tab.query("candidates", _candidates, "model", when=photo)
    searched = tab.job("searched", detect_set.Searched, when=in_set, per_picture=False, reported=False)
    of_set = partial(tab.query, lane="model", when=in_set, per_picture=False, uses=[searched])
    scored = (
        of_set("scored", detect_set.scored, asked="meanwhile"),
        of_set("stills", detect_set.stills, asked="in report"),
    )
    every = found, searched, *scored
    tab.command("search", searched, detect_set.search, automatic=True)
    tab.command("carry_on", searched, detect_set.search, continues=[searched])

    tab.control("view", VIEW, widget="views")
    tab.control("set_files", specs.files("Data set"), *every, separates=True)
    tab.control("set_labels", specs.files("Data set's labels"), *every, separates=True)
    with tab.row(in_set):
        taking = partial(
            tab.upload, target=inputs.receive_set, many=True, when=in_set, most_pictures=limits.SET_PICTURES
        )
        taking("set", "Add a zip or files", drops=("photo", "pictures", "labelled", "labels", "classes"))
        taking("folder", "Add a folder", folder=True)
    example = {"set_files": store.LABELLED_EXAMPLE, "set_labels": "", "predictions": store.EXAMPLE_PREDICTIONS}
    example_view = {"model": inputs.OWN, "score": PREDICTIONS_SCORE, "matching": {}, "focus": None}
    tab.button("Show a labelled example", edits=example | example_view, when=in_set | {"set_files": ""})

    presets = {name: {"score": each.default_score} for name, each in DETECTORS.items()}
    presets[inputs.OWN] = {"score": PREDICTIONS_SCORE}
    tab.control("model", SOURCE, *every, widget="menu", separates=True, presets=presets)
    prompted = {"model": [name for name, detector in DETECTORS.items() if detector.takes_prompts]}
    tab.control("prompts", own["prompts"], *every, when=prompted, widget="search", separates=True)
    taught.add_setting(tab, *every, when={"model": inputs.TAUGHT}, separates=True)
    tab.control("scored_for", specs.Data("Taught detector whose score is set", "", str), private=True)
    tab.control("lent", specs.Data("One picture's own threshold", None, Lent | None), private=True)
    tab.button("Teach or open a detector", action="teach", when={"model": inputs.TAUGHT})
    tab.control("predictions", specs.files("Predictions"), *every, when=predicted, separates=True)
    tab.upload("predictions", "Upload your model's predictions", inputs.receive_predictions, many=True, when=predicted)
    tab.control("set_picture", specs.Data("Place in the data set", "", str), found, per_picture=True, when=predicted)
    tab.control("score", own["score"])
    tab.control("iou", own["iou"], when={"method": ("hard", "linear", "diou")})
    tab.note("Gaussian Soft-NMS has no IoU threshold: every overlap lowers a score.", {"method": "gaussian"})

    tab.control("hidden", HIDDEN, per_picture=True, when=photo)
    tab.control("matching", specs.Data("Matched classes", {}, dict[str, str]), *scored, when=in_set)
    tab.control("focus", specs.Data("Gallery filter", None, Focus | None), when=in_set)
    tab.control("panel", PANEL, widget="none", when=in_set)
    tab.control("goal", Choice("Goal", "f1", GOALS), widget="none", when=in_set)
    with tab.fold("Suppression and tiles"):
        tab.control("method", own["method"], found, *scored, widget="menu")
        tab.control("per_class", own["per_class"], found, *scored)
        tab.control("tiles", own["tiles"], *every, when={"model": [*DETECTORS, inputs.TAUGHT]}, separates=True)
        tab.control("ghosts", Switch("Show suppressed boxes", True), when=photo)
    if not device.ZERO_GPU:  # each frame would spend the visitor's quota
        with tab.fold("Camera", photo):
            tab.button("Start or stop the live camera", action="toggleCamera")
    lesson = tab.lesson(_lesson, "model")
    tab.control("lesson_model", LESSON_MODEL, lesson, widget="none", separates=True, private=True)
    tab.call("camera_frame", _camera_frame)
    tab.call("close_up", detect_set.close_up)
    tab.call("thumbnails", detect_set.thumbnails)
    tab.call("set_picture", detect_set.as_picture)
    for kind, label in FORMATS.items():
        tab.download(kind, label, found, partial(_export, kind))
    for name, (label, save) in detect_set.DOWNLOADS.items():
        tab.download(name, label, scored[0], save)
    return tab


def _found(request: Request) -> Detections:
    if request["model"] == inputs.OWN:
        return inputs.predicted_for_picture(request)
    return detectors.candidates(request.picture, inputs.settings(request))


def _candidates(request: Request) -> list[Candidate]:
    return traced(_found(request), inputs.settings(request), request.picture)


def traced(found: Detections, settings: DetectSettings, picture: pictures.Picture) -> list[Candidate]:
    traces, origins = sliders.trace(found, settings), detectors.origins(found, picture.size, settings)
    return [
        Candidate(shape.box, shape.label, shape.colour, trace.score, trace.outcomes, origin)
        for shape, trace, origin in zip_longest(shapes(found), traces, origins)
    ]


def _lesson(request: Request) -> list[Candidate]:
    """The best few candidates, whatever their classes and however low their scores."""
    settings = DetectSettings(model=request["lesson_model"], per_class=False)
    found = detectors.candidates(request.picture, settings)
    return traced(found[found.scores >= sliders.LEAST_SCORE][:LESSON_BOXES], settings, request.picture)


def _export(kind: str, request: Request, folder: Path) -> Path:
    settings, hidden = inputs.settings(request), request["hidden"]
    found = detectors.kept(_found(request), settings)
    found = found[torch.tensor([label not in hidden for label in found.labels], dtype=torch.bool)]
    return exports.export(request.picture, found, inputs.recorded(request), kind, folder)


def _camera_frame(request: Request) -> list[Shape] | None:
    """The page sends the next frame only when this returns, and a busy server drops it."""
    if device.ZERO_GPU or not _cameras.acquire(blocking=False):
        return None
    try:
        frame = pictures.decode(io.BytesIO(base64.b64decode(str(request.argument).partition(",")[2])), 1024)
        return shapes(detectors.detect_frame(pictures.over_white(frame), inputs.settings(request)))
    except binascii.Error as error:
        raise LabError("The camera's frame could not be read.") from error
    finally:
        _cameras.release()
