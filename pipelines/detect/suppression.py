"""Non-maximum suppression: hard, Soft (Bodla et al., 2017) and DIoU (Zheng et al., 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from pipelines import boxes
from pipelines.boxes import Detections

SIGMA = 0.5


@dataclass(frozen=True)
class Suppression:
    """What became of each box at each IoU threshold. A score threshold can be applied afterwards."""

    scores: np.ndarray  # (thresholds, N) what is left of the score: 0 if it was removed, or fell under the floor
    overlaps: np.ndarray  # (N, N) the measure that was compared with the threshold
    thresholds: np.ndarray
    method: str

    @cached_property
    def rivals(self) -> np.ndarray:
        """(thresholds, N) the box that took most of each score, or -1."""
        rivals = np.full(self.scores.shape, -1)
        for box, overlaps in enumerate(self.overlaps):
            near = np.flatnonzero(overlaps > 0)
            if not len(near):
                continue
            own, theirs = self.scores[:, box, None], self.scores[:, near]
            came_first = (theirs > own) | ((theirs == own) & (theirs > 0) & (near < box))
            cut = came_first * (1 - _share_kept(overlaps[near], self.thresholds[:, None], self.method))
            deepest = cut.max(1, keepdims=True)
            rivals[:, box] = np.where(deepest[:, 0] > 0, near[(theirs * (cut == deepest)).argmax(1)], -1)
        return rivals


def suppress(
    candidates: Detections, thresholds: Sequence[float], method: str = "hard", per_class: bool = True, floor: float = 0
) -> Suppression:
    """Take the best box left, cut the scores of those that overlap it by strictly more than the threshold, repeat.

    All thresholds advance together, one row each. Ties go to the earlier box.
    """
    overlaps, limits = _overlaps(candidates, method, per_class), np.array(thresholds, np.float64)
    scores, groups = candidates.scores.numpy(), candidates.classes.numpy() * per_class
    scores = scores * (scores >= np.float64(floor))
    if method in ("hard", "diou"):
        return Suppression(scores * _is_kept(scores, overlaps, limits), overlaps, limits, method)
    left = np.zeros((len(limits), len(scores)), scores.dtype)
    for group in np.unique(groups):
        own = np.flatnonzero((groups == group) & (scores > 0))
        left[:, own] = _decayed(scores[own], overlaps[np.ix_(own, own)], limits, method, floor)
    return Suppression(left, overlaps, limits, method)


def _is_kept(scores: np.ndarray, overlaps: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Where a box is removed outright, the order never changes, so each box is judged once against those before it."""
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    earlier = np.tril(overlaps[np.ix_(order, order)], -1)
    kept = np.ones((len(order), len(limits)), bool)
    for box in np.flatnonzero((earlier > limits.min()).any(1)):
        (near,) = earlier[box].nonzero()
        kept[box] = (kept[near] * earlier[box, near, None]).max(0) <= limits
    by_box = np.zeros((len(limits), len(scores)), bool)
    by_box[:, order] = kept.T
    return by_box


def _decayed(scores: np.ndarray, overlaps: np.ndarray, limits: np.ndarray, method: str, floor: float) -> np.ndarray:
    """Soft-NMS reorders the boxes as it goes, and differently at each threshold."""
    waiting, rows = np.tile(scores, (len(limits), 1)), np.arange(len(limits))
    final = np.zeros_like(waiting)
    for _ in scores:
        best = waiting.argmax(1)
        score = waiting[rows, best]
        if float(score.max()) < floor:
            break
        final[rows, best] += score  # a row that has run out adds nothing
        waiting[rows, best] = 0
        waiting *= _share_kept(overlaps[best], limits[:, None], method)
    return final * (final >= np.float64(floor))


def survivors(
    candidates: Detections, score: float, iou: float, method: str = "hard", per_class: bool = True
) -> Detections:
    """The boxes that end with at least `score`, best first, with their final scores."""
    candidates = candidates[candidates.scores.double() >= score]
    final = torch.from_numpy(suppress(candidates, [iou], method, per_class).scores[0])
    kept = replace(candidates, scores=final)[(final.double() >= score) & (final > 0)]
    return kept.best(len(kept))


def _share_kept(overlap: np.ndarray, threshold: np.ndarray, method: str) -> np.ndarray:
    if method == "gaussian":  # it has no threshold: any overlap costs something
        return np.exp(-np.square(overlap) / SIGMA)
    above = overlap > threshold
    return 1 - overlap * above if method == "linear" else (~above).astype(np.float32)


def _overlaps(candidates: Detections, method: str, per_class: bool) -> np.ndarray:
    corners = candidates.boxes
    overlaps = boxes.iou(corners, corners)
    if method == "diou":  # less the squared distance between centres, over the enclosing box's squared diagonal
        distance = (boxes.centres(corners)[:, None] - boxes.centres(corners)).square().sum(-1)
        span = torch.maximum(corners[:, None, 2:], corners[:, 2:]) - torch.minimum(corners[:, None, :2], corners[:, :2])
        overlaps -= distance / (span.square().sum(-1) + 1e-7)
    if per_class:
        overlaps *= candidates.classes[:, None] == candidates.classes
    return overlaps.numpy()
