"""Non-maximum suppression: hard, Soft (Bodla et al., 2017) and DIoU (Zheng et al., 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from pipelines import boxes
from pipelines.boxes import Detections

SIGMA = 0.5


@dataclass(frozen=True)
class Suppression:
    """What became of each box at each IoU threshold. A score threshold can be applied afterwards."""

    scores: np.ndarray  # (thresholds, N) what is left of the score: 0 if it was removed outright
    rivals: np.ndarray  # (thresholds, N) the box that took most of that score, or -1
    overlaps: np.ndarray  # (N, N) the measure that was compared with the threshold


def suppress(
    candidates: Detections, thresholds: Sequence[float], method: str = "hard", per_class: bool = True, floor: float = 0
) -> Suppression:
    """Take the best box left, cut the scores of those that overlap it by strictly more than the threshold, repeat.

    All thresholds advance together, one row each. Ties go to the earlier box. Boxes under `floor` cut no others.
    """
    overlaps = _overlaps(candidates, method, per_class)
    limit, rows = np.array(thresholds, np.float64)[:, None], np.arange(len(thresholds))
    waiting = np.tile(candidates.scores.numpy(), (len(rows), 1))
    final, rivals, deepest = np.zeros_like(waiting), np.full(waiting.shape, -1, np.int16), np.ones_like(waiting)
    for _ in range(len(candidates)):
        best = waiting.argmax(1)
        score = waiting[rows, best]
        going = (score > 0) & (score >= floor)
        if not going.any():
            break
        at, best = rows[going], best[going]
        final[at, best], waiting[at, best] = score[going], 0
        left, share = waiting[at], _share_kept(overlaps[best], limit[at], method)
        row, column = np.nonzero((share < deepest[at]) & (left > 0))
        rivals[at[row], column], deepest[at[row], column] = best[row], share[row, column]
        waiting[at] = left * share
    return Suppression(final + waiting, rivals, overlaps)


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
