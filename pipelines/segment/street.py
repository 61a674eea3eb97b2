"""Whole-picture inference with the 12-class street DeconvNet."""

import math

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from pipelines import limits
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.classes import STREET
from pipelines.images import pictures, tensors
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls
from pipelines.segment import deconvnet
from pipelines.segment.merging import Masks, as_bytes

PIXELS, LONGEST_SIDE = 480 * 360, 1024  # CamVid's frames set the scale that the network knows


@remembered(
    50 * limits.MB,
    lambda masks: sum(each.nbytes for each in masks.logits),
    lambda picture: (picture, device.current()),
    portable=True,
)
def segment(picture: Picture) -> Masks:
    """Each class is one mask over the whole picture, scored 1, so that the merge is an argmax."""
    deconvnet.for_streets()
    whole = Detections.of([[0, 0, *picture.size]] * len(STREET), STREET)
    numbers = {name: number for number, name in enumerate(STREET)}
    return Masks(picture.size, whole, whole.boxes, list(_logits(picture.rgb())), numbers, background=False)


def scene(image: Image.Image) -> Tensor:
    """A picture at the scale of the training data, ready for the encoder."""
    side = min(LONGEST_SIDE, round(max(image.size) * math.sqrt(PIXELS / math.prod(image.size))))
    return device.place(tensors.normalise(tensors.as_batch(pictures.resize(image, pictures.fit(image.size, side)))))


@gpu_calls.on_gpu(seconds=1)
@torch.inference_mode()
def _logits(image: Image.Image) -> np.ndarray:
    return as_bytes(deconvnet.for_streets()(scene(image))[0].logit(1e-6))
