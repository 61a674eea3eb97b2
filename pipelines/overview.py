"""A first look at a picture: its boxes, its masks and a small painting of it, as one action."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch

from pipelines.boxes import Detections
from pipelines.detect import detectors, detr
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls
from pipelines.segment import objects
from pipelines.segment.merging import Masks
from pipelines.style import subjects
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import Frame, transfer

LOWER_SCORES = (0.5, 0.6, 0.7)
SECONDS = objects.SECONDS + subjects.SECONDS + 1


@dataclass(frozen=True)
class FirstBoxes:
    """Those of DETR's small pass alone, to show until its large one is done."""

    found: Detections


Look = FirstBoxes | Detections | Masks | Frame | LabError  # the last says why the picture cannot be painted


def draft() -> StyleSettings:
    """A CPU without bf16 has no time for the larger size, nor to look for people and animals."""
    if device.is_gpu() or device.precision() == torch.bfloat16:
        return StyleSettings(size=288, quality="draft")
    return StyleSettings(size=224, quality="draft", protect=0)


@gpu_calls.one_call(SECONDS)
def looks(picture: Picture, painting: Picture, style: StyleSettings, start: Frame | None) -> Iterator[Look]:
    """The quickest first. With `start`, the painting carries on from there."""
    yield FirstBoxes(detectors.kept(detr.glance(picture).placed(0, 0, *picture.size), DetectSettings()))
    yield detectors.candidates(picture, DetectSettings())
    yield objects.segment(picture)
    try:
        yield from transfer(picture, [painting], style, start)
    except LabError as error:
        yield error


def all_looks(picture: Picture, painting: Picture) -> list[Look]:
    """Without the painting's previews."""
    found = looks(picture, painting, draft(), None)
    return [look for look in found if not isinstance(look, Frame) or look.done == 1]


def score_for_duplicates(candidates: Detections) -> float:
    """The lowest threshold that keeps just the default's boxes, so that NMS has more duplicates to show."""
    default = DetectSettings()
    count = len(detectors.kept(candidates, default))
    same = (each for each in LOWER_SCORES if len(detectors.kept(candidates, replace(default, score=each))) == count)
    return next(same, default.score)
