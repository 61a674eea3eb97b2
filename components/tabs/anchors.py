"""The Anchors tab."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from components.page import specs
from components.page.protocol import Changes
from components.page.request import Request
from components.page.tab import Condition, Tab
from components.server import apart, store
from components.tabs import labels, taught
from components.tabs.drawn import Box, DrawnBox, Shape, as_box, as_rows, shapes
from components.tabs.labels import Understood
from pipelines import classes
from pipelines.anchors import fitting, grid, typed
from pipelines.anchors.layout import Layout, Positive
from pipelines.anchors.settings import LEVEL_PRESETS, THRESHOLD, AnchorSettings, at_pixel, pixel
from pipelines.boxes import Detections
from pipelines.detect import ssd
from pipelines.detect.detectors import detect
from pipelines.detect.settings import DetectSettings
from pipelines.errors import AwaitedError, LabError
from pipelines.labels import reading, tasks
from pipelines.labels.detections import as_annotations, of_image
from pipelines.labels.drawn import read_boxes
from pipelines.labels.record import LabelledImage
from pipelines.labels.settings import FORMAT, MASK_FORM, SIZE
from pipelines.settings import Choice, Switch, Text
from pipelines.teach.detector import TaughtDetector

PURPOSE = "See the fixed boxes that a detector starts from, and fit them to your objects."
VIEW = Choice("View", "pixel", {"pixel": "Pixel", "levels": "Multiscale", "label": "Label", "fit": "Fit"})
LEVELS = Text("Levels: map | sizes | ratios", LEVEL_PRESETS["SSD300"])
PLOTTED_BOXES = 3000


class PixelAnchor(Struct):
    size: float
    ratio: float
    box: Box  # normalised
    colour: str


class AtPixel(Struct):
    count: int
    point: tuple[int, int]
    anchors: list[PixelAnchor]


class FeatureMap(Struct):
    columns: int
    rows: int
    sizes: tuple[float, ...]
    count: int
    colour: str
    first_cell: list[Box]  # normalised


class Labelling(Struct):
    levels: list[FeatureMap]
    truth: list[Shape]
    positives: list[Positive]  # at the lowest threshold, so that the slider needs no server
    heat: list[list[float]]  # each level's best IoU in each cell
    labels: Understood | None


class Coverage(Struct):
    sizes: str  # as they are typed
    ratios: str
    shapes: list[tuple[float, float]]
    coverage: float
    mean_iou: float


class Fitted(Struct):
    count: int
    boxes: list[tuple[float, float]]
    before: Coverage
    after: Coverage
    labels: Understood | None


def build() -> Tab:
    tab, anchor_specs = Tab("anchors", "Anchors", PURPOSE), AnchorSettings.specs()
    in_label, in_fit, on_maps = {"view": "label"}, {"view": "fit"}, {"view": ("levels", "label")}
    typed_maps: Condition = {**on_maps, "use_taught": False}
    at_point = tab.query("pixel", _pixel, "light", when={"view": "pixel"})
    maps = tab.query("levels", _levels, "light", when={"view": "levels"})
    labelled = tab.query("label", _label, "model", when=in_label)
    fitted = tab.query("fit", _fit, "model", when=in_fit)
    tab.control("view", VIEW, widget="views")
    for name in ("x", "y"):
        tab.control(name, specs.Data(name, None, float | None), at_point, per_picture=True, when={"view": "pixel"})
    for name in ("sizes", "ratios"):
        tab.control(name, anchor_specs[name], at_point, fitted, when={"view": ("pixel", "fit")})
    tab.control("threshold", THRESHOLD, when=in_label)
    tab.control("heat", Switch("Heat map of each cell's best IoU", False), when=in_label)
    tab.control("boxes", specs.Data("Drawn boxes", None, list[DrawnBox] | None), labelled, fitted, per_picture=True)
    labels.add_picture_labels(tab, labelled, fitted)
    tab.control("renamed", labels.RENAMED, labelled, fitted)
    with tab.row(in_label):
        tab.button("Detect", edits={"boxes": None, "label_files": ""})
        receive = partial(labels.receive_for_picture, boxes=None)
        tab.upload("boxes", "Upload boxes", receive, many=True, when=in_label, drops=["labels"])
        tab.button("Clear", edits={"boxes": [], "label_files": ""})
    as_taught = {"true": {"preset": ssd.PRESET}}
    with tab.row(typed_maps):
        for label, name in (("Fine maps", "SSD300"), ("Coarse maps", "d2l")):
            tab.button(label, edits={"levels": LEVEL_PRESETS[name], "preset": name.lower()})
    taught.add_switch(tab, "Your taught detector's anchors", maps, labelled, when=on_maps, presets=as_taught)
    tab.control("data", specs.files("Uploaded data set"), fitted)
    tab.upload("data", labels.UPLOAD, _receive_data, many=True, when=in_fit, drops=("labels", "labelled"))
    tab.control("yolo_size", SIZE, fitted, when=in_fit, hint="640x480")
    with tab.fold("Levels and convention"):
        tab.control("levels", LEVELS, maps, labelled, when=typed_maps, widget="lines")
        tab.note(
            "The fine maps are SSD300's, and the coarse ones are from the book Dive into Deep Learning (d2l).",
            typed_maps,
        )
        tab.control("preset", replace(anchor_specs["preset"], default="ssd300"), at_point, maps, labelled, fitted)  # type: ignore[arg-type]
    with tab.fold("Convert the labels", in_fit), tab.row():
        for format, title in FORMAT.options.items():
            tab.download(format, f"As {title}", fitted, partial(_convert, format))
    for output, document in (
        (at_point, _pixel_file),
        (maps, _levels_file),
        (labelled, _label_file),
        (fitted, _fit_file),
    ):
        tab.download(output.info.name, "Anchors as JSON", output, partial(_save, document))
    return tab


def _pixel(request: Request) -> AtPixel:
    return of_pixel(request, request.settings(AnchorSettings))


def of_pixel(request: Request, settings: AnchorSettings) -> AtPixel:
    size = request.picture.size
    level, point = settings.per_pixel(size), pixel(size, request["x"], request["y"])
    anchors = zip(grid.pairs(level, settings.preset), at_pixel(level, point, settings.preset).tolist(), strict=True)
    listed = [PixelAnchor(*pair, as_box(box, 8), classes.nth_colour(n)) for n, (pair, box) in enumerate(anchors)]
    return AtPixel(level.count, point, listed)


def _layout(request: Request) -> Layout:
    detector = taught.if_switched_on(request)
    return Layout(
        detector.about.levels if detector else typed.levels(request["levels"]), request["preset"], request.picture.size
    )


def _levels(request: Request) -> list[FeatureMap]:
    layout = _layout(request)
    return [
        FeatureMap(
            level.columns,
            level.rows,
            level.sizes,
            level.count,
            classes.nth_colour(index),
            [as_box(box, 6) for box in layout.first_cell(level).tolist()],
        )
        for index, level in enumerate(layout.levels)
    ]


def _truth(request: Request, detector: TaughtDetector | None = None) -> tuple[Detections, Understood | None]:
    """Drawn boxes, or else uploaded ones, or else the detector's."""
    own, understood = labels.of_picture(request) if request["label_files"] else (None, None)
    if request["boxes"] is not None:
        return read_boxes(as_rows(request["boxes"]), request.picture.size), understood
    if understood:
        return of_image(own.images[0]) if own else Detections.of([], []), understood
    return detect(request.picture, DetectSettings(weights=detector)), None


