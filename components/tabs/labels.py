"""Uploaded labels, for the tabs that take them: reading them once, and saying what was understood."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from components.page import specs
from components.page.protocol import Changes
from components.page.request import Request
from components.page.tab import Output, Tab
from components.server import apart, store
from pipelines import classes, limits
from pipelines.cache import remembered
from pipelines.errors import LabError
from pipelines.images.pictures import Picture
from pipelines.labels import matching, tasks
from pipelines.labels.record import Dataset, Size, class_name
from pipelines.labels.tasks import Summary

UPLOAD = "Upload labels"
LISTED_CLASSES = 200
RENAMED = specs.Data("Renamed classes", {}, dict[str, str])


class ClassCount(Struct):
    original: str
    name: str
    count: int
    colour: str


class Understood(Struct):
    formats: list[str]
    pictures: int
    boxes: int | None
    classes: list[ClassCount]
    unlisted_classes: int
    splits: dict[str, int]
    notes: list[str]
    problem: str | None = None  # why they are not shown on this picture
    may_be_renamed: bool = False  # whether they could be this picture's all the same


def add_picture_labels(tab: Tab, *outdates: Output) -> None:
    """The settings that `of_picture` reads, but for `renamed`."""
    tab.control("label_files", specs.files("Uploaded labels"), *outdates, per_picture=True)
    tab.control("any_name", specs.Data("Labels of another name", False, bool), *outdates, per_picture=True)


def receive_for_picture(request: Request, **changes: object) -> Changes:
    _of_picture(request.files.paths, request.picture, request.picture.path.name, False)
    return Changes({"label_files": request.keep_files(), "any_name": False, "renamed": {}, **changes})


def renamed(request: Request) -> dict[str, str]:
    return {old: new and class_name(new) for old, new in request["renamed"].items()}


def of_picture(request: Request) -> tuple[Dataset | None, Understood]:
    """The open picture's labels if the upload has them, and what was understood of it."""
    paths, picture, names = store.paths(request["label_files"]), request.picture, renamed(request)
    summary, own = _of_picture(paths, picture, picture.path.name, request["any_name"])
    if isinstance(own, LabError):
        may_be_renamed = isinstance(own, matching.OtherPictureError)
        return None, replace(understood(summary, names), problem=str(own), may_be_renamed=may_be_renamed)
    return own.renamed(names), understood(summary, names)


def understood(summary: Summary, names: Mapping[str, str]) -> Understood:
    colours = classes.palette_of_set(names.get(original, original) for original in summary.classes)
    listed = [
        ClassCount(original, name := names.get(original, original), count, colours[name])
        for original, count in list(summary.classes.items())[:LISTED_CLASSES]
    ]
    boxes, unlisted = sum(summary.classes.values()), len(summary.classes) - len(listed)
    return Understood(
        list(summary.formats), summary.pictures, boxes, listed, unlisted, summary.splits, list(summary.notes)
    )


@remembered(100)
def _of_picture(
    paths: tuple[Path, ...], picture: Picture, _name: str, any_name: bool
) -> tuple[Summary, Dataset | LabError]:
    """Pictures are equal by their bytes, so the name is given too."""
    return apart.run(tasks.of_picture, paths, picture, any_name)


@remembered(100 * limits.MB, weigh=lambda result: limits.MB + getattr(result[1], "nbytes", 0))
def measure(paths: tuple[Path, ...], size: Size | None) -> tuple[Summary, np.ndarray | LabError]:
    return apart.run(tasks.measure, paths, size)
