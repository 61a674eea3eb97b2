"""Enlarging a finished picture with real brushwork, while its composition stays as it is.

Each level doubles it, lays the painting's own detail on it, and takes a few steps on the first three layers' style.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from pipelines import host
from pipelines.images import pictures, tensors
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls
from pipelines.style import losses, sources, subjects, tiles
from pipelines.style.detail import Brushwork
from pipelines.style.planning import ENLARGING_STEPS, levels
from pipelines.style.settings import StyleSettings
from pipelines.style.sources import NETWORKS, Palette, resized

FIRST_STEP, LONGEST_STEP = 0.011, 0.03  # root-mean-square change of a pixel
CHROMA = 0.4  # how far hue moves, beside light
CALM = 0.6  # how far a step is blurred: single pixels would turn to speckle
DRIFT = 3.5 / 255  # the most by which it may differ from the chosen picture, on average, at that one's size
REPORT_SECONDS = 0.4
GPU_SECONDS_A_MEGAPIXEL = 0.35  # an estimate, with room to spare


@dataclass(frozen=True)
class Enlargement:
    """So far."""

    image: Image.Image  # of the last level that is finished
    done: float
    seconds: float  # of the machine's time, without any waits


class _Brief(NamedTuple):
    content: Picture
    palette: Palette
    settings: StyleSettings
    chosen: Image.Image
    living: Image.Image  # the mask of people and animals


def gpu_seconds(shape: tuple[int, int], side: int) -> float:
    return 1 + GPU_SECONDS_A_MEGAPIXEL * math.prod(pictures.fit(shape, side)) / 1e6


@gpu_calls.one_call(lambda content, _, __, ___, side: subjects.SECONDS + gpu_seconds(content.size, side))
def enlarge(
    content: Picture, palette: Palette, settings: StyleSettings, chosen: Image.Image, side: int
) -> Iterator[Enlargement]:
    """Until `done` is 1, with the long side at `side`."""
    brief = _Brief(content, palette, settings, chosen, subjects.mask_of(content, settings))
    yield from _through(brief, levels(content.size, max(chosen.size), side))


@gpu_calls.on_gpu(seconds=gpu_calls.LONGEST_SECONDS)
def _through(brief: _Brief, sizes: list[tuple[int, int]]) -> Iterator[Enlargement]:
    began = shown = host.current.clock()
    image, noise = brief.chosen, torch.Generator().manual_seed(brief.settings.seed)
    before, total = 0, sum(map(math.prod, sizes))
    with device.releasing_memory(frugal=max(sizes[-1]) > 2048):
        for size in sizes:
            for step in _level(brief, image, size, noise):
                if isinstance(step, Image.Image):
                    image, before = step, before + math.prod(size)
                    yield Enlargement(image, before / total, host.current.clock() - began)
                elif host.current.clock() - shown > REPORT_SECONDS:
                    shown = host.current.clock()
                    yield Enlargement(image, (before + 0.99 * step * math.prod(size)) / total, shown - began)


def _level(
    brief: _Brief, last: Image.Image, size: tuple[int, int], noise: torch.Generator
) -> Iterator[float | Image.Image]:
    """The share that is done, now and then, and last the picture."""
    settings, network = brief.settings, NETWORKS[brief.settings.network]()
    # A painting that is enlarged has no detail to give.
    paintings = [
        (sources.painting(each, min(max(size) * settings.stroke, max(each.rgb().size)), 1), share)
        for each, share in brief.palette
    ]
    wanted = losses.grams_of(network, paintings, tiles.LAYERS)
    freedom = settings.boldness * (1 - settings.sparing * subjects.at_size(brief.living, size))
    yield 0
    pixels = tensors.as_batch(pictures.resize(last, size)).contiguous()
    for _ in _add_detail(pixels, brief.content, paintings, last.size, freedom, noise):
        yield 0
    descent = _Steps()
    for number in range(ENLARGING_STEPS):
        gradient = yield from _shifted(tiles.gradient(network, pixels, wanted), number, ENLARGING_STEPS)
        descent.take(pixels, gradient, freedom)
    del descent, gradient
    yield 1
    lacking = tensors.as_batch(brief.chosen) - resized(pixels, brief.chosen.size)
    pixels.add_(resized(lacking * (1 - DRIFT / lacking.abs().mean().clamp(min=DRIFT)), size))
    yield 1
    yield tensors.as_image(pixels[0])


def _add_detail(
    pixels: Tensor,
    content: Picture,
    paintings: list[tuple[Tensor, float]],
    known: tuple[int, int],
    freedom: Tensor,
    noise: torch.Generator,
) -> Iterator[None]:
    """What is finer than the `known` size: the paintings' where the style is free, and the photo's where it is not."""
    height, width = pixels.shape[2:]
    newness = min(1.0, math.log2(width / known[0]) * 1.5)  # a level that is less than a doubling has some already
    small = resized(pixels, (-(-width // 2), -(-height // 2)))
    for painting, share in paintings:
        laid = yield from Brushwork(painting, noise).lay(small)
        pixels.addcmul_(laid[..., :height, :width], freedom, value=newness * math.sqrt(share))
    if freedom.min() < 0.99:
        light = sources.photo_image(content, (width, height)).convert("L")
        yield
        coarse = pictures.resize(light, known).resize(light.size, Image.Resampling.BICUBIC)
        own, lacking = (tensors.as_batch(each) for each in (light, coarse))
        pixels.addcmul_(own - lacking, 1 - freedom)
    pixels.clamp_(0, 1)


def _shifted(shares: Generator[float, None, Tensor], number: int, count: int) -> Generator[float, None, Tensor]:
    """One step's progress as that of all the steps."""
    try:
        while True:
            yield (number + next(shares)) / count
    except StopIteration as end:
        return end.value


class _Steps:
    """Gradient descent with Barzilai and Borwein's step lengths. L-BFGS's history would not fit in memory."""

    def __init__(self) -> None:
        self._last: tuple[Tensor, Tensor] | None = None  # a direction, and the rate that it was taken at

    def take(self, pixels: Tensor, gradient: Tensor, freedom: Tensor) -> None:
        """In place, and without waiting for the device."""
        direction = gradient.nan_to_num_(0, 0, 0).lerp_(gradient.mean(1, keepdim=True), 1 - CHROMA)
        direction.lerp_(F.avg_pool2d(direction, 3, 1, 1), CALM)
        size = direction.norm() / math.sqrt(direction.numel()) + 1e-20
        rate = FIRST_STEP / size
        if self._last:
            before, last_rate = self._last[0].flatten(), self._last[1]
            curvature = 1 - before @ direction.flatten() / (before @ before + 1e-30)
            rate = (last_rate / curvature.clamp(min=0.3)).minimum(LONGEST_STEP / size)
        pixels.addcmul_(direction, -rate * freedom).clamp_(0, 1)
        self._last = direction, rate
