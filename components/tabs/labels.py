"""Uploaded labels, for the tabs that take them: reading them once, and saying what was understood."""

import json
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from components import shelf
from components.messages import Ask, Reply
from components.tab import Tab
from pipelines import classes, limits
from pipelines.cache import remembered
from pipelines.errors import LabError
from pipelines.labels import matching, reading
from pipelines.labels.record import Dataset, Size, class_name

UPLOAD = "Upload labels"
LISTED_CLASSES = 200


def add_picture_labels(tab: Tab) -> None:
    """The settings that `of_picture` reads."""
    tab.state("label_files", "", private=True, per_picture=True)
    tab.state("any_name", False, private=True, per_picture=True)
    tab.state("renamed", "{}", private=True)


def receive(paths: Sequence[str]) -> str:
    """A token for files that hold labels."""
    _read(tuple(paths), None)
    return shelf.put(shelf.Files(tuple(paths)))


def dataset(token: object, size: Size | None = None) -> Dataset:
    return _read(shelf.paths(token), size)


def renamed(ask: Ask) -> dict[str, str]:
    try:
        return {str(old): new and class_name(new) for old, new in json.loads(ask["renamed"] or "{}").items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise LabError("A setting could not be read; press Reset.") from error


def of_picture(ask: Ask) -> tuple[Dataset | None, Reply]:
    """The open picture's labels if the upload has them, and its summary."""
    whole = dataset(ask["label_files"])
    try:
        own = matching.for_picture(whole, ask.picture, bool(ask["any_name"]))
    except LabError as error:
        can_use = isinstance(error, matching.OtherPictureError)
        return None, summary(whole, renamed(ask)) | {"problem": str(error), "can_use_anyway": can_use}
    return own.renamed(renamed(ask)), summary(replace(whole, notes=own.notes), renamed(ask))


def summary(labels: Dataset, names: Mapping[str, str]) -> Reply:
    counts = labels.class_counts()
    return {
        "formats": labels.formats,
        "pictures": len(labels.images),
        "boxes": sum(counts.values()),
        "classes": listed(counts, names),
        "more_classes": max(0, len(counts) - LISTED_CLASSES),
        "splits": labels.split_counts(),
        "notes": labels.notes,
    }


def listed(counts: Mapping[str, int], names: Mapping[str, str]) -> list[Reply]:
    return [
        {
            "original": name,
            "name": names.get(name, name),
            "count": count,
            "colour": classes.colour(names.get(name, name)),
        }
        for name, count in list(counts.items())[:LISTED_CLASSES]
    ]


def _weight(labels: Dataset) -> int:
    return 1000 * (1 + len(labels.images)) + sum(300 + len(each.mask or b"") for each in labels.annotations())


@remembered(limits.RESULT_CACHE_BYTES, weigh=_weight)
def _read(paths: tuple[str, ...], size: Size | None) -> Dataset:
    """Without the pictures, which would keep their zip open after it has expired."""
    labels = reading.read_labels(paths, size)
    return replace(labels, images=[replace(image, picture=None) for image in labels.images], pictures=())
