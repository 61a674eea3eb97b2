"""How a proposal is shown to the object DeconvNet, in training and in use."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pipelines import boxes
from pipelines.classes import VOC

SIDE = 192
MARGIN = 0.1  # of the box's size, on each side

# Hints 1 to 20 are VOC's classes, and 0 is no hint. Training also says where a mask came from,
# so that the network, given neither of these, draws as VOC's annotators did.
MODEL_LABELLED, POLYGON = 21, 22


def windows(proposals: Tensor) -> Tensor:
    return boxes.corners(boxes.centres(proposals), boxes.sizes(proposals) * (1 + 2 * MARGIN))


def class_hints(labels: Sequence[str]) -> Tensor:
    return torch.tensor([VOC.index(label) + 1 if label in VOC else 0 for label in labels], dtype=torch.long)
