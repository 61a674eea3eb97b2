"""Uploaded labels, for the tabs that take them: reading them once, and saying what was understood."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from components.page import specs
from components.page.protocol import Changes
from components.page.request import Request
from components.page.tab import Output, Tab
from components.server import store
from pipelines import classes, limits
from pipelines.cache import remembered
from pipelines.errors import LabError
from pipelines.labels import matching, reading
from pipelines.labels.record import Dataset, Size, class_name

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


def receive(request: Request, setting: str, **others: object) -> Changes:
    _read(request.files.paths, None)
    return Changes({setting: request.keep_files(), "renamed": {}, **others})


def dataset(token: str, size: Size | None = None) -> Dataset:
    return _read(store.paths(token), size)


def renamed(request: Request) -> dict[str, str]:
    return {old: new and class_name(new) for old, new in request["renamed"].items()}


def of_picture(request: Request) -> tuple[Dataset | None, Understood]:
    """The open picture's labels if the upload has them, and what was understood of it."""
    whole, picture, names = dataset(request["label_files"]), request.picture, renamed(request)
    try:
        own = matching.for_picture(whole, picture, request["any_name"])
    except LabError as error:
        may_be_renamed = isinstance(error, matching.OtherPictureError)
        return None, replace(understood(whole, names), problem=str(error), may_be_renamed=may_be_renamed)
    return own.renamed(names), understood(replace(whole, notes=own.notes), names)


def understood(labels: Dataset, names: Mapping[str, str]) -> Understood:
    counts = labels.class_counts()
    listed = [
        ClassCount(original, name := names.get(original, original), count, classes.colour(name))
        for original, count in list(counts.items())[:LISTED_CLASSES]
    ]
    totals = len(labels.images), sum(counts.values())
    return Understood(
        list(labels.formats), *totals, listed, len(counts) - len(listed), labels.split_counts(), list(labels.notes)
    )


def _weight(labels: Dataset) -> int:
    return 1000 * (1 + len(labels.images)) + sum(300 + len(each.mask or b"") for each in labels.annotations())


@remembered(limits.RESULT_CACHE_BYTES, weigh=_weight)
def _read(paths: tuple[Path, ...], size: Size | None) -> Dataset:
    """Without the pictures, which would keep their zip open after it has expired."""
    labels = reading.read_labels(paths, size)
    return replace(labels, images=[replace(image, picture=None) for image in labels.images], pictures=())
