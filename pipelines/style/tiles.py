"""The style gradient of a picture of any size, a tile at a time. It equals that of the whole picture at once.

The tiles share one set of Gram matrices (Galerne et al., 2024), or each would try to hold the whole painting.
"""

import itertools
from collections.abc import Generator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from pipelines.networks import device
from pipelines.networks.vgg import Vgg
from pipelines.style import losses

LAYERS = losses.STYLE_LAYERS[:3]
STRIDES = (1, 2, 4)
HALO = 12  # how far relu3_1 sees, and a multiple of its stride
SIDE = {"cpu": 448, "cuda": 2048}
KEPT_BYTES = 2_600_000  # of one channel: tiles' passes are kept for their gradients up to this, and then run again


class _Span(NamedTuple):
    seen: slice
    own: slice  # within that


_Tile = tuple[_Span, _Span]  # its rows and columns


def gradient(network: Vgg, pixels: Tensor, wanted: Sequence[Tensor]) -> Generator[float, None, Tensor]:
    """It yields the share that is done after each tile."""
    rows, columns = (_spans(side, SIDE[pixels.device.type]) for side in pixels.shape[2:])
    tiles = list(itertools.product(rows, columns))
    counts = [(pixels.shape[2] // stride) * (pixels.shape[3] // stride) for stride in STRIDES]

    def look(tile: _Tile) -> tuple[Tensor, list[Tensor]]:
        seen = pixels[..., tile[0].seen, tile[1].seen].detach().requires_grad_()
        return seen, list(losses.activations(network, seen, LAYERS).values())

    grams, kept, room = [torch.zeros_like(each) for each in wanted], {}, KEPT_BYTES // device.precision().itemsize
    for number, tile in enumerate(tiles):
        room -= pixels[0, 0, tile[0].seen, tile[1].seen].numel()
        with torch.set_grad_enabled(room >= 0):
            seen, maps = look(tile)
        if room >= 0:
            kept[number] = seen, maps
        for gram, features, stride, count in zip(grams, maps, STRIDES, counts, strict=True):
            own_rows, own_columns = _own(tile, stride)
            own = features.detach()[..., own_rows, own_columns].clone()  # which keeps the layout, and closes its gaps
            gram += losses.gram(own) * (own[0, 0].numel() / count)
        yield (number + 1) / len(tiles) / 3
    pulls = torch.autograd.grad(losses.style([each.requires_grad_() for each in grams], wanted), grams)
    kernels = [((pull + pull.T) / count)[..., None, None] for pull, count in zip(pulls, counts, strict=True)]
    whole = torch.zeros_like(pixels)
    for number, tile in enumerate(tiles):
        seen, maps = kept.pop(number) if number in kept else look(tile)
        gradients = [
            _without_halo(F.conv2d(features.detach(), kernel.to(features.dtype)), *_own(tile, stride))
            for features, kernel, stride in zip(maps, kernels, STRIDES, strict=True)
        ]
        whole[..., tile[0].seen, tile[1].seen] += torch.autograd.grad(maps, seen, gradients)[0]
        yield (1 + 2 * (number + 1) / len(tiles)) / 3
    return whole


def _own(tile: _Tile, stride: int) -> list[slice]:
    return [slice(span.own.start // stride, span.own.stop // stride) for span in tile]


def _without_halo(values: Tensor, rows: slice, columns: slice) -> Tensor:
    values[..., : rows.start, :] = values[..., rows.stop :, :] = 0
    values[..., : columns.start] = values[..., columns.stop :] = 0
    return values


def _spans(length: int, most: int) -> list[_Span]:
    """Of about equal length, each starting on the deepest layer's grid."""
    count = -(-length // most)
    edges = [length * index // count // STRIDES[-1] * STRIDES[-1] for index in range(count)] + [length]
    starts = [max(0, edge - HALO) for edge in edges]
    return [
        _Span(slice(first, min(length, end + HALO)), slice(start - first, end - first))
        for first, start, end in zip(starts, edges, edges[1:], strict=False)
    ]
