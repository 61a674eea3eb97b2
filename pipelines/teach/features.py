"""The frozen backbone's maps of a view. They are kept, so that training again costs only the new pictures."""

import hashlib
from dataclasses import dataclass

import torch
from PIL import Image
from torch import Tensor

from pipelines import limits
from pipelines.cache import remembered
from pipelines.detect import detr, ssd
from pipelines.networks import device
from pipelines.teach import network

BYTES = 2_830_000  # of one view's
DROPOUT = 0.3


@dataclass(frozen=True)
class Features:
    """A byte for each number, which is never negative, with a scale for each channel."""

    levels: tuple[Tensor, ...]
    scales: tuple[Tensor, ...]


@remembered(
    limits.FEATURE_CACHE_BYTES,
    weigh=lambda _: BYTES,
    key=lambda image: (hashlib.sha256(image.tobytes()).digest(), image.size, device.current()),
)
@torch.no_grad()
def of_view(image: Image.Image) -> Features:
    pixels = network.as_input(image)
    maps = ssd.features(detr.backbone(), device.place(network.halved(pixels.to(device.current()))))
    # Reducing over the rows of (cells, channels) is several times as fast as over two axes of a channels-last map.
    highest = (each.permute(0, 2, 3, 1).flatten(0, 2).amax(0).view(1, -1, 1, 1) for each in maps)
    scales = tuple(each.clamp(min=1e-3) / 250 for each in highest)  # a little under 255, for bf16's rounding
    return Features(tuple((each / scale).round_().byte() for each, scale in zip(maps, scales, strict=True)), scales)


def batch(views: list[Features], dropping: torch.Generator | None = None) -> list[Tensor]:
    """Their maps, with some channels dropped if a generator is given."""
    maps = []
    for index in range(len(views[0].levels)):
        scales = torch.cat([view.scales[index] for view in views])
        if dropping:
            kept = torch.rand(scales.shape, generator=dropping) >= DROPOUT
            scales = scales * kept.to(scales.device) / (1 - DROPOUT)
        maps.append(torch.cat([view.levels[index] for view in views]).to(scales.dtype).mul_(scales))
    return maps
