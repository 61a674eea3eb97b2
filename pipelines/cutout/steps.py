"""What a visitor does to say what belongs in a cut-out. Each step adds if it is to `keep`, and else removes."""

import json
import math
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from pipelines import limits
from pipelines.boxes import Box
from pipelines.errors import LabError
from pipelines.labels.drawn import read_boxes

Point = tuple[float, float]  # in the picture's pixels, as boxes are


class _Step(Struct, frozen=True, tag_field="kind", tag=True):
    keep: bool


class Boxed(_Step, frozen=True):
    box: Box
    label: Annotated[str, Meta(max_length=200)] = "drawn"


class Click(_Step, frozen=True):
    point: Point


class Stroke(_Step, frozen=True):
    points: Annotated[tuple[Point, ...], Meta(min_length=1, max_length=limits.STROKE_POINTS)]
    radius: Annotated[float, Meta(gt=0)]


Step = Boxed | Click | Stroke
Steps = tuple[Step, ...]


def read(boxes: str, points: str, size: tuple[int, int]) -> Steps:
    """From the API's JSON, with the boxes first."""
    try:
        rows = msgspec.convert(json.loads(points or "[]"), list[tuple[float, float, bool]], strict=False)
    except (ValueError, RecursionError) as error:
        raise LabError("Points must be a JSON list of [x, y, 1] to keep and [x, y, 0] to remove, in pixels.") from error
    boxed = (Boxed(True, tuple(box), label) for box, label, _ in read_boxes(boxes, size).rows())  # type: ignore[arg-type]
    return (*boxed, *(Click(keep, (x, y)) for x, y, keep in rows))


def check(steps: Steps, size: tuple[int, int]) -> None:
    if len(steps) > limits.CUTOUT_STEPS or sum(isinstance(step, Boxed) for step in steps) > limits.PROPOSALS:
        raise LabError(f"A cut-out takes at most {limits.CUTOUT_STEPS} steps, {limits.PROPOSALS} of them boxes.")
    for step in steps:
        match step:
            case Boxed(box=(x1, y1, x2, y2)):
                points, is_sound = ((x1, y1), (x2, y2)), x1 < x2 and y1 < y2
            case Click():
                points, is_sound = (step.point,), True  # type: ignore[assignment]
            case Stroke():
                points, is_sound = step.points, step.radius <= math.hypot(*size)  # type: ignore[assignment]
        if not (is_sound and all(0 <= x <= size[0] and 0 <= y <= size[1] for x, y in points)):
            raise LabError(f"Each point and box must lie on the picture, which is {size[0]}x{size[1]} pixels.")
