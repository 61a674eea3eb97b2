"""One picture's labels, whatever format they came in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from pipelines.errors import LabError
from pipelines.settings import quote


@dataclass(frozen=True, slots=True)
class Thing:
    """A labelled object. Its box is in pixels, counted from 0, inside the picture."""

    name: str
    box: tuple[float, float, float, float]
    difficult: bool = False
    outline: Any = None  # as in COCO: a list of flat polygons, or a run-length encoding


@dataclass(frozen=True)
class Labelled:
    file: str
    width: int
    height: int
    things: tuple[Thing, ...]
    clipped: int = 0  # how many boxes reached outside the picture

    def instance_map(self) -> np.ndarray:
        """(H, W) uint8 in which thing i's outline is filled with i + 1. Smaller things lie on top."""
        instances = np.zeros((self.height, self.width), np.uint8)
        for index, thing in sorted(enumerate(self.things), key=lambda each: -area(each[1].box)):
            if thing.outline:
                instances[self._fill(thing.outline)] = index + 1
        return instances

    def _fill(self, outline: Any) -> np.ndarray:
        if isinstance(outline, dict):
            from pycocotools import mask  # here, so that a bare GPU host can train without it

            if outline.get("size") != [self.height, self.width]:
                raise LabError(f"A mask of {quote(self.file)} is not of that picture's size.")
            packed = isinstance(outline["counts"], str)
            return mask.decode(outline if packed else mask.frPyObjects(outline, self.height, self.width)) > 0
        image = Image.new("1", (self.width, self.height))
        for polygon in outline:
            if len(polygon) >= 6:
                ImageDraw.Draw(image).polygon([value - 0.5 for value in polygon], fill=1)
        return np.asarray(image)


def area(box: Sequence[float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def tidy(file: str, width: float, height: float, things: Sequence[Thing]) -> Labelled:
    """Clip boxes to the picture, and drop those with nothing left."""
    if not (1 <= width < 1e6 and 1 <= height < 1e6):
        raise LabError(f"The labels of {quote(file)} give no picture size; add its width and height.")
    kept, clipped = [], 0
    for thing in things:
        x1, y1, x2, y2 = thing.box
        if not math.isfinite(x1 + y1 + x2 + y2):
            raise LabError(f"A box of {quote(file)} has a corner that is not a number.")
        box = max(min(x1, x2), 0), max(min(y1, y2), 0), min(max(x1, x2), width), min(max(y1, y2), height)
        if box[2] > box[0] and box[3] > box[1]:
            clipped += box != thing.box
            kept.append(thing if box == thing.box else Thing(thing.name, box, thing.difficult, thing.outline))
    return Labelled(file, round(width), round(height), tuple(kept), clipped)


def bounds(polygon: Sequence[float]) -> tuple[float, float, float, float]:
    return min(polygon[0::2]), min(polygon[1::2]), max(polygon[0::2]), max(polygon[1::2])
