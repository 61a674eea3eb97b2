"""Telling which pictures are copies of each other, so that a held-out score is not of pictures that were trained on."""

import torch
from torch import Tensor

SIDE = 14
SAME_PICTURE = 2.5  # root-mean-square difference of the thumbnails, out of 255


def groups(thumbnails: Tensor) -> Tensor:
    """(N, 3, 14, 14) → a number for each, shared by its resized, re-encoded and mirrored copies."""
    small = thumbnails.float() - 128
    distance = torch.cdist(small.flatten(1), small.flatten(1)).minimum(
        torch.cdist(small.flatten(1), small.flip(-1).flatten(1))
    )
    alike, numbers = distance < SAME_PICTURE * small[0].numel() ** 0.5, torch.arange(len(small))
    while not (joined := torch.where(alike, numbers, len(numbers)).amin(1)).equal(numbers):
        numbers = joined
    return numbers
