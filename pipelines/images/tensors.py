"""Between Pillow pictures and the tensors that networks take."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from pipelines.networks import device

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def as_bytes(image: Image.Image) -> Tensor:
    """Picture → (channels, H, W) uint8 on the CPU."""
    return torch.from_numpy(np.atleast_3d(np.array(image))).permute(2, 0, 1)


def as_batch(image: Image.Image) -> Tensor:
    """RGB picture → (1, 3, H, W) in [0, 1] on the device."""
    return as_bytes(image)[None].to(device.current()) / 255


def as_image(pixels: Tensor) -> Image.Image:
    """(3, H, W) in [0, 1] → RGB picture."""
    return Image.fromarray((pixels.detach().clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy())


def normalise(pixels: Tensor) -> Tensor:
    """(N, 3, H, W) in [0, 1] → ImageNet's zero mean and unit variance."""
    if pixels.device not in _statistics:  # kept, since making a CUDA tensor from numbers waits for the device
        with torch.inference_mode(False):
            values = torch.tensor([IMAGENET_MEAN, IMAGENET_STD], device=pixels.device)
            _statistics[pixels.device] = values.view(2, 3, 1, 1)
    mean, std = _statistics[pixels.device]
    return (pixels - mean) / std


_statistics: dict[torch.device, Tensor] = {}
