"""The Anchors tab."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from components import shelf, widgets
from components.messages import Ask, Reply, dump, shapes
from components.tab import Tab
from pipelines import classes
from pipelines.anchors import fitting, grid, labelling, typed
from pipelines.anchors.settings import LEVEL_PRESETS, THRESHOLD, AnchorSettings, at_pixel, pixel
from pipelines.boxes import Detections
from pipelines.detect.detectors import DetectSettings, detect
from pipelines.labels import uploads
from pipelines.labels.drawn import read_boxes
from pipelines.labels.record import Labelled, Thing
from pipelines.settings import Choice, Switch, Text

VIEW = Choice("View", "pixel", {"pixel": "Pixel", "levels": "Multiscale", "label": "Label", "fit": "Fit"})
LEVELS = Text("Levels: map | sizes | ratios", LEVEL_PRESETS["d2l"])
PLOTTED_BOXES = 3000


@dataclass(frozen=True)
class BoxShapes:
    """An uploaded data set's boxes, in each convention's units."""

    by_preset: dict[str, np.ndarray]
    pictures: int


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
            tab.button("Detect", "edit({boxes: null})")
            tab.upload("Upload", _receive_boxes, many=True)
            tab.button("Clear", "edit({boxes: '[]'})")
        tab.control("levels", LEVELS, when=levels, lines=3, elem_id="anchor-levels")
        with widgets.row(levels):
            for name, text in LEVEL_PRESETS.items():
                tab.button(f"{name} levels", f"edit({dump({'levels': text, 'preset': name.lower()})})")
        tab.controls(specs, "preset")
        tab.state("data", "", private=True)
        tab.upload("Upload COCO, VOC or YOLO labels", _receive_data, many=True, when=fit)
        tab.control(
            "yolo_size",
            Text("Picture size, for YOLO labels without pictures", ""),
            "live",
            when=fit,
            placeholder="640x480",
        )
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
    return detect(ask.picture, DetectSettings()) if ask["boxes"] is None else read_boxes(ask["boxes"], ask.picture.size)


def _match(anchors: torch.Tensor, truth: Detections, size: tuple[int, int]) -> labelling.Matches:
    return labelling.match(anchors, truth.boxes / torch.tensor(size * 2))


def _label(ask: Ask) -> Reply:
    """Every anchor that any threshold could make positive, so that the slider needs no server."""
    layout, truth = _layout(ask), _truth(ask)
    reply = _levels(ask) | {"truth": shapes(truth), "matches": [], "heat": []}
    if not truth:
        return reply
    anchors = grid.multiscale(*layout)
    matches = _match(anchors, truth, ask.picture.size)
    level = torch.repeat_interleave(torch.tensor([each.count for each in layout[0]]))
    columns = [level, matches.box, matches.forced, matches.iou, *anchors.T, *matches.offsets.T]
    rows = torch.stack([column.double() for column in columns], dim=1)[matches.positive(THRESHOLD.low)]
    heat = [each.double().round(decimals=2).tolist() for each in matches.best_per_cell(layout[0])]
    return reply | {"matches": (rows * 1e4).floor().div(1e4).tolist(), "heat": heat}


def _fit(ask: Ask) -> Reply:
    settings = ask.settings(AnchorSettings)
    if ask["data"]:
        data = shelf.get(ask["data"], BoxShapes, "label upload")
    else:
        things = tuple(Thing(name, (x1, y1, x2, y2)) for (x1, y1, x2, y2), name, _ in _truth(ask).rows())
        data = _box_shapes([Labelled("", *ask.picture.size, things)])
    boxes, level = data.by_preset[settings.preset], settings.per_pixel((1, 1))
    fits = {
        "before": fitting.assess(level, boxes, settings.preset),
        "after": fitting.improve(level, boxes, settings.preset),
    }
    return {
        "uploaded": bool(ask["data"]),
        "pictures": data.pictures,
        "count": len(boxes),
        "boxes": boxes[:: 1 + len(boxes) // PLOTTED_BOXES].astype(float).round(4).tolist(),
    } | {
        name: {"shapes": fit.shapes.tolist(), "coverage": fit.coverage, "mean_iou": fit.mean_iou}
        | {"sizes": typed.write_numbers(fit.level.sizes), "ratios": typed.write_numbers(fit.level.ratios)}
        for name, fit in fits.items()
    }


def _box_shapes(pictures: Sequence[Labelled]) -> BoxShapes:
    return BoxShapes({preset: fitting.box_shapes(pictures, preset) for preset in grid.PRESETS}, len(pictures))


def _export(ask: Ask, _: str, folder: Path) -> Path:
    settings = ask.settings(AnchorSettings)
    document: Reply = {
        "version": 1,
        "width": ask.picture.width,
        "height": ask.picture.height,
        "preset": settings.preset,
    }
    if ask["view"] in ("pixel", "fit"):
        document |= _show(ask) | vars(settings)
    else:
        layout = _layout(ask)
        anchors = grid.multiscale(*layout)
        document |= {"levels": [vars(level) for level in layout[0]], "anchors": anchors.tolist()}
        if ask["view"] == "label" and (truth := _truth(ask)):
            matches = _match(anchors, truth, ask.picture.size)
            labels, offsets = matches.targets(truth.classes, THRESHOLD.check(ask["threshold"]))
            document |= {
                "threshold": ask["threshold"],
                "classes": truth.names,
                "labels": labels.tolist(),
                "offsets": offsets.tolist(),
            }
    (path := folder / "anchors.json").write_text(json.dumps(document))
    return path


def _receive_boxes(ask: Ask, paths: Sequence[str]) -> Reply:
    labels, notes = uploads.for_picture(paths, ask.picture)
    scale = ask.picture.width / labels.width, ask.picture.height / labels.height
    rows = [
        [*(value * factor for value, factor in zip(thing.box, scale * 2, strict=True)), thing.name]
        for thing in labels.things
    ]
    return {"boxes": json.dumps(rows), "notes": notes}


def _receive_data(ask: Ask, paths: Sequence[str]) -> Reply:
    upload = uploads.read(paths, uploads.parse_size(str(ask["yolo_size"])))
    data = _box_shapes(upload.pictures)
    return {"data": shelf.put(data, sum(each.nbytes for each in data.by_preset.values())), "notes": upload.notes}
