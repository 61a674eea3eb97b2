"""Labelling anchors against true boxes, as a detector's training does."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from pipelines.anchors.grid import Level
from pipelines.boxes import encode_offsets, iou


@dataclass(frozen=True)
class Matches:
    """For each anchor, the true box that it would learn. Any leading batch dimensions are kept."""

    box: Tensor  # (..., A) index of the true box
    iou: Tensor  # (..., A) with that box
    forced: Tensor  # (..., A) whether that box took this anchor as its own
    offsets: Tensor  # (..., A, 4) onto that box

    def positive(self, threshold: float) -> Tensor:
        return self.forced | (self.iou >= threshold)

    def best_per_cell(self, levels: Sequence[Level]) -> list[Tensor]:
        """For each level, the best IoU in each cell, in row-major order."""
        parts = self.iou.split([level.count for level in levels])
        return [part.view(-1, level.per_cell).amax(1) for part, level in zip(parts, levels, strict=True)]

    def targets(self, classes: Tensor, threshold: float = 0.5) -> tuple[Tensor, Tensor]:
        """Labels (0 for background, else class + 1) and offsets (zeros for background)."""
        positive = self.positive(threshold)
        return (classes.gather(-1, self.box) + 1) * positive, self.offsets * positive.unsqueeze(-1)


def match(anchors: Tensor, truth: Tensor) -> Matches:
    """Match (A, 4) anchors to (..., G, 4) true boxes, G ≥ 1. Empty boxes are padding, and take no anchor."""
    overlaps = iou(truth, anchors)
    real = (truth[..., 2:] > truth[..., :2]).all(-1)
    owner = _own_anchors(overlaps.masked_fill(~real.unsqueeze(-1), -1))
    forced = owner >= 0
    box = torch.where(forced, owner, overlaps.max(-2).indices)
    matched = truth.gather(-2, box.unsqueeze(-1).expand(*box.shape, 4))
    return Matches(box, overlaps.gather(-2, box.unsqueeze(-2)).squeeze(-2), forced, encode_offsets(anchors, matched))


def _own_anchors(left: Tensor) -> Tensor:
    """Give each box an anchor by repeatedly picking the highest IoU left → (..., A) box indices, -1 for none.

    A box and an anchor that are each other's best would be picked whatever the others do,
    so each round settles all such pairs at once.
    """
    boxes = torch.arange(left.shape[-2], device=left.device)
    owner = torch.full_like(left[..., 0, :], -1, dtype=torch.long)
    while True:
        best, anchor = left.max(-1)
        rivals = left.gather(-1, anchor.unsqueeze(-2).expand(*anchor.shape, len(boxes)))
        settled = (rivals.max(-2).indices == boxes) & (best >= 0)
        if not settled.any():
            return owner
        owner.scatter_reduce_(-1, anchor, torch.where(settled, boxes, -1), "amax")
        left.masked_fill_(settled.unsqueeze(-1), -1).masked_fill_((owner >= 0).unsqueeze(-2), -1)
