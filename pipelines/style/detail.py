"""A first guess at the brushwork that a picture lacks once it is enlarged: the painting's own, from like places.

The optimiser would need many steps to grow strokes out of noise. From these it needs few.
"""

import math
from collections.abc import Generator

import torch
from torch import Tensor
from torch.nn import functional as F

PATCH, STRIDE = 6, 4  # in the smaller picture's pixels
MARGIN = PATCH - STRIDE
KEYS, QUERIES_AT_ONCE, PATCHES_A_BAND = 4000, 512, 20_000
FLAT = 0.03  # a patch with less contrast than this has no pattern to speak of


class Brushwork:
    """A painting's patches as they look at half its size, each with the detail that halving it loses."""

    def __init__(self, painting: Tensor, noise: torch.Generator) -> None:
        painting = painting[..., : painting.shape[2] // 2 * 2, : painting.shape[3] // 2 * 2]
        reduced = F.interpolate(painting, scale_factor=0.5, mode="bicubic", antialias=True)
        lost = painting - F.interpolate(reduced, scale_factor=2, mode="bicubic")
        rows, columns = (torch.randint(side - PATCH + 1, (KEYS,), generator=noise) for side in reduced.shape[2:])
        self._keys = _described(_patches(reduced, PATCH, 1)[rows, columns])
        self._strokes = (_patches(lost, 2 * PATCH, 2)[rows, columns] * _window().to(painting.device)).flatten(1)

    def lay(self, small: Tensor) -> Generator[None, None, Tensor]:
        """What to add to the (1, 3, H, W) picture at twice its size. It yields between bands."""
        height, width = small.shape[2:]
        padded = F.pad(small, (MARGIN, MARGIN + STRIDE, MARGIN, MARGIN + STRIDE), mode="replicate")
        patches, laid = _patches(padded, PATCH, STRIDE), small.new_zeros(1, 3, 2 * padded.shape[2], 2 * padded.shape[3])
        rows_a_band = math.ceil(PATCHES_A_BAND / patches.shape[1])
        for number, band in enumerate(patches.split(rows_a_band)):
            chosen = torch.cat([self._nearest(each) for each in band.flatten(0, 1).split(QUERIES_AT_ONCE)])
            tall, wide = (2 * (STRIDE * count + MARGIN) for count in band.shape[:2])
            top = 2 * STRIDE * rows_a_band * number
            strokes = F.fold(self._strokes[chosen].T[None], (tall, wide), 2 * PATCH, stride=2 * STRIDE)
            laid[..., top : top + tall, :wide] += strokes
            yield
        return laid[..., 2 * MARGIN : 2 * (MARGIN + height), 2 * MARGIN : 2 * (MARGIN + width)]

    def _nearest(self, patches: Tensor) -> Tensor:
        return torch.addmm(-self._keys.square().sum(1) / 2, _described(patches), self._keys.T).max(1).indices


def _patches(pixels: Tensor, side: int, stride: int) -> Tensor:
    """(1, 3, H, W) → (rows, columns, 3, side, side), as a view."""
    return pixels[0].unfold(1, side, stride).unfold(2, side, stride).permute(1, 2, 0, 3, 4)


def _described(patches: Tensor) -> Tensor:
    """(N, 3, side, side) → (N, D): the pattern of light, whatever its contrast, and the mean colour."""
    light = patches.mean(1).flatten(1)
    light = light - light.mean(1, keepdim=True)
    return torch.cat([light / (light.norm(dim=1, keepdim=True) + FLAT * PATCH), patches.mean((2, 3))], 1)


def _window() -> Tensor:
    """Where two patches overlap, their squares add up to one, so that unrelated strokes keep their strength."""
    rise = ((torch.arange(2 * MARGIN) + 0.5) / (2 * MARGIN) * torch.pi / 2).sin()
    line = torch.cat([rise, torch.ones(2 * PATCH - 4 * MARGIN), rise.flip(0)])
    return line[:, None] * line
