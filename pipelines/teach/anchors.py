"""A taught detector's anchors, and which of them learn each box."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from pipelines import boxes
from pipelines.anchors import fitting
from pipelines.anchors.grid import Level
from pipelines.detect import ssd

ENOUGH_COVERAGE, LEAST_GAIN = 0.9, 0.05
POSITIVES = 9  # for each box


def fitted(shapes: np.ndarray) -> tuple[Level, ...]:
    """For (N, 2) normalised widths and heights. The SSD's own stay, unless fitting covers clearly more boxes."""
    shapes = shapes.clip(min=1 / ssd.LEVELS[0].columns)  # anchors smaller than a cell would leave gaps between them
    sides = np.log(shapes.prod(1)) / 2
    nearest = np.abs(sides[:, None] - [np.log(level.sizes).mean() for level in ssd.LEVELS]).argmin(1)
    levels = [
        fitting.improve(level, shapes[nearest == index], ssd.PRESET).level if index in nearest else level
        for index, level in enumerate(ssd.LEVELS if _coverage(ssd.LEVELS, shapes) < ENOUGH_COVERAGE else ())
    ]
    helps = levels and _coverage(levels, shapes) >= _coverage(ssd.LEVELS, shapes) + LEAST_GAIN
    return tuple(levels) if helps else ssd.LEVELS


def _coverage(levels: Sequence[Level], shapes: np.ndarray) -> float:
    best = np.max([fitting.overlaps(level, shapes, ssd.PRESET) for level in levels], axis=0)
    return float((best >= fitting.COVERED).mean())


@torch.no_grad()
def aligned(anchors: Tensor, found: Tensor, logits: Tensor, truth: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
    """As `Matches.targets`, but each box takes the anchors that fit it and already predict it best (Feng et al., 2021).

    A small box so gets as many as a large one. `truth` is (N, G, 4), in which empty boxes are padding.
    """
    overlaps = boxes.iou(truth, found)
    scores = logits.sigmoid().transpose(1, 2).gather(1, classes[..., None].expand_as(overlaps))
    merits, best = (scores.sqrt() * (overlaps + 0.01) ** 3 * boxes.iou(truth, anchors) ** 2).topk(POSITIVES)
    claims = torch.zeros_like(overlaps).scatter_(-1, best, (merits > 0).float())
    strongest, owner = (claims * (overlaps + 1)).max(1)
    matched, positive = truth.gather(1, owner[..., None].expand_as(found)), strongest > 0
    return (classes.gather(1, owner) + 1) * positive, boxes.encode_offsets(anchors, matched) * positive[..., None]
