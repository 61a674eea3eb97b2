"""What NMS does to each candidate at every step of the IoU slider, so that a page needs only to look it up."""

from dataclasses import dataclass, replace

import numpy as np

from pipelines.boxes import Detections
from pipelines.detect.settings import DetectSettings
from pipelines.detect.suppression import Suppression, suppress

STEPS = 100  # of each slider
LEAST_SCORE = 1 / STEPS
SCORE_UNITS, OVERLAP_UNITS = 10_000, 1000  # whole numbers compare alike in every language

# From this step on: what is left of the score, the box that took most of it or -1, and their overlap.
Outcome = tuple[int, int, int, int]


@dataclass(frozen=True)
class Trace:
    score: int
    outcomes: list[Outcome]  # only at the steps where it changes


def sweep(candidates: Detections, settings: DetectSettings, floor: float) -> Suppression:
    """A row for each step of the IoU slider, or one row if the method has no threshold."""
    thresholds = [0.0] if settings.method == "gaussian" else (np.arange(STEPS + 1) / STEPS).tolist()
    return suppress(candidates, thresholds, settings.method, settings.per_class, floor)


def in_units(scores: np.ndarray, units: int) -> np.ndarray:
    """The highest threshold, in `units` to the whole, that each score reaches. 0.29 * 100 would fall short of 29."""
    nearest = np.rint(scores * np.float64(units))
    return (nearest - (nearest / units > scores)).astype(int)


def trace(candidates: Detections, settings: DetectSettings) -> list[Trace]:
    suppression = sweep(candidates, settings, LEAST_SCORE)
    scores = in_units(suppression.scores, SCORE_UNITS)
    traces = []
    for index, score in enumerate(in_units(candidates.scores.numpy(), SCORE_UNITS).tolist()):
        left, rivals = scores[:, index], suppression.rivals[:, index]
        steps = np.flatnonzero(np.r_[True, (np.diff(left) != 0) | (np.diff(rivals) != 0)])
        overlaps = np.round(suppression.overlaps[index, rivals[steps]] * OVERLAP_UNITS).astype(int)
        outcomes = zip(steps.tolist(), left[steps].tolist(), rivals[steps].tolist(), overlaps.tolist(), strict=True)
        traces.append(Trace(score, list(outcomes)))
    return traces


def snapped(settings: DetectSettings) -> DetectSettings:
    """A typed threshold takes the slider's nearest step, as it does on screen."""
    return replace(settings, score=step_of(settings.score) / STEPS, iou=step_of(settings.iou) / STEPS)


def step_of(threshold: float) -> int:
    return int(threshold * STEPS + 0.5)
