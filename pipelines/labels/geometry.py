"""Laying labels on their picture: clipping, scaling and turning them."""

import math

import numpy as np
from msgspec import Raw
from msgspec.structs import replace
from PIL import Image

from pipelines.errors import LabError
from pipelines.images.decoding import TURNS
from pipelines.images.pictures import Header
from pipelines.labels import masks
from pipelines.labels.record import FRACTIONS, LARGEST_SIDE, Annotation, LabelledImage, Size
from pipelines.uploads.notes import Notes

SAME_SHAPE = 0.02  # the most that two aspect ratios may differ by
_NOT_A_NUMBER = "Boxes left out because a corner is not a number"
_SWAPPING, _MIRRORING_X, _MIRRORING_Y = (5, 6, 7, 8), (2, 3, 6, 7), (3, 4, 7, 8)  # EXIF orientations


def aligned(image: LabelledImage, picture: Header, notes: Notes) -> LabelledImage:
    """In the pixels of the upright picture."""
    if image.size == picture.size:
        return image
    if image.size is None:
        return replace(image, size=picture.size)
    if image.size == FRACTIONS:
        return scaled(image, picture.size)
    if _same_shape(image.size, picture.size):
        notes.count("Pictures whose labels were made at another size, and were scaled to fit")
        return scaled(image, picture.size)
    if picture.orientation in _SWAPPING and _same_shape(image.size, picture.size[::-1]):
        notes.count("Rotated photos whose labels were drawn on the stored pixels, and were turned with them")
        return _moved(image, picture.size, picture.orientation)
    raise LabError(
        "The labels are for a picture of {}x{}, and this one is {}x{}; ".format(*image.size, *picture.size)
        + "add the picture that they belong to."
    )


def scaled(image: LabelledImage, size: Size) -> LabelledImage:
    return image if image.size == size else _moved(image, size, orientation=1)


def clipped(image: LabelledImage, notes: Notes) -> LabelledImage:
    """With each box inside the picture, and without those of which nothing is left."""
    width, height = image.size or (LARGEST_SIDE, LARGEST_SIDE)
    kept = []
    for annotation in image.annotations:
        x1, y1, x2, y2 = annotation.box
        if 0 <= x1 < x2 <= width and 0 <= y1 < y2 <= height:
            kept.append(annotation)
            continue
        if not math.isfinite(x1 + y1 + x2 + y2):
            notes.count(_NOT_A_NUMBER)
            continue
        (x1, x2), (y1, y2) = sorted((x1, x2)), sorted((y1, y2))
        box = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
        if box[2] <= box[0] or box[3] <= box[1]:
            notes.count("Boxes left out for having no area on their picture")
            continue
        if max(-x1, -y1, x2 - width, y2 - height) > (0.001 if image.size == FRACTIONS else 1):  # not mere rounding
            notes.count("Boxes clipped to their picture")
        kept.append(replace(annotation, box=box))
    return replace(image, annotations=kept)


def uncut(image: LabelledImage, notes: Notes) -> LabelledImage:
    """For scoring, where benchmarks take a box as it was given, even off its picture or without area."""
    kept = []
    for annotation in image.annotations:
        x1, y1, x2, y2 = annotation.box
        if not math.isfinite(x1 + y1 + x2 + y2):
            notes.count(_NOT_A_NUMBER)
        elif x1 <= x2 and y1 <= y2:
            kept.append(annotation)
        else:
            kept.append(replace(annotation, box=(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))))
    return replace(image, annotations=kept)


def _same_shape(first: Size, second: Size) -> bool:
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= SAME_SHAPE


def _moved(image: LabelledImage, size: Size, orientation: int) -> LabelledImage:
    """Turned as a picture of that orientation is, and stretched to `size`."""
    assert image.size
    source = np.array(image.size)

    def points(flat: object) -> np.ndarray:
        shares = np.reshape(flat, (-1, 2)) / source  # type: ignore[call-overload]
        shares = shares[:, ::-1] if orientation in _SWAPPING else shares
        mirrored = orientation in _MIRRORING_X, orientation in _MIRRORING_Y
        return (np.where(mirrored, 1 - shares, shares) * size).round(6)

    def mask(annotation: Annotation) -> Raw | None:
        if annotation.mask is None:
            return None
        if not masks.is_run_lengths(annotation.mask):
            return masks.of_polygons([points(each).ravel().tolist() for each in masks.to_polygons(annotation.mask)])
        stored = Image.fromarray(masks.to_pixels(annotation.mask, size[::-1] if orientation in _SWAPPING else size))
        return masks.of_pixels(np.asarray(stored.transpose(TURNS[orientation]) if orientation in TURNS else stored))

    corners = points([annotation.box for annotation in image.annotations]).reshape(-1, 2, 2)
    boxes = np.sort(corners, axis=1).reshape(-1, 4).tolist()
    annotations = [
        replace(annotation, box=tuple(box), mask=mask(annotation), area=None)
        for annotation, box in zip(image.annotations, boxes, strict=True)
    ]
    return replace(image, size=size, annotations=annotations)
