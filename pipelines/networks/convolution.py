"""Faster convolutions for frozen networks. Each gives what the plain layer gives."""

import functools
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval


class FrozenConvRelu(nn.Conv2d):
    """A padded 3x3 convolution and ReLU whose weights never train."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__(before, after, 3, padding=1)

    def forward(self, x: Tensor, pooled: bool = False) -> Tensor:
        """If `pooled`, it max-pools too. That commutes with ReLU, and pooling first frees the large map at once."""
        x = _Winograd.apply(x, self) if _winograd_pays(x) else super().forward(x)
        if pooled:
            x = _Pool.apply(x) if x.is_cpu else max_pool(x)[0]
        return x.relu_()

    @functools.cached_property
    def winograd_kernels(self) -> tuple[Tensor, Tensor]:
        """For the output, and for the input's gradient: a convolution by the flipped kernel."""
        with torch.inference_mode(False):
            return self.weight.contiguous(), self.weight.flip(2, 3).transpose(0, 1).contiguous()


class _Winograd(torch.autograd.Function):
    """NNPACK's Winograd convolution, which needs a fifth of the multiplications."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: FrozenConvRelu) -> Tensor:
        kernel, ctx.flipped = layer.winograd_kernels
        return _nnpack(x, kernel, layer.bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _nnpack(gradient, ctx.flipped, None), None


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


def _nnpack(x: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    outputs = [torch._nnpack_spatial_convolution(one.contiguous(), kernel, bias, [1, 1]) for one in x.split(1)]
    return outputs[0] if len(outputs) == 1 else torch.cat(outputs)  # its batched path is the slower one


def _winograd_pays(x: Tensor) -> bool:
    """On AVX2 CPUs, for a map that repays transforming the kernel, yet needs no gigabytes of workspace."""
    _, channels, height, width = x.shape
    suits = channels >= 64 and 1000 <= height * width <= 20_000_000 // channels
    return x.is_cpu and x.dtype == torch.float32 and suits and _has_winograd()


@functools.cache
def _has_winograd() -> bool:
    # NNPACK's entry points are private to torch, so make sure that they are there.
    available = getattr(torch, "_nnpack_available", lambda: False)
    return torch.backends.cpu.get_cpu_capability() == "AVX2" and available()


def conv_relu(layer: nn.Conv2d, x: Tensor, onto: Tensor | None = None) -> Tensor:
    """ReLU(layer(x) + onto), which may overwrite `onto`. On x86 it is one pass over memory, with no gradient."""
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
