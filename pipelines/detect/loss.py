"""What an SSD head learns from: the shipped one, and those that visitors teach."""

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import generalized_box_iou_loss

from pipelines import boxes
from pipelines.detect.ssd import placed


def detection_loss(
    logits: Tensor, offsets: Tensor, anchors: Tensor, targets: tuple[Tensor, Tensor], weights: Tensor | None = None
) -> Tensor:
    """The class term and the box term, for `Matches.targets`, with a weight for each class.

    Quality focal loss (Li et al., 2020) takes the place of hard-negative mining: a score learns its box's IoU.
    """
    labels, wanted = targets
    weights = logits.new_ones(logits.shape[-1]) if weights is None else weights
    pictures, rows = (labels > 0).nonzero(as_tuple=True)
    classes, offsets, wanted = labels[pictures, rows] - 1, offsets[pictures, rows], wanted[pictures, rows]
    found, true = placed(anchors[rows], offsets), boxes.decode_offsets(anchors[rows], wanted)

    quality = torch.zeros_like(logits)
    quality[pictures, rows, classes] = boxes.iou(found.detach()[:, None], true[:, None]).flatten()
    entropy = F.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    focal = entropy * (logits.sigmoid() - quality).square()
    placing = generalized_box_iou_loss(found, true) + 0.05 * F.smooth_l1_loss(offsets, wanted, reduction="none").sum(-1)
    terms = torch.stack([(focal * weights).sum(), (placing * weights[classes]).sum()])
    return terms / weights[classes].sum().clamp(min=1)
