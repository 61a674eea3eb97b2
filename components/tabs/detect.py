"""The Detect tab."""

import base64
import binascii
import io
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from components import files, running, shelf, widgets
from components.messages import Ask, Reply, shapes
from components.tab import PRIVATE, Tab
from pipelines import boxes, device, pictures
from pipelines.anchors import grid
from pipelines.boxes import Detections
from pipelines.detect import detectors, exports, ssd
from pipelines.detect.detectors import DetectSettings
from pipelines.detect.suppression import suppress
from pipelines.errors import LabError
from pipelines.settings import Switch

STEPS = 100  # of each slider
_cameras = threading.Semaphore(2)


def build() -> Tab:
    tab, specs = Tab("detect", "Detect"), DetectSettings.specs()
    with tab.panel(camera_frame):
        model = tab.control("model", specs["model"])
        model.input(None, model, js="(model) => { Lab.tabs.detect.edit({model, score: Lab.scores[model]}) }", **PRIVATE)
        tab.control(
            "prompts",
            specs["prompts"],
            "manual",
            when={"model": "owlvit"},
            info="Commas between them; Enter to search",
        )
        tab.controls(specs, "score", mode="live")
        tab.controls(specs, "iou", mode="live", when={"method": ("hard", "linear", "diou")})
        widgets.note("Gaussian Soft-NMS has no IoU threshold: every overlap lowers a score.", {"method": "gaussian"})
        tab.state("hidden", "[]", "live", per_picture=True, label="Hidden classes")
        with widgets.fold("Suppression and tiles"):
            tab.controls(specs, "method", menu=True)
            tab.controls(specs, "per_class", "tiles")
            tab.control("ghosts", Switch("Show suppressed boxes", True), "live")
        with widgets.fold("Camera and many pictures"):
            if not device.ZERO_GPU:  # each frame would spend the visitor's quota
                tab.button("Start or stop the live camera (SSD)", "toggleCamera()")
            tab.state("batch", "", "manual", private=True)
            tab.upload("Detect in several pictures, as a zip", _receive_batch, many=True)
        tab.exports(exports.FORMATS, _export)
    tab.shows(_show, "model")
    tab.runs(_run_batch)
    return tab


def _show(ask: Ask) -> Reply:
    """Each candidate with its fate at every step of the IoU slider, so that both sliders need no server."""
    settings = _settings(ask)
    found = detectors.candidates(ask.picture, settings)
    thresholds = [0.0] if settings.method == "gaussian" else (np.arange(STEPS + 1) / STEPS).tolist()
    fates = suppress(found, thresholds, settings.method, settings.per_class, floor=1 / STEPS)
    scores = np.floor(fates.scores.astype(float) * 1e4).astype(int) * (fates.scores >= 1 / STEPS)
    candidates = shapes(found)
    for index, (candidate, score) in enumerate(zip(candidates, found.scores.tolist(), strict=True)):
        left, rivals = scores[:, index], fates.rivals[:, index]
        changes = np.flatnonzero(np.r_[True, (np.diff(left) != 0) | (np.diff(rivals) != 0)])
        overlaps = np.round(fates.overlaps[index, rivals[changes]] * 1e3).astype(int)
        candidate["start"] = int(score * 1e4)
        candidate["fates"] = np.stack([changes, left[changes], rivals[changes], overlaps], axis=1).tolist()
    for candidate, origin in zip(candidates, _origins(found, ask.picture.size), strict=False):
        candidate["origin"] = origin
    return {"candidates": candidates, "method": settings.method}


def _origins(found: Detections, size: tuple[int, int]) -> Iterator[Reply]:
    """The feature map, cell and anchor of each of the SSD's boxes, and the offsets that moved it."""
    if found.anchors is None:
        return
    anchors = ssd.ANCHORS[found.anchors] * torch.tensor(size * 2)
    offsets = boxes.encode_offsets(anchors, found.boxes).double().round(decimals=2)
    for index, anchor, offset in zip(found.anchors.tolist(), anchors.round().tolist(), offsets.tolist(), strict=True):
        level, column, row = grid.locate(ssd.LEVELS, index)
        yield {"map": ssd.LEVELS[level].columns, "cell": [column, row], "anchor": anchor, "offsets": offset}


def _settings(ask: Ask) -> DetectSettings:
    """A typed threshold takes the slider's nearest step, as it does on screen."""
    settings = ask.settings(DetectSettings)
    return replace(
        settings, score=int(settings.score * STEPS + 0.5) / STEPS, iou=int(settings.iou * STEPS + 0.5) / STEPS
    )


def _export(ask: Ask, kind: str, folder: Path) -> Path:
    return exports.export(ask.picture, _settings(ask), ask.listed("hidden"), kind, folder)


def _receive_batch(_: Ask, paths: Sequence[str]) -> Reply:
    return {"batch": shelf.put(shelf.Files(tuple(paths))), "start": True}


def _run_batch(ask: Ask) -> Iterator[Reply]:
    paths = shelf.paths(ask["batch"])
    for count, skipped, archive in exports.export_many(paths, _settings(ask), files.new_folder()):
        progress = {"done": count / len(paths), "doing": f"Picture {count} of {len(paths)}", "notes": skipped}
        yield progress | {"download": archive and files.url(archive)}


def camera_frame(text: str) -> Reply:
    """The SSD on one frame. The page sends the next only when this returns, and a busy server drops it."""
    if device.ZERO_GPU or not _cameras.acquire(blocking=False):
        return {"dropped": True}
    try:
        ask = Ask(text)
        try:
            frame = pictures.decode(io.BytesIO(base64.b64decode(str(ask["frame"]).partition(",")[2])), 1024)
        except binascii.Error as error:
            raise LabError("The camera's frame could not be read.") from error
        return {"boxes": shapes(detectors.detect_frame(pictures.over_white(frame), _settings(ask)))}
    except Exception as error:
        return {"error": running.explain(error)}
    finally:
        _cameras.release()
