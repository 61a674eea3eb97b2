"""What NMS does to each candidate at every step of the IoU slider, so that a page needs only to look it up."""

from dataclasses import dataclass, replace

import numpy as np

from pipelines.boxes import Detections
from pipelines.detect.settings import DetectSettings
from pipelines.detect.suppression import suppress

STEPS = 100  # of each slider
SCORE_UNITS, OVERLAP_UNITS = 10_000, 1000  # whole numbers compare alike in every language

# From this step on: what is left of the score, the box that took most of it or -1, and their overlap.
Outcome = tuple[int, int, int, int]


@dataclass(frozen=True)
class Trace:
    score: int
    outcomes: list[Outcome]  # only at the steps where it changes


def trace(candidates: Detections, settings: DetectSettings) -> list[Trace]:
    thresholds = [0.0] if settings.method == "gaussian" else (np.arange(STEPS + 1) / STEPS).tolist()
    suppression = suppress(candidates, thresholds, settings.method, settings.per_class, floor=1 / STEPS)
    scores = np.floor(suppression.scores.astype(float) * SCORE_UNITS).astype(int) * (suppression.scores >= 1 / STEPS)
    traces = []
    for index, score in enumerate(candidates.scores.tolist()):
        left, rivals = scores[:, index], suppression.rivals[:, index]
        steps = np.flatnonzero(np.r_[True, (np.diff(left) != 0) | (np.diff(rivals) != 0)])
        overlaps = np.round(suppression.overlaps[index, rivals[steps]] * OVERLAP_UNITS).astype(int)
        outcomes = zip(steps.tolist(), left[steps].tolist(), rivals[steps].tolist(), overlaps.tolist(), strict=True)
        traces.append(Trace(int(score * SCORE_UNITS), list(outcomes)))
    return traces


def snapped(settings: DetectSettings) -> DetectSettings:
    """A typed threshold takes the slider's nearest step, as it does on screen."""
    score, iou = (int(value * STEPS + 0.5) / STEPS for value in (settings.score, settings.iou))
    return replace(settings, score=score, iou=iou)
