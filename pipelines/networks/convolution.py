"""Faster convolutions for frozen networks. Each gives what the plain layer gives."""

import functools
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

from pipelines.networks import winograd


class FrozenConvRelu(nn.Conv2d):
    """A padded 3x3 convolution and ReLU whose weights never train."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__(before, after, 3, padding=1)

    def forward(self, x: Tensor, pooled: bool = False) -> Tensor:
        """If `pooled`, it max-pools too. That commutes with ReLU, and pooling first frees the large map at once."""
        x = winograd.convolve(self, x) if winograd.pays(self, x) else super().forward(x)
        if pooled:
            x = _Pool.apply(x) if x.is_cpu else max_pool(x)[0]
        return x.relu_()


class _Pool(torch.autograd.Function):
    """Max-pooling that keeps only its switches for the gradient, where autograd would keep its input too."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        (pooled, switches), ctx.size = max_pool(x), x.shape[-2:]
        ctx.save_for_backward(switches)
        return pooled

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        gradient = gradient.contiguous(memory_format=torch.channels_last)
        return F.max_unpool2d(gradient, ctx.saved_tensors[0], 2, output_size=ctx.size)  # type: ignore[arg-type]


def conv_relu(layer: nn.Conv2d, x: Tensor, onto: Tensor | None = None) -> Tensor:
    """ReLU(layer(x) + onto), which may overwrite `onto`. On x86 it is one pass over memory, with no gradient."""
    if onto is None and winograd.pays(layer, x):
        return winograd.convolve(layer, x).relu_()
    if not (x.is_cpu and _has_fusion()):
        return (layer(x) if onto is None else layer(x).add_(onto)).relu_()
    arguments = x, layer.weight, layer.bias, layer.padding, layer.stride, layer.dilation, layer.groups
    if onto is None:
        return torch.ops.mkldnn._convolution_pointwise(*arguments, "relu", [], "")
    return torch.ops.mkldnn._convolution_pointwise_.binary(onto, *arguments, "add", None, "relu", [], "")


@functools.cache
def _has_fusion() -> bool:
    # These are the operators that torch.compile emits. They are private, so make sure that they are there.
    is_there = hasattr(torch.ops.mkldnn, "_convolution_pointwise_")
    return is_there and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def max_pool(x: Tensor, ceil_mode: bool = False) -> tuple[Tensor, Tensor]:
    """2x2 maxima and their switches. torch vectorises this only when channels come last."""
    return F.max_pool2d(x.contiguous(memory_format=torch.channels_last), 2, ceil_mode=ceil_mode, return_indices=True)


def fold_batch_norms(network: nn.Module) -> None:
    """Merge each batch norm into the convolution that is registered just before it."""
    for parent in list(network.eval().modules()):
        children = list(parent.named_children())
        for (name, layer), (norm_name, norm) in zip(children, children[1:], strict=False):
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, name, fuse_conv_bn_eval(layer, norm, transpose=layer.transposed))
                setattr(parent, norm_name, nn.Identity())
