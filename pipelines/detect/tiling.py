"""Tiles plus a whole-picture pass, for small objects in big photos."""

import itertools
import math
from collections.abc import Sequence

import torch
from PIL import Image

from pipelines import limits
from pipelines.boxes import Detections
from pipelines.detect.suppression import survivors
from pipelines.images.pictures import Picture

OVERLAP, MOST_ACROSS, TILE_SIDE = 0.25, 4, 800
WORKING_SIDE = MOST_ACROSS * TILE_SIDE
SEAM = 0.012  # of a tile: a box that comes this near an inner edge was cut by it

Window = tuple[float, float, float, float]  # left, top, width and height, as fractions of the picture
WHOLE: Window = (0, 0, 1, 1)


def windows(size: tuple[int, int]) -> list[Window]:
    """The whole picture, then overlapping tiles that are roughly square."""
    across = min(MOST_ACROSS, max(2, math.ceil(max(size) / TILE_SIDE)))
    spans = []
    for length in size:
        count = max(1, math.ceil(across * length / max(size) - 0.25))
        span = 1 / (count - OVERLAP * (count - 1))
        spans.append([(index * span * (1 - OVERLAP), span) for index in range(count)])
    return [WHOLE, *((left, top, width, height) for (left, width), (top, height) in itertools.product(*spans))]


def views(picture: Picture, tiles: bool) -> list[Image.Image]:
    return cut(picture.rgb(WORKING_SIDE), picture.size) if tiles else [picture.rgb()]


def cut(image: Image.Image, size: tuple[int, int]) -> list[Image.Image]:
    """The `windows` of a picture of that size, from a copy that may be smaller."""
    w, h = image.size
    return [
        image.crop(
            (math.floor(x * w), math.floor(y * h), min(w, math.ceil((x + dx) * w)), min(h, math.ceil((y + dy) * h)))
        )
        for x, y, dx, dy in windows(size)
    ]


def combine(found: Sequence[Detections], size: tuple[int, int]) -> Detections:
    """Each view's normalised candidates → one set in pixels, best first.

    A box cut by a seam is dropped: the next tile or the whole-picture pass has that object entire.
    """
    if len(found) == 1:
        return found[0].placed(0, 0, *size).best(limits.CANDIDATES)
    parts = []
    for detections, (left, top, width, height) in zip(found, windows(size), strict=True):
        inner = torch.tensor([left, top, 1 - left - width, 1 - top - height]) > 1e-6
        gap = torch.cat([detections.boxes[:, :2], 1 - detections.boxes[:, 2:]], dim=1)
        entire = detections[~(inner & (gap < SEAM)).any(1)]
        thinned = survivors(entire, score=0.01, iou=0.8)  # leaves room for every tile among the candidates
        parts.append(thinned.placed(left * size[0], top * size[1], width * size[0], height * size[1]))
    return Detections.joined(parts).best(2 * limits.CANDIDATES)
