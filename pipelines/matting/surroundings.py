"""The colours on each side of an edge, as smooth fields."""

import torch
from torch import Tensor
from torch.nn import functional as F

CELL = 4  # pixels; the fields are worked out on a grid this coarse


def blurred(x: Tensor, radius: int) -> Tensor:
    """The mean over a square, of what lies inside the (N, C, H, W) map."""
    for kernel, padding in (((2 * radius + 1, 1), (radius, 0)), ((1, 2 * radius + 1), (0, radius))):
        x = F.avg_pool2d(x, kernel, 1, padding, count_include_pad=False)
    return x


def spread(colours: Tensor, weights: Tensor, near: int, far: int) -> Tensor:
    """The weighted mean of the colours nearby, or of those farther off where none nearby has weight."""
    weighted = torch.cat([colours * weights, weights], 1).contiguous(memory_format=torch.channels_last)
    total = blurred(weighted, near) + 0.01 * blurred(weighted, far)
    return (total[:, :3] + 1e-9 * colours) / (total[:, 3:] + 1e-9)


def coarse(x: Tensor) -> Tensor:
    return F.avg_pool2d(x, CELL, ceil_mode=True)


def fine(x: Tensor, like: Tensor) -> Tensor:
    """The inverse of `coarse`."""
    return F.interpolate(x, scale_factor=CELL, mode="bilinear")[..., : like.shape[-2], : like.shape[-1]]
