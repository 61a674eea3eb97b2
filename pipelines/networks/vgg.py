"""The convolutions of VGG, frozen. Style transfer and DeconvNet share them."""

from collections.abc import Collection
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pipelines.networks import device, models
from pipelines.networks.convolution import FrozenConvRelu, max_pool

CHANNELS = (64, 128, 256, 512, 512)
DEPTHS = {"vgg16": (2, 2, 3, 3, 3), "vgg19": (2, 2, 4, 4, 4)}


class Block(NamedTuple):
    """What one encoder block leaves for a decoder."""

    activation: Tensor  # before pooling
    pooled: Tensor
    switches: Tensor  # where in `activation` each maximum was


class Vgg(nn.Module):
    """Takes ImageNet-normalised pictures. Layers are named as in the papers: relu4_2 is block 4's second."""

    def __init__(self, name: str = "vgg16") -> None:
        super().__init__()
        self.blocks: list[list[FrozenConvRelu]] = []
        self.features = nn.Module()
        index, before = 0, 3
        for channels, depth in zip(CHANNELS, DEPTHS[name], strict=True):
            self.blocks.append([FrozenConvRelu(channels if layer else before, channels) for layer in range(depth)])
            for layer in self.blocks[-1]:
                self.features.add_module(str(index), layer)  # torchvision's numbering, which counts ReLUs and pools
                index += 2
            index, before = index + 1, channels

    def forward(self, x: Tensor, layers: Collection[str]) -> dict[str, Tensor]:
        """The named activations, none of which may end its block. Nothing past the last of them is computed."""
        found = {}
        for number, block in enumerate(self.blocks, 1):
            for depth, convolution in enumerate(block, 1):
                x = convolution(x, pooled=depth == len(block))
                if depth < len(block) and (name := f"relu{number}_{depth}") in layers:
                    found[name] = x
                    if len(found) == len(layers):
                        return found
        raise KeyError(set(layers) - set(found))

    def encode(self, x: Tensor) -> list[Block]:
        """All five blocks, fine to coarse. Pooling rounds up, so any picture size will do."""
        encoded = []
        for block in self.blocks:
            for convolution in block:
                x = convolution(x)
            encoded.append(Block(x, *max_pool(x, ceil_mode=True)))
            x = encoded[-1].pooled
        return encoded


def _load(name: str) -> Vgg:
    with torch.device("meta"):
        network = Vgg(name)
    models.fill(network.features, models.pretrained(f"timm/{name}.tv_in1k", "features."))
    return device.frozen(network)


vgg16 = models.Model("VGG-16", lambda: _load("vgg16"))
vgg19 = models.Model("VGG-19", lambda: _load("vgg19"))
