"""Whole jobs on a set's labels, from its files to a small result. They import no torch, to start fast apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from pipelines.errors import LabError
from pipelines.images.pictures import Picture
from pipelines.labels import matching, reading, writing
from pipelines.labels.record import Dataset, LabelledImage, Size
from pipelines.settings import quote

Paths = Sequence[str | Path]


@dataclass(frozen=True)
class Summary:
    formats: tuple[str, ...]
    pictures: int
    classes: dict[str, int]  # objects of each
    splits: dict[str, int]
    notes: tuple[str, ...]

    @staticmethod
    def of(dataset: Dataset) -> "Summary":
        return Summary(
            dataset.formats, len(dataset.images), dataset.class_counts(), dataset.split_counts(), dataset.notes
        )

    def as_record(self) -> dict[str, Any]:
        counts = {"pictures": self.pictures, "boxes": sum(self.classes.values()), "classes": self.classes}
        return counts | {"notes": self.notes, "formats": self.formats, "splits": self.splits}


def summarise(paths: Paths) -> Summary:
    return Summary.of(reading.read_labels(paths))


def of_picture(paths: Paths, picture: Picture, whatever_its_name: bool) -> tuple[Summary, Dataset | LabError]:
    """That picture's labels, or why the set has none for it."""
    dataset = reading.read_labels(paths)
    try:
        own = matching.for_picture(dataset, picture, whatever_its_name)
    except LabError as error:
        return Summary.of(dataset), error.with_traceback(None)
    (image,) = own.images
    # A mask would keep the whole file in memory.
    annotations = [replace(each, mask=each.mask and each.mask.copy()) for each in image.annotations]
    alone = replace(own, images=[replace(image, annotations=annotations, picture=None)])
    return Summary.of(replace(dataset, notes=own.notes)), alone


def measure(paths: Paths, size: Size | None) -> tuple[Summary, np.ndarray | LabError]:
    """`box_sizes` of the whole set, or why they cannot be had."""
    dataset = reading.read_labels(paths, size)
    try:
        dataset = reading.in_pixels(dataset)
        return Summary.of(dataset), box_sizes(dataset.images)
    except LabError as error:
        return Summary.of(dataset), error.with_traceback(None)


def box_sizes(images: Sequence[LabelledImage]) -> np.ndarray:
    """(N, 4): each object's width and height, and its picture's."""
    labelled = [(image, objects) for image in images if (objects := image.objects)]
    if not labelled:
        raise LabError("The labels hold no boxes to fit anchors to.")
    if unsized := next((image for image, _ in labelled if image.size is None), None):
        raise LabError(f"The labels don't say how large {quote(unsized.file)} is; add it, or type the size.")
    corners = np.fromiter(chain.from_iterable(each.box for _, objects in labelled for each in objects), float).reshape(
        -1, 4
    )
    pictures = np.repeat([image.size or () for image, _ in labelled], [len(objects) for _, objects in labelled], axis=0)
    return np.hstack([corners[:, 2:] - corners[:, :2], pictures]).astype(np.float32)


def convert(
    paths: Paths, size: Size | None, names: Mapping[str, str], format: str, mask_form: str, folder: Path
) -> tuple[Summary, Path]:
    dataset = reading.in_pixels(reading.read_labels(paths, size)).renamed(names)
    notes = (*dataset.notes, *writing.left_out(dataset, format))
    return Summary.of(replace(dataset, notes=notes)), writing.save(dataset, format, folder, mask_form=mask_form)
