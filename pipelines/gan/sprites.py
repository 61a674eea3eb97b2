"""Sampling the shipped DCGAN."""

import functools
import math
from dataclasses import dataclass

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.utils import make_grid

from pipelines.gan import dcgan
from pipelines.images import pictures, tensors
from pipelines.networks import gpu_calls, models
from pipelines.settings import SEED, Number, Settings, setting

WALK_FRAMES = 41


@dataclass(frozen=True)
class SpriteSettings(Settings):
    count: int = setting(Number("Samples", 24, 1, 64, 1))
    seed: int = setting(SEED)


@models.model("DCGAN")
def generator() -> nn.Sequential:
    network = models.shipped_for_inference(dcgan.generator, "dcgan")
    return network.eval().requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def latents(count: int, seed: int) -> Tensor:
    """A larger count only adds to the end."""
    random = torch.Generator().manual_seed(seed)
    return torch.stack([torch.randn(dcgan.LATENTS, generator=random) for _ in range(count)])


@gpu_calls.on_cpu
@torch.inference_mode()
def render(points: Tensor) -> Tensor:
    """(N, 100) latents → (N, 3, 64, 64) in [0, 1]."""
    return (generator()(points) + 1) / 2


@gpu_calls.on_cpu
@torch.inference_mode()
def activations(latent: Tensor) -> list[Tensor]:
    """The (C, H, W) output of each of the generator's hidden layers."""
    x, found = latent[None], []
    for layer in generator():
        x = layer(x)
        if isinstance(layer, nn.ReLU):
            found.append(x[0].clone())
    return found


def walk(start: Tensor, end: Tensor) -> Tensor:
    """Latents along the arc between two. A straight line would pass near the origin, where no latent lies."""
    angle = F.cosine_similarity(start, end, dim=0).clamp(-0.9999, 0.9999).acos()
    t = torch.linspace(0, 1, WALK_FRAMES)[:, None]
    return (((1 - t) * angle).sin() * start + (t * angle).sin() * end) / angle.sin()


def grid(sprites: Tensor) -> Image.Image:
    return tensors.as_image(make_grid(sprites, math.ceil(math.sqrt(len(sprites))), padding=0, pad_value=1))


@functools.cache
def training_pictures() -> Tensor:
    sheet = tensors.as_bytes(pictures.decode(models.WEIGHTS / "dcgan-pictures.webp")) / 255
    return (
        sheet.unfold(1, dcgan.SIDE, dcgan.SIDE).unfold(2, dcgan.SIDE, dcgan.SIDE).permute(1, 2, 0, 3, 4).flatten(0, 1)
    )


def nearest(sprites: Tensor) -> Tensor:
    """Each one's nearest training picture, by the distance between pixels."""
    return training_pictures()[torch.cdist(sprites.flatten(1), training_pictures().flatten(1)).argmin(1)]


def snapshots() -> list[tuple[int, Image.Image]]:
    """The same few latents at several steps of training."""
    return [(int(path.stem), pictures.decode(path)) for path in sorted((models.WEIGHTS / "dcgan-snapshots").iterdir())]
