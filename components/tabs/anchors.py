"""The Anchors tab."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from components import labels, shelf, widgets
from components.messages import Ask, Reply, dump, shapes
from components.tab import Tab
from pipelines import classes
from pipelines.anchors import fitting, grid, labelling, typed
from pipelines.anchors.settings import LEVEL_PRESETS, THRESHOLD, AnchorSettings, at_pixel, pixel
from pipelines.boxes import Detections
from pipelines.detect.detectors import DetectSettings, detect
from pipelines.errors import LabError
from pipelines.labels import reading, writing
from pipelines.labels.drawn import read_boxes
from pipelines.labels.record import Dataset, LabelledImage
from pipelines.settings import Choice, Switch, Text

VIEW = Choice("View", "pixel", {"pixel": "Pixel", "levels": "Multiscale", "label": "Label", "fit": "Fit"})
LEVELS = Text("Levels: map | sizes | ratios", LEVEL_PRESETS["d2l"])
PLOTTED_BOXES = 3000


def build() -> Tab:
    tab, specs = Tab("anchors", "Anchors"), AnchorSettings.specs()
    one_cell, levels, label, fit = (
        {"view": views} for views in (("pixel", "fit"), ("levels", "label"), "label", "fit")
    )
    with tab.panel():
        tab.control("view", VIEW, show_label=False)
        tab.state("x", None, per_picture=True)
        tab.state("y", None, per_picture=True)
        tab.controls(specs, "sizes", "ratios", when=one_cell)
        tab.control("threshold", THRESHOLD, "live", when=label)
        tab.control("heat", Switch("Heat map of each cell's best IoU", False), "live", when=label)
        tab.state("boxes", None, per_picture=True)
        with widgets.row(label):
            labels.add_picture_labels(tab)
            tab.button("Detect", "edit({boxes: null, label_files: ''})")
            tab.upload("Upload", _receive_boxes, many=True)
            tab.button("Clear", "edit({boxes: '[]', label_files: ''})")
        tab.control("levels", LEVELS, when=levels, lines=3, elem_id="anchor-levels")
        with widgets.row(levels):
            for name, text in LEVEL_PRESETS.items():
                tab.button(f"{name} levels", f"edit({dump({'levels': text, 'preset': name.lower()})})")
        tab.controls(specs, "preset")
        tab.state("data", "", private=True)
        tab.upload(labels.UPLOAD, _receive_data, many=True, when=fit)
        tab.control(
            "yolo_size",
            reading.SIZE,
            when=fit,
            placeholder="640x480",
        )
        with widgets.fold("Convert the labels", fit):
            tab.exports({name: f"As {title}" for name, title in writing.FORMAT.options.items()}, _convert, sticky=False)
        tab.exports({"json": "Anchors as JSON"}, _export)
    tab.shows(_show, "light")
    return tab


def _show(ask: Ask) -> Reply:
    view = VIEW.check(ask["view"])
    return {"view": view} | {"pixel": _pixel, "levels": _levels, "label": _label, "fit": _fit}[view](ask)


def _pixel(ask: Ask) -> Reply:
    settings, size = ask.settings(AnchorSettings), ask.picture.size
    level, point = settings.per_pixel(size), pixel(size, ask["x"], ask["y"])
    anchors = zip(grid.pairs(level, settings.preset), at_pixel(level, point, settings.preset).tolist(), strict=True)
    return {
        "count": level.count,
        "point": point,
        "anchors": [
            {"size": s, "ratio": r, "box": box, "colour": classes.nth_colour(index)}
            for index, ((s, r), box) in enumerate(anchors)
        ],
    }


def _layout(ask: Ask) -> tuple[tuple[grid.Level, ...], str, float]:
    return (
        typed.levels(LEVELS.check(ask["levels"])),
        ask.settings(AnchorSettings).preset,
        ask.picture.height / ask.picture.width,
    )


def _levels(ask: Ask) -> Reply:
    levels, preset, aspect = _layout(ask)
    return {
        "count": sum(level.count for level in levels),
        "levels": [
            vars(level)
            | {"count": level.count, "colour": classes.nth_colour(index)}
            | {"first_cell": grid.at_cells(level, torch.zeros(1, 2), preset, aspect)[0].tolist()}
            for index, level in enumerate(levels)
        ],
    }


def _truth(ask: Ask) -> Detections:
    """Drawn boxes, or else uploaded ones, or else the detector's."""
    if ask["boxes"] is not None:
        return read_boxes(ask["boxes"], ask.picture.size)
    if ask["label_files"]:
        own = labels.of_picture(ask)[0]
        return own.images[0].detections() if own else Detections.of([], [])
    return detect(ask.picture, DetectSettings())


def _match(anchors: torch.Tensor, truth: Detections, size: tuple[int, int]) -> labelling.Matches:
    return labelling.match(anchors, truth.boxes / torch.tensor(size * 2))


