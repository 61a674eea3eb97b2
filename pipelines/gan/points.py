"""A GAN that learns a 2-D point cloud, small enough to watch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines import host
from pipelines.networks import gpu_calls
from pipelines.networks.seeding import Seeded
from pipelines.settings import SEED, Choice, Number, Settings, setting

CLOUDS = {"ring": "Ring", "blobs": "Eight blobs", "moons": "Two moons", "spiral": "Spiral", "gaussian": "Gaussian"}
LATENTS, WIDTH, BATCH, SHOWN = 4, 96, 256, 600
EXTENT, FIELD = 1.6, 48  # the discriminator is shown on FIELD² points from -EXTENT to EXTENT
REPORT_SECONDS = 0.25


@dataclass(frozen=True)
class PointSettings(Settings):
    cloud: str = setting(Choice("Point cloud", "ring", CLOUDS))
    steps: int = setting(Number("Steps", 3000, 200, 10_000, 100))
    rate: float = setting(Number("Learning rate", 0.002, 0.0001, 0.01, 0.0001))
    seed: int = setting(SEED)


@dataclass(frozen=True)
class Snapshot:
    step: int
    samples: Tensor  # (SHOWN, 2)
    field: Tensor  # (FIELD, FIELD) the discriminator's belief that a point is real; rows are y
    losses: tuple[float, float]  # the generator's and the discriminator's
    distance: float  # from the real cloud


def cloud(name: str, count: int, random: torch.Generator) -> Tensor:
    t, noise = torch.rand(count, generator=random), torch.randn(count, 2, generator=random)
    if name == "gaussian":  # d2l's, scaled to fit
        return noise @ torch.tensor([[1, 2], [-0.1, 0.5]]) / 4
    angle = 2 * math.pi * {"blobs": (8 * t).floor() / 8, "spiral": 1.5 * t}.get(name, t)
    points = torch.stack([angle.cos(), angle.sin()], dim=1)
    if name == "moons":
        points = 0.8 * (points + points[:, 1:].sign() * torch.tensor([-0.5, -0.25]))
    return points * (0.2 + 1.1 * t[:, None] if name == "spiral" else 1) + 0.05 * noise


def distance(first: Tensor, second: Tensor) -> float:
    """Sliced Wasserstein: the mean gap between two equal-sized clouds' sorted projections, over 64 directions."""
    angles = torch.arange(64) * math.pi / 64
    a, b = ((points @ torch.stack([angles.cos(), angles.sin()])).sort(0).values for points in (first, second))
    return float((a - b).abs().mean())


def _perceptron(before: int, after: int) -> nn.Sequential:
    hidden = (layer for n in (before, WIDTH, WIDTH) for layer in (nn.Linear(n, WIDTH), nn.LeakyReLU(0.2)))
    return nn.Sequential(*hidden, nn.Linear(WIDTH, after))


@gpu_calls.on_cpu
def train(settings: PointSettings) -> Iterator[Snapshot]:
    """The non-saturating game of Goodfellow et al. (2014)."""
    random = torch.Generator().manual_seed(settings.seed)
    with Seeded(settings.seed):
        generator, discriminator = _perceptron(LATENTS, 2), _perceptron(2, 1)
    optimisers = [
        torch.optim.Adam(each.parameters(), betas=(0.5, 0.999), fused=True) for each in (generator, discriminator)
    ]
    fixed, reference = torch.randn(4000, LATENTS, generator=random), cloud(settings.cloud, 4000, random)
    axis = torch.linspace(-EXTENT, EXTENT, FIELD)
    grid, shown = torch.cartesian_prod(axis, axis).flip(1), -math.inf
    for step in range(1, settings.steps + 1):
        left = 1 - (step - 1) / settings.steps
        for optimiser, share in zip(optimisers, (0.5, 1), strict=True):
            optimiser.param_groups[0]["lr"] = settings.rate * share * min(1, 1.5 * left)
        # Blurring both clouds at first lets the generator find every part of the real one.
        blur = 0.2 * left**3 * torch.randn(2 * BATCH, 2, generator=random)
        real = cloud(settings.cloud, BATCH, random)
        fake = generator(torch.randn(BATCH, LATENTS, generator=random))
        on_real, on_fake = discriminator(torch.cat([real, fake.detach()]) + blur).chunk(2)
        discriminator_loss = _descend(optimisers[1], (F.softplus(-on_real) + F.softplus(on_fake)).mean())
        generator_loss = _descend(optimisers[0], F.softplus(-discriminator(fake + blur[BATCH:])).mean())
        if step == settings.steps or host.current.clock() - shown > REPORT_SECONDS:
            with torch.no_grad():
                samples, field = generator(fixed), discriminator(grid).sigmoid().view(FIELD, FIELD)
            yield Snapshot(
                step,
                samples[:SHOWN],
                field,
                (float(generator_loss), float(discriminator_loss)),
                distance(samples, reference),
            )
            shown = host.current.clock()


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> Tensor:
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])
    optimiser.step()
    return loss.detach()
