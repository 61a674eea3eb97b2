"""Masks in COCO's two forms, polygons and run lengths, and as pixels."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from contourpy import contour_generator
from msgspec import Raw
from PIL import Image
from pycocotools import mask as coco_mask

from pipelines import limits
from pipelines.errors import LabError
from pipelines.labels.record import Box, Size, bounds

Polygons = list[list[float]]


class _RunLengths(msgspec.Struct):
    size: tuple[int, int]  # height, width
    counts: str | list[int]


_FORMS = msgspec.json.Decoder(_RunLengths | list[Any])
_DIGIT, _RUN_LENGTHS = re.compile(rb"\d"), re.compile(rb"\s*\{")
_PLAIN_POLYGONS = re.compile(rb"\s*\[\s*\[[^][,]+,[^][,]+,")
_DAMAGED = "A mask is neither polygons nor run lengths that fill its picture; export the labels again."


def is_empty(mask: Raw) -> bool:
    return not _DIGIT.search(mask)


def is_run_lengths(mask: Raw) -> bool:
    return bool(_RUN_LENGTHS.match(mask))


def is_plain(mask: Raw) -> bool:
    """Whether it is a list of flat polygons, as COCO wants."""
    return bool(_PLAIN_POLYGONS.match(mask))


def of_polygons(polygons: Sequence[Sequence[float]]) -> Raw:
    return Raw(msgspec.json.encode(polygons))


def of_pixels(pixels: np.ndarray) -> Raw:
    """Exactly, as run lengths."""
    packed = coco_mask.encode(np.asfortranarray(pixels, np.uint8))
    return Raw(msgspec.json.encode({"size": packed["size"], "counts": packed["counts"].decode()}))


def to_pixels(mask: Raw, size: Size) -> np.ndarray:
    """(H, W) bool, for a picture of `size`. Run lengths of another size are scaled to it."""
    pixels = _decoded(_packed(mask, size))
    if pixels.shape[::-1] != size:
        pixels = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST))
    return pixels > 0


def to_polygons(mask: Raw) -> Polygons:
    parsed = _parsed(mask)
    return parsed if isinstance(parsed, list) else trace(_decoded(_packed(mask, parsed.size[::-1])))


def box_of(mask: Raw) -> Box:
    return bounds([value for polygon in to_polygons(mask) for value in polygon] or [0, 0])


def area_of(mask: Raw, size: Size) -> float:
    return float(coco_mask.area(_packed(mask, size)))


def trace(pixels: np.ndarray) -> Polygons:
    """A polygon around each part, which holds just its pixels' centres. A cut of no width joins each hole to it."""
    rows, columns = np.flatnonzero(pixels.any(1)), np.flatnonzero(pixels.any(0))
    if not len(rows):
        return []
    padded = np.pad(pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] > 0, 1)
    parts: Any = contour_generator(z=padded, fill_type="OuterOffset").filled(0.5, 2)
    polygons = []
    for points, offsets in zip(*parts, strict=True):
        outer, *holes = (_corners(ring[:-1]) for ring in np.split(points, offsets[1:-1]))
        polygons.append((_bridged(outer, holes) + (columns[0] - 0.5, rows[0] - 0.5)).ravel().tolist())
    return polygons


def _corners(ring: np.ndarray) -> np.ndarray:
    """Without the points that lie on a straight line."""
    arriving, leaving = ring - np.roll(ring, 1, 0), np.roll(ring, -1, 0) - ring
    return ring[arriving[:, 0] * leaving[:, 1] != arriving[:, 1] * leaving[:, 0]]


def _bridged(outer: np.ndarray, holes: list[np.ndarray]) -> np.ndarray:
    """Each hole is entered from the nearest corner so far, and left by the same way."""
    for hole in sorted(holes, key=lambda hole: hole[:, 1].min()):
        hole = np.roll(hole, -hole[:, 1].argmin(), 0)
        gate = np.square(outer - hole[0]).sum(1).argmin()
        outer = np.concatenate([outer[: gate + 1], hole, hole[:1], outer[gate:]])
    return outer


def _parsed(mask: Raw) -> _RunLengths | Polygons:
    try:
        parsed = _FORMS.decode(mask)
        if isinstance(parsed, _RunLengths):
            return parsed
        # Some tools leave out the outer list, and some give each point a list of its own.
        is_one = not isinstance(parsed[0], list) or all(len(each) == 2 for each in parsed)
        polygons = [np.array(polygon, float).ravel() for polygon in ([parsed] if is_one else parsed)]
    except (msgspec.DecodeError, ValueError, TypeError, IndexError) as error:
        raise LabError(_DAMAGED) from error
    return [each.tolist() for each in polygons if len(each) >= 6 and not len(each) % 2 and np.isfinite(each).all()]


def _packed(mask: Raw, size: Size) -> dict[str, Any]:
    """As pycocotools takes it. Its C code trusts what it is given, so that is checked here."""
    parsed = _parsed(mask)
    height, width = parsed.size if isinstance(parsed, _RunLengths) else size[::-1]
    if min(height, width) < 1 or height * width > limits.PICTURE_PIXELS:
        raise LabError(_DAMAGED)
    if isinstance(parsed, list):
        near = [np.clip(polygon, -max(size), 2 * max(size)).tolist() for polygon in parsed or [[0] * 6]]
        return coco_mask.merge(coco_mask.frPyObjects(near, height, width))
    if isinstance(parsed.counts, str):
        return {"size": [height, width], "counts": parsed.counts}
    if sum(parsed.counts) != height * width or min(parsed.counts) < 0:
        raise LabError(_DAMAGED)
    return coco_mask.frPyObjects({"size": [height, width], "counts": parsed.counts}, height, width)


def _decoded(packed: dict[str, Any]) -> np.ndarray:
    try:
        return coco_mask.decode(packed)
    except ValueError as error:
        raise LabError(_DAMAGED) from error
