"""The Detect tab."""

import base64
import binascii
import io
import shutil
import threading
from functools import partial
from itertools import zip_longest
from pathlib import Path

from msgspec import Struct

from components.page import specs
from components.page.jobs import Step, Steps
from components.page.request import Request
from components.page.tab import Tab
from components.server import files, store
from components.server.running import Needs
from components.tabs.drawn import Box, Shape, shapes
from pipelines import limits
from pipelines.detect import detectors, exports, sliders, ssd
from pipelines.detect.settings import DETECTORS, FORMATS, DetectSettings
from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.networks import device
from pipelines.settings import Switch

HIDDEN = specs.Data("Hidden classes", [], list[str])
_cameras = threading.Semaphore(2)


class Candidate(Struct):
    box: Box
    label: str
    colour: str
    score: int  # in ten-thousandths
    outcomes: list[sliders.Outcome]
    origin: ssd.Origin | None


class Batch(Struct):
    pictures: int
    skipped: list[str]


def build() -> Tab:
    tab, detect_specs = Tab("detect", "Detect"), DetectSettings.specs()
    found, batch = (
        tab.query("candidates", _candidates, "model"),
        tab.job("batch", Batch, per_picture=False, reported=False),
    )
    own_scores = {name: {"score": detector.default_score} for name, detector in DETECTORS.items()}
    prompted = {"model": [name for name, detector in DETECTORS.items() if detector.takes_prompts]}
    tab.control("model", detect_specs["model"], found, batch, presets=own_scores)
    tab.control("prompts", detect_specs["prompts"], found, batch, when=prompted, widget="search")
    tab.control("score", detect_specs["score"], batch)
    tab.control("iou", detect_specs["iou"], batch, when={"method": ("hard", "linear", "diou")})
    tab.note("Gaussian Soft-NMS has no IoU threshold: every overlap lowers a score.", {"method": "gaussian"})
    tab.control("hidden", HIDDEN, per_picture=True)
    with tab.fold("Suppression and tiles"):
        tab.control("method", detect_specs["method"], found, batch, widget="menu")
        for name in ("per_class", "tiles"):
            tab.control(name, detect_specs[name], found, batch)
        tab.control("ghosts", Switch("Show suppressed boxes", True))
    with tab.fold("Camera and many pictures"):
        if not device.ZERO_GPU:  # each frame would spend the visitor's quota
            tab.button("Start or stop the live camera (SSD)", action="toggleCamera")
        tab.call("camera_frame", _camera_frame)
        run_batch = tab.command("batch", batch, _run_batch, download="batch")
        tab.upload("batch", "Detect in several pictures; get a zip", run_batch, many=True)
        tab.download("batch", "Download the last batch", batch, _save_batch)
    for kind, label in FORMATS.items():
        tab.download(kind, label, found, partial(_export, kind))
    return tab


def _settings(request: Request) -> DetectSettings:
    return sliders.snapped(request.settings(DetectSettings))


def _candidates(request: Request) -> list[Candidate]:
    settings = _settings(request)
    found = detectors.candidates(request.picture, settings)
    rows = zip_longest(shapes(found), sliders.trace(found, settings), ssd.origins(found, request.picture.size))
    return [
        Candidate(shape.box, shape.label, shape.colour, trace.score, trace.outcomes, origin)
        for shape, trace, origin in rows
    ]


def _export(kind: str, request: Request, folder: Path) -> Path:
    return exports.export(request.picture, _settings(request), request["hidden"], kind, folder)


def _run_batch(request: Request) -> Steps:
    paths = request.files.paths
    yield Needs(200 * limits.MB, None)
    for count, skipped, archive in exports.export_many(paths, _settings(request), files.new_folder("kept")):
        if archive:
            token = store.put(store.Files((archive,)), request.owner)
            yield Step(1, data=Batch(count, skipped), artefact=token)
        else:
            yield Step(count / (len(paths) + 1), f"Picture {count} of {len(paths)}")


def _save_batch(request: Request, folder: Path) -> Path:
    return Path(shutil.copy(store.paths(request.artefact("batch", str))[0], folder))


def _camera_frame(request: Request) -> list[Shape] | None:
    """The SSD on one frame. The page sends the next only when this returns, and a busy server drops it."""
    if device.ZERO_GPU or not _cameras.acquire(blocking=False):
        return None
    try:
        frame = pictures.decode(io.BytesIO(base64.b64decode(str(request.argument).partition(",")[2])), 1024)
        return shapes(detectors.detect_frame(pictures.over_white(frame), _settings(request)))
    except binascii.Error as error:
        raise LabError("The camera's frame could not be read.") from error
    finally:
        _cameras.release()
