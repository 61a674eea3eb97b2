"""A look inside DeconvNet: the real activations of each decoder layer, and the switches that placed them."""

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image

from pipelines.boxes import Detections
from pipelines.images import tensors
from pipelines.images.drawing import heat
from pipelines.networks import device, gpu_calls
from pipelines.segment import deconvnet, objects, street

_CORNERS = np.array([(34, 211, 238), (255, 176, 32), (167, 139, 250), (255, 92, 122)], np.uint8)  # in reading order


@dataclass(frozen=True)
class Layer:
    name: str
    shape: tuple[int, ...]
    image: Image.Image


@gpu_calls.on_gpu(seconds=1)
@torch.inference_mode()
def layers(image: Image.Image, size: tuple[int, int], proposal: Detections | None) -> list[Layer]:
    """For one proposal of the object model, or without one for the street model.

    A layer is drawn as its activations' mean size. An unpooling shows its busiest channel alone,
    since each channel has switches of its own.
    """
    network = deconvnet.for_objects() if proposal else deconvnet.for_streets()
    pixels, hints = objects.inputs(image, size, proposal) if proposal else (street.scene(image), None)
    blocks = network.encoder.encode(device.place(pixels))
    colours = pixels[0].float().cpu() * torch.tensor(tensors.IMAGENET_STD).view(3, 1, 1) + torch.tensor(
        tensors.IMAGENET_MEAN
    ).view(3, 1, 1)
    shown = [Layer("input", tuple(pixels.shape[1:]), tensors.as_image(colours))]
    for name, output in network.decoder.trace(blocks, hints):
        x = output[0].float().cpu().abs()
        if name.startswith("unpool"):
            block = blocks[int(name[-1]) - 1]
            channel = int(block.pooled[0].count_nonzero((1, 2)).argmax())
            switches, width = block.switches[0, channel].cpu().numpy(), block.activation.shape[-1]
            corners = Image.fromarray(_CORNERS[switches // width % 2 * 2 + switches % width % 2])
            shown.append(Layer(f"switches{name[-1]}", tuple(block.switches.shape[1:]), corners))
        shown.append(
            Layer(name, tuple(x.shape), heat((x[channel] if name.startswith("unpool") else x.mean(0)).numpy()))
        )
    last = output[0].float().cpu()
    shown[-1] = Layer(
        name, tuple(last.shape), heat((last[0].sigmoid() if proposal else last.softmax(0).amax(0)).numpy())
    )
    return shown
