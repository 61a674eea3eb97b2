"""Winograd's F(4x4, 3x3) convolution (Lavin and Gray, 2016), which needs a quarter of the multiplications.

It is for CPUs with only AVX2, on which torch multiplies in full. Each 6x6 tile of the input is transformed, its 36
values are mixed across channels by 36 matrices, and the result is transformed back into 4x4 outputs.
"""

import functools
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional as F

STRIP_TILES = 256  # that are worked on at once, so that they stay in the processor's cache
LEAST_CHANNELS, LEAST_PIXELS = 128, 150  # below these, the transforms cost what the products save


def _both_ways(rows: list[list[int]], divisor: int = 1) -> Tensor:
    """A transform of a line, as one of a flattened square."""
    line = torch.tensor(rows) / divisor
    return torch.kron(line, line)


_OF_INPUT = _both_ways([
    [4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1],
])  # fmt: skip
_OF_KERNEL = _both_ways([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], 24)
_TO_OUTPUT = _both_ways([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])

_mixers: WeakKeyDictionary[nn.Conv2d, Tensor] = WeakKeyDictionary()  # (36, before, after): four times the weights


@functools.cache
def suits_this_cpu() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX2"


def pays(layer: nn.Conv2d, x: Tensor) -> bool:
    fits = (layer.kernel_size, layer.stride, layer.padding, layer.dilation) == ((3, 3), (1, 1), (1, 1), (1, 1))
    is_large = layer.in_channels >= LEAST_CHANNELS and x.shape[-2] * x.shape[-1] >= LEAST_PIXELS
    return fits and is_large and x.is_cpu and x.dtype == torch.float32 and suits_this_cpu()


def convolve(layer: nn.Conv2d, x: Tensor) -> Tensor:
    """`layer(x)` with its channels last, for a layer whose weights never change. Only `x` gets a gradient."""
    if layer not in _mixers:
        with torch.inference_mode(False):
            kernels = layer.weight.detach().permute(2, 3, 1, 0)
            _mixers[layer] = (_OF_KERNEL @ kernels.reshape(9, -1)).view(36, *kernels.shape[2:])
    return _Convolution.apply(x, _mixers[layer], layer.bias)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, mixers: Tensor, bias: Tensor) -> Tensor:
        ctx.mixers = mixers
        return _convolved(x, _OF_INPUT, mixers, _TO_OUTPUT).add_(bias[:, None, None])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        """A convolution by the turned kernel. Turning each tile, and its output back, needs no second set of mixers."""
        return _convolved(gradient, _OF_INPUT.flip(1), ctx.mixers.mT, _TO_OUTPUT.flip(0)), None, None


def _convolved(x: Tensor, of_input: Tensor, mixers: Tensor, to_output: Tensor) -> Tensor:
    (count, before, height, width), after = x.shape, mixers.shape[-1]
    padded = F.pad(x.permute(0, 2, 3, 1), (0, 0, 1, 1 + -width % 4, 1, 1 + -height % 4))
    tiles = padded.unfold(1, 6, 4).unfold(2, 6, 4).movedim(3, -1)  # (count, rows, columns, 6, 6, before)
    columns = tiles.shape[2]
    rows_at_once = max(1, STRIP_TILES // columns)
    output = torch.empty(count, after, height, width, memory_format=torch.channels_last)
    for own_tiles, own_output in zip(tiles, output.permute(0, 2, 3, 1), strict=True):
        for strip, place in zip(own_tiles.split(rows_at_once), own_output.split(4 * rows_at_once), strict=True):
            transformed = of_input @ strip.reshape(-1, 36, before)
            mixed = torch.bmm(transformed.transpose(0, 1), mixers)
            squares = (to_output @ mixed.transpose(0, 1)).view(-1, columns, 4, 4, after)
            place.copy_(squares.transpose(1, 2).reshape(-1, 4 * columns, after)[: len(place), :width])
    return output
