"""The three terms of style transfer. Each is relative to its target, so weights mean the same for any picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from pipelines.images import tensors
from pipelines.networks import device
from pipelines.networks.vgg import Vgg

CONTENT_LAYER = "relu4_2"
STYLE_LAYERS = ("relu1_1", "relu2_1", "relu3_1", "relu4_1", "relu5_1")


class _Gram(torch.autograd.Function):
    """F·Fᵀ/pixels. Its gradient is one product, where autograd would take two."""

    @staticmethod
    def forward(ctx: Any, features: Tensor) -> Tensor:
        ctx.save_for_backward(features)
        rows = features[0].flatten(1)
        return (rows @ rows.T).float() / rows.shape[1]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (features,) = ctx.saved_tensors
        rows = features[0].flatten(1)
        both = ((gradient + gradient.T) / rows.shape[1]).to(rows.dtype)
        return (both @ rows if features.is_contiguous() else (rows.T @ both).T).unflatten(1, features.shape[2:])[None]


def gram(features: Tensor) -> Tensor:
    """(1, C, H, W) → (C, C)."""
    return _Gram.apply(features)


def activations(network: Vgg, pixels: Tensor, layers: Sequence[str]) -> dict[str, Tensor]:
    return network(device.place(tensors.normalise(pixels)), layers)


@dataclass(frozen=True)
class Targets:
    """What the picture should match at one size."""

    content: Tensor
    grams: tuple[Tensor, ...]

    @staticmethod
    def of(network: Vgg, content: Tensor, paintings: Sequence[tuple[Tensor, float]]) -> "Targets":
        features = activations(network, content, [CONTENT_LAYER])[CONTENT_LAYER]
        return Targets(features.float(), grams_of(network, paintings, STYLE_LAYERS))


def grams_of(network: Vgg, paintings: Sequence[tuple[Tensor, float]], layers: Sequence[str]) -> tuple[Tensor, ...]:
    """Several paintings blend by a weighted sum of their Gram matrices."""
    grams = [
        [share * gram(features) for features in activations(network, painting, layers).values()]
        for painting, share in paintings
    ]
    return tuple(torch.stack(layer).sum(0) for layer in zip(*grams, strict=True))


def terms(network: Vgg, pixels: Tensor, targets: Targets, emphasis: Tensor | float = 1) -> Tensor:
    """The unweighted content, style and total-variation losses → (3,). `emphasis` weighs each cell's content."""
    found = activations(network, pixels, (*STYLE_LAYERS, CONTENT_LAYER))
    content = _relative_error(found[CONTENT_LAYER].float(), targets.content, emphasis)
    variation = pixels.diff(dim=2).square().mean() + pixels.diff(dim=3).square().mean()
    return torch.stack([content, style([gram(found[name]) for name in STYLE_LAYERS], targets.grams), variation])


def style(grams: Sequence[Tensor], wanted: Sequence[Tensor]) -> Tensor:
    """The root keeps each layer's pull constant as it nears its target, so none is left behind."""
    return (torch.stack([_relative_error(*pair) for pair in zip(grams, wanted, strict=True)]) + 1e-3).sqrt().mean()


def _relative_error(found: Tensor, wanted: Tensor, emphasis: Tensor | float = 1) -> Tensor:
    return ((found - wanted).square() * emphasis).mean() / (wanted.square().mean() + 1e-4)
