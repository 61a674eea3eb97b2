"""One set of candidates from a large and a small pass of DETR, which is surer of large objects when they look small."""

from dataclasses import replace

import torch

from pipelines import boxes
from pipelines.boxes import Detections

SAME_OBJECT_IOU = 0.55
MOST_SHARE, FROM_SIDE = 0.5, 0.3  # the small pass's say in a score, which is full from this share of the picture's side
CORNER_SHARE = 0.5  # of a pass's say in a score, that it has in the corners
SMALL_PASS_RANK = 0.75  # which puts its own boxes behind the large pass's of the same object


def combine(large: Detections, answers: Detections, small_answers: Detections) -> Detections:
    """`large` are all of that pass's candidates, and `answers` each pass's last layer's. All are normalised."""
    blended = _blended(large, small_answers, _small_share(large))
    added = _blended(small_answers, answers, 1 - _small_share(small_answers))
    return Detections.joined([blended, replace(added, scores=SMALL_PASS_RANK * added.scores)])


def _small_share(found: Detections) -> torch.Tensor:
    side = boxes.sizes(found.boxes).prod(1).sqrt()
    return MOST_SHARE * (side / FROM_SIDE).clamp(max=1)


def _blended(own: Detections, other: Detections, share: torch.Tensor) -> Detections:
    """DETR may split its confidence in one object among several queries, so their scores are summed."""
    agrees = (boxes.iou(own.boxes, other.boxes) > SAME_OBJECT_IOU) & (own.classes[:, None] == other.classes)
    votes = agrees * other.scores
    support = votes.sum(1).clamp(max=1)
    scores = own.scores.lerp(support, share)
    pull = CORNER_SHARE * share * support / scores.clamp(min=1e-6)
    return replace(own, boxes=own.boxes.lerp(other.boxes[votes.argmax(1)], pull[:, None]), scores=scores)