def _label(request: Request) -> Labelling:
    layout, (truth, understood) = _layout(request), _truth(request, taught.if_switched_on(request))
    if not truth:
        return Labelling(_levels(request), [], [], [], understood)
    matches = layout.match(truth)
    heat = [each.double().round(decimals=2).tolist() for each in matches.best_per_cell(layout.levels)]
    return Labelling(_levels(request), shapes(truth), layout.positives(matches, THRESHOLD.low), heat, understood)


def _measured(request: Request) -> tuple[tasks.Summary, np.ndarray]:
    summary, sizes = labels.measure(store.paths(request["data"]), reading.parse_size(request["yolo_size"]))
    if isinstance(sizes, LabError):
        raise LabError(str(sizes))
    return summary, sizes


def _fits(request: Request) -> tuple[np.ndarray, fitting.Fit, fitting.Fit]:
    """The boxes' shapes, and how the typed anchors and the fitted ones cover them."""
    if request["data"]:
        sizes = _measured(request)[1]
    else:
        if not (truth := _truth(request)[0]):
            raise AwaitedError("This picture has no boxes to fit anchors to; upload labels, or draw some under Label.")
        sizes = tasks.box_sizes([LabelledImage("", request.picture.size, as_annotations(truth))])
    level, preset = request.settings(AnchorSettings).per_pixel((1, 1)), request["preset"]
    boxes = fitting.box_shapes(sizes, preset)
    return boxes, fitting.assess(level, boxes, preset), fitting.improve(level, boxes, preset)


