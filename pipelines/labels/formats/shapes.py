"""The shapes that labelling tools draw, as annotations."""

import math
from collections.abc import Sequence

import numpy as np

from pipelines.labels import masks
from pipelines.labels.record import Annotation, Box, bounds

WITHOUT_AREA = "Points, lines and other shapes that were left out"


def polygon(name: str, points: Sequence[float]) -> Annotation:
    return Annotation(name, bounds(points), mask=masks.of_polygons([points]))


def rectangle(name: str, box: Box, degrees: float = 0, pivot: Sequence[float] = (0, 0)) -> Annotation:
    """Turned clockwise about `pivot`, it becomes a polygon."""
    x1, y1, x2, y2 = box
    if not degrees:
        return Annotation(name, box)
    return polygon(name, _turned(np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)]), degrees, pivot))


def ellipse(name: str, centre: Sequence[float], radii: Sequence[float], degrees: float = 0) -> Annotation:
    angles = np.linspace(0, 2 * math.pi, 48, endpoint=False)
    return polygon(name, _turned(np.stack([np.cos(angles), np.sin(angles)], 1) * radii + centre, degrees, centre))


def patch(name: str, pixels: np.ndarray, left: int, top: int) -> Annotation:
    """A mask that covers only its own box."""
    polygons = [(np.reshape(each, (-1, 2)) + (left, top)).ravel().tolist() for each in masks.trace(pixels)]
    box = bounds([value for each in polygons for value in each] or [0, 0])
    return Annotation(name, box, mask=masks.of_polygons(polygons) if polygons else None)


def _turned(points: np.ndarray, degrees: float, pivot: Sequence[float]) -> list[float]:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return ((points - pivot) @ [[cos, sin], [-sin, cos]] + pivot).round(2).ravel().tolist()
