"""Taking out of a mask what no one would draw: specks, pinholes, and spill far past its box."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

SURE = 2.0  # a logit: a patch that reaches it is no accident
# Shares of the mask's area. A patch under the first is always cleared, and one under the second if it is unsure.
SPECK, HOLE = (0.003, 0.05), (0.0003, 0.03)
SPILL_COST = 150  # logits, for lying a whole box's side outside it
DIAGONALLY = np.ones((3, 3), bool)


def tidied(logits: np.ndarray) -> np.ndarray:
    """A real gap, such as a handle's, is one that the network is sure of."""
    if not (bounds := ndimage.find_objects((logits > 0).view(np.uint8))):
        return logits
    tidy, area = logits.copy(), np.count_nonzero(logits > 0)
    part = tidy[bounds[0]]
    part[specks(part, area)] = -SURE
    gaps, _ = ndimage.label(np.pad(part <= 0, 1, constant_values=True))  # so that the outside is gap 1
    holes = _slight(gaps[1:-1, 1:-1] - 1, -part, np.multiply(HOLE, area))
    part[holes] = SURE / 2
    return tidy


def specks(logits: np.ndarray, area: float | np.integer) -> np.ndarray:
    """Where the mask has patches that are too slight for an object of this area."""
    return _slight(ndimage.label(logits > 0, DIAGONALLY)[0], logits, np.multiply(SPECK, area))


def _slight(patches: np.ndarray, logits: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Of patches that are numbered from 1."""
    inside = patches > 0
    numbers = patches[inside]
    areas, sure = np.bincount(numbers, minlength=1), np.bincount(numbers, logits[inside] >= SURE, minlength=1)
    return inside & (areas < np.where(sure, *limits))[patches.clip(min=0)]


def spill_costs(box: Sequence[float], window: Sequence[float], shape: Sequence[int]) -> np.ndarray:
    """What to take off the logits of a grid that spans `window`, so that only a sure part sticks out of `box`."""
    costs = []
    for axis, count in ((1, shape[0]), (0, shape[1])):
        low, high = box[axis], box[axis + 2]
        middles = window[axis] + (np.arange(count) + 0.5) * (window[axis + 2] - window[axis]) / count
        costs.append(SPILL_COST * np.maximum(low - middles, middles - high).clip(min=0) / (high - low))
    return np.maximum.outer(*(each.astype(np.float32) for each in costs))