def _fit(request: Request) -> Fitted:
    boxes, *fits = _fits(request)
    before, after = (
        Coverage(
            typed.write_numbers(fit.level.sizes),
            typed.write_numbers(fit.level.ratios),
            fit.shapes.tolist(),
            fit.coverage,
            fit.mean_iou,
        )
        for fit in fits
    )
    plotted = boxes[:: 1 + len(boxes) // PLOTTED_BOXES].astype(float).round(4).tolist()
    understood = labels.understood(_measured(request)[0], labels.renamed(request)) if request["data"] else None
    return Fitted(len(boxes), plotted, before, after, understood)


def _heading(request: Request) -> dict[str, Any]:
    return {"version": 1, "width": request.picture.width, "height": request.picture.height, "preset": request["preset"]}


def _pixel_file(request: Request) -> dict[str, Any]:
    level = request.settings(AnchorSettings).per_pixel(request.picture.size)
    return _heading(request) | {"sizes": level.sizes, "ratios": level.ratios} | msgspec.to_builtins(_pixel(request))


def _levels_file(request: Request) -> dict[str, Any]:
    layout = _layout(request)
    return _heading(request) | {"levels": [vars(level) for level in layout.levels], "anchors": layout.anchors.tolist()}


def _label_file(request: Request) -> dict[str, Any]:
    if not (truth := _truth(request, taught.if_switched_on(request))[0]):
        return _levels_file(request)
    targets, offsets = _layout(request).match(truth).targets(truth.classes, request["threshold"])
    labelled = {"classes": truth.names, "labels": targets.tolist(), "offsets": offsets.tolist()}
    return _levels_file(request) | {"threshold": request["threshold"]} | labelled


def _fit_file(request: Request) -> dict[str, Any]:
    boxes, before, after = _fits(request)
    return after.document() | {
        "preset": request["preset"],
        "boxes": len(boxes),
        "before": before.document(),
        "version": 2,
    }


def _save(document: Any, request: Request, folder: Path) -> Path:
    (path := folder / "anchors.json").write_text(json.dumps(document(request)))
    return path


def _convert(format: str, request: Request, folder: Path) -> Path:
    if not request["data"]:
        raise AwaitedError("There are no labels to convert yet; upload some.")
    paths, size = store.paths(request["data"]), reading.parse_size(request["yolo_size"])
    return apart.run(tasks.convert, paths, size, labels.renamed(request), format, MASK_FORM.default, folder)[1]


def _receive_data(request: Request) -> Changes:
    labels.measure(request.files.paths, reading.parse_size(request["yolo_size"]))
    return Changes({"data": request.keep_files(), "renamed": {}})