def _label(ask: Ask) -> Reply:
    """Every anchor that any threshold could make positive, so that the slider needs no server."""
    layout, truth = _layout(ask), _truth(ask)
    reply = _levels(ask) | {"truth": shapes(truth), "matches": [], "heat": []}
    reply["labels"] = labels.of_picture(ask)[1] if ask["label_files"] else None
    if not truth:
        return reply
    anchors = grid.multiscale(*layout)
    matches = _match(anchors, truth, ask.picture.size)
    level = torch.repeat_interleave(torch.tensor([each.count for each in layout[0]]))
    columns = [level, matches.box, matches.forced, matches.iou, *anchors.T, *matches.offsets.T]
    rows = torch.stack([column.double() for column in columns], dim=1)[matches.positive(THRESHOLD.low)]
    heat = [each.double().round(decimals=2).tolist() for each in matches.best_per_cell(layout[0])]
    return reply | {"matches": (rows * 1e4).floor().div(1e4).tolist(), "heat": heat}


def _dataset(ask: Ask) -> Dataset:
    return labels.dataset(ask["data"], reading.parse_size(str(ask["yolo_size"])))


def _fits(ask: Ask) -> tuple[np.ndarray, fitting.Fit, fitting.Fit]:
    """The boxes' shapes, and how the typed anchors and the fitted ones cover them."""
    settings = ask.settings(AnchorSettings)
    if ask["data"]:
        images = reading.in_pixels(_dataset(ask)).images
    else:
        images = [LabelledImage("", ask.picture.size, writing.as_annotations(_truth(ask)))]
    boxes, level = fitting.box_shapes(images, settings.preset), settings.per_pixel((1, 1))
    return boxes, fitting.assess(level, boxes, settings.preset), fitting.improve(level, boxes, settings.preset)


def _fit(ask: Ask) -> Reply:
    boxes, before, after = _fits(ask)
    dataset = reading.in_pixels(_dataset(ask)) if ask["data"] else None
    return {
        "uploaded": bool(dataset),
        "labels": dataset and labels.summary(dataset, labels.renamed(ask)),
        "pictures": len(dataset.images) if dataset else 1,
        "count": len(boxes),
        "boxes": boxes[:: 1 + len(boxes) // PLOTTED_BOXES].astype(float).round(4).tolist(),
    } | {
        name: {"shapes": fit.shapes.tolist(), "coverage": fit.coverage, "mean_iou": fit.mean_iou}
        | {"sizes": typed.write_numbers(fit.level.sizes), "ratios": typed.write_numbers(fit.level.ratios)}
        for name, fit in (("before", before), ("after", after))
    }


def _fitted(ask: Ask) -> Reply:
    boxes, before, after = _fits(ask)
    preset = ask.settings(AnchorSettings).preset
    return {**after.document(), "preset": preset, "boxes": len(boxes), "before": before.document(), "version": 2}


def _convert(ask: Ask, format: str, folder: Path) -> Path:
    if not ask["data"]:
        raise LabError("There are no labels to convert yet; upload some.")
    dataset = reading.read_labels(shelf.paths(ask["data"]), reading.parse_size(str(ask["yolo_size"])))
    return writing.save(reading.in_pixels(dataset).renamed(labels.renamed(ask)), format, folder)


def _export(ask: Ask, _: str, folder: Path) -> Path:
    settings = ask.settings(AnchorSettings)
    document: Reply = {
        "version": 1,
        "width": ask.picture.width,
        "height": ask.picture.height,
        "preset": settings.preset,
    }
    if ask["view"] == "fit":
        document = _fitted(ask)
    elif ask["view"] == "pixel":
        level = settings.per_pixel(ask.picture.size)
        document |= {"view": "pixel", "sizes": level.sizes, "ratios": level.ratios} | _pixel(ask)
    else:
        layout = _layout(ask)
        anchors = grid.multiscale(*layout)
        document |= {"levels": [vars(level) for level in layout[0]], "anchors": anchors.tolist()}
        if ask["view"] == "label" and (truth := _truth(ask)):
            matches = _match(anchors, truth, ask.picture.size)
            targets, offsets = matches.targets(truth.classes, THRESHOLD.check(ask["threshold"]))
            document |= {
                "threshold": ask["threshold"],
                "classes": truth.names,
                "labels": targets.tolist(),
                "offsets": offsets.tolist(),
            }
    (path := folder / "anchors.json").write_text(json.dumps(document))
    return path


def _receive_boxes(_: Ask, paths: Sequence[str]) -> Reply:
    return {"label_files": labels.receive(paths), "boxes": None, "any_name": False, "renamed": "{}"}


def _receive_data(_: Ask, paths: Sequence[str]) -> Reply:
    return {"data": labels.receive(paths), "renamed": "{}"}
