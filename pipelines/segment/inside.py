"""A look inside DeconvNet: the real activations of each layer, and the switches that placed them."""

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageColor
from torch import Tensor
from torch.nn import functional as F

from pipelines.boxes import Detections
from pipelines.images import tensors
from pipelines.images.drawing import heat
from pipelines.networks import device, gpu_calls
from pipelines.networks.vgg import Block
from pipelines.segment import deconvnet, objects, street

CORNER_COLOURS = ("#22d3ee", "#ffb020", "#a78bfa", "#ff5c7a")  # of a 2x2 window, in reading order
PATCH_BLOCK = 3
_CORNERS = np.array([ImageColor.getrgb(colour) for colour in CORNER_COLOURS], np.uint8)


@dataclass(frozen=True)
class Layer:
    name: str
    shape: tuple[int, ...]
    image: Image.Image


@dataclass(frozen=True)
class Patch:
    """4x4 values of one channel, pooled and unpooled."""

    layer: str
    channel: int
    corner: tuple[int, int]  # its first column and row
    values: list[list[float]]
    pooled: list[list[float]]
    switches: list[list[int]]  # the corner of each window that held its maximum
    unpooled: list[list[float]]


@dataclass(frozen=True)
class Inside:
    layers: list[Layer]
    patch: Patch


@gpu_calls.on_gpu(seconds=1)
@torch.inference_mode()
def look(image: Image.Image, size: tuple[int, int], proposal: Detections | None) -> Inside:
    """For one proposal of the object model, or without one for the street model.

    A layer is drawn as its activations' mean size. An unpooling shows its busiest channel alone,
    since each channel has switches of its own.
    """
    network = deconvnet.for_objects() if proposal else deconvnet.for_streets()
    pixels, hints = objects.inputs(image, size, proposal) if proposal else (street.scene(image), None)
    blocks = network.encoder.encode(device.place(pixels))
    mean, deviation = (torch.tensor(each).view(3, 1, 1) for each in (tensors.IMAGENET_MEAN, tensors.IMAGENET_STD))
    shown = [Layer("input", tuple(pixels.shape[1:]), tensors.as_image(pixels[0].float().cpu() * deviation + mean))]
    shown += [_drawn(f"conv{number}", block.activation) for number, block in enumerate(blocks, 1)]
    for name, output in network.decoder.trace(blocks, hints):
        channel = None
        if name.startswith("unpool"):
            block = blocks[int(name[-1]) - 1]
            channel = _busiest(block)
            corners = Image.fromarray(_CORNERS[_corners(block, channel).numpy()])
            shown.append(Layer(f"switches{name[-1]}", tuple(block.switches.shape[1:]), corners))
        shown.append(_drawn(name, output, channel))
    last = output[0].float().cpu()
    sureness = last[0].sigmoid() if proposal else last.softmax(0).amax(0)
    shown[-1] = Layer(name, tuple(last.shape), heat(sureness.numpy()))
    return Inside(shown, _patch(blocks[PATCH_BLOCK - 1]))


def _drawn(name: str, output: Tensor, channel: int | None = None) -> Layer:
    x = output[0].float().cpu().abs()
    return Layer(name, tuple(x.shape), heat((x.mean(0) if channel is None else x[channel]).numpy()))


def _busiest(block: Block) -> int:
    return int(block.pooled[0].count_nonzero((1, 2)).argmax())


def _corners(block: Block, channel: int) -> Tensor:
    switches, width = block.switches[0, channel].cpu(), block.activation.shape[-1]
    return switches // width % 2 * 2 + switches % width % 2


def _patch(block: Block) -> Patch:
    """Where the busiest channel varies most. The maxima and switches are those that the network itself kept."""
    channel = _busiest(block)
    activation = block.activation[0, channel].float().cpu()
    windows = activation.unfold(0, 4, 2).unfold(1, 4, 2)
    variety = windows.diff(dim=2).abs().sqrt().sum((2, 3)) + windows.diff(dim=3).abs().sqrt().sum((2, 3))
    row, column = divmod(int(variety.argmax()), variety.shape[1])
    pooled, switches = block.pooled[:, channel].float().cpu(), block.switches[:, channel].cpu()
    unpooled = F.max_unpool2d(pooled, switches, (2, 2), output_size=activation.shape)[0]
    fine, coarse = np.s_[2 * row : 2 * row + 4, 2 * column : 2 * column + 4], np.s_[row : row + 2, column : column + 2]
    parts = activation[fine], pooled[0][coarse], _corners(block, channel)[coarse], unpooled[fine]
    return Patch(f"conv{PATCH_BLOCK}", channel, (2 * column, 2 * row), *(part.tolist() for part in parts))
