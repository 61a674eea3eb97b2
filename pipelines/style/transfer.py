"""Optimise the picture itself against a frozen VGG, coarse to fine."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional as F

from pipelines import host, limits
from pipelines.cache import remembered
from pipelines.errors import LabError
from pipelines.images import pictures, tensors
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls, vgg
from pipelines.segment import objects
from pipelines.style import colours, losses, regions
from pipelines.style.descent import Descent
from pipelines.style.planning import SHORTEST_SIDE, Stage, plan, size_spec
from pipelines.style.settings import StyleSettings

PREVIEW_SECONDS = 0.2
GPU_SECONDS_PER_WORK = 2e-8  # three times what an H100 takes
NETWORKS = {"vgg16": vgg.vgg16, "vgg19": vgg.vgg19}

Palette = tuple[tuple[Picture, float], ...]  # paintings and their shares


@dataclass(frozen=True)
class Frame:
    """A run so far."""

    image: Image.Image  # always at the final size
    settings: StyleSettings
    losses: list[list[float]]  # content, style and variation at each step
    done: float  # the share of the work
    seconds: float  # of the machine's time, without any waits


class Pace:
    """How fast this machine has been while a run had it to itself, for estimates."""

    seconds_per_work: float | None = None

    @classmethod
    def estimate(cls, shape: tuple[int, int], settings: StyleSettings) -> float | None:
        return cls.seconds_per_work and cls.seconds_per_work * sum(stage.work for stage in plan(shape, settings))


def transfer(
    content: Picture, paintings: Sequence[Picture], settings: StyleSettings, start: Frame | None = None
) -> Iterator[Frame]:
    """Frames until one has `done` equal to 1. With `start`, carry on from that frame instead of the photo."""
    work = sum(stage.work for stage in plan(content.size, settings, continuing=start is not None))
    for frame in _run_each(content, paintings, [settings], start):
        if frame.done == 1:
            Pace.seconds_per_work = frame.seconds / work
        yield frame


def transfer_each(content: Picture, paintings: Sequence[Picture], runs: Sequence[StyleSettings]) -> Iterator[Frame]:
    """One run after another, as one action."""
    return _run_each(content, paintings, runs, None)


def memory(shape: tuple[int, int], settings: StyleSettings) -> int:
    """Bytes that a run holds between its steps: the optimiser's history and the targets, with a share of a step's."""
    return 40 * limits.MB + 500 * math.prod(pictures.fit(shape, settings.size))


def _gpu_seconds(content: Picture, _: object, runs: Sequence[StyleSettings], __: object) -> float:
    masks = objects.SECONDS if any(run.region != "all" for run in runs) else 0
    return masks + GPU_SECONDS_PER_WORK * sum(stage.work for run in runs for stage in plan(content.size, run))


def _run_each(
    content: Picture, paintings: Sequence[Picture], runs: Sequence[StyleSettings], start: Frame | None
) -> Iterator[Frame]:
    """What can be refused is, before any GPU is asked for."""
    for settings in runs:
        size_spec().check(settings.size)
        if (short := min(pictures.fit(content.size, settings.size))) < SHORTEST_SIDE:
            raise LabError(
                f"At size {settings.size} the picture's short side is {short} px, and style transfer needs "
                f"{SHORTEST_SIDE}; raise the size or crop the picture."
            )
        NETWORKS[settings.network]()
    return _paint(content, paintings, runs, start)


@gpu_calls.one_call(_gpu_seconds)
def _paint(
    content: Picture, paintings: Sequence[Picture], runs: Sequence[StyleSettings], start: Frame | None
) -> Iterator[Frame]:
    for settings in runs:
        if settings.region != "all":
            regions.prepare(content, settings.cutout, settings.weights)
        shares = (1 - settings.blend, settings.blend) if len(paintings) > 1 else (1.0,)
        palette = tuple((painting, share) for painting, share in zip(paintings, shares, strict=True) if share)
        yield from _optimise(content, palette, settings, plan(content.size, settings, start is not None), start)


@gpu_calls.on_gpu(seconds=gpu_calls.LONGEST_SECONDS)
def _optimise(
    content: Picture, palette: Palette, settings: StyleSettings, stages: list[Stage], start: Frame | None
) -> Iterator[Frame]:
    began = shown = host.current.clock()
    network = NETWORKS[settings.network]()
    noise, boldness = torch.Generator().manual_seed(settings.seed), min(1.0, settings.strength)
    base = _first_guess(content, palette, settings, stages[-1].size, start)
    change = torch.zeros_like(base)  # what the stages so far have done to `base`, at the last stage's size
    history: list[Tensor] = []
    work, total = 0.0, sum(stage.work for stage in stages)

    def frame(done: float) -> Frame:
        image = tensors.as_image((base + _resized(change, stages[-1].size))[0])
        return Frame(image, settings, torch.stack(history).tolist(), done, host.current.clock() - began)

    frugal = not device.is_gpu() and base[0, 0].numel() * device.precision().itemsize > 2_200_000
    with device.releasing_memory(frugal):
        for stage in stages:
            targets = _targets(
                content, palette, stage.size, settings.stroke, settings.network, device.current(), device.precision()
            )
            # Smoothing a coarse stage as hard as the last would only drain the contrast.
            weights = torch.tensor(settings.loss_weights) * torch.tensor(
                [1, 1, (stage.size[0] / stages[-1].size[0]) ** 2]
            )
            weights = weights.to(base.device)
            small = _resized(base, stage.size)
            grain = 0.01 * boldness * torch.randn(stage.size[::-1], generator=noise).to(base.device)
            first_step = (0.03 if stage is stages[0] and not start else 0.015) * max(boldness, 0.1)
            descent = Descent((small + _resized(change, stage.size) + grain).clamp(0, 1), first_step)
            for _ in range(stage.steps):
                pixels = descent.pixels.detach().requires_grad_()
                terms = losses.terms(network, pixels, targets)
                loss = terms @ weights
                if frugal:
                    host.current.return_freed_memory()  # the backward pass is the peak
                descent.step(loss.detach(), torch.autograd.grad(loss, pixels)[0].contiguous())
                history.append(terms.detach().nan_to_num(0, 0, 0))
                change, work = descent.pixels - small, work + stage.work / stage.steps
                # Only a preview waits for the device.
                if host.current.clock() - shown > PREVIEW_SECONDS and work < total - 1:
                    yield frame(work / total)
                    shown = host.current.clock()
        yield frame(1.0)


def _first_guess(
    content: Picture, palette: Palette, settings: StyleSettings, size: tuple[int, int], start: Frame | None
) -> Tensor:
    """The photo in the paintings' colours or, when continuing, the last picture, faded if the style was weakened."""
    photo = _photo(content, size)
    if start:
        kept = min(1.0, (settings.strength + 1e-6) / (start.settings.strength + 1e-6))
        return photo.lerp(_resized(tensors.as_batch(start.image), size), kept)
    recoloured = sum(share * colours.recolour(photo, tensors.as_batch(each.rgb(256))) for each, share in palette)
    return photo.lerp(torch.as_tensor(recoloured), 0.8 * min(1.0, settings.strength))


@remembered(200 * limits.MB, weigh=lambda targets: targets.content.nbytes + 3 * limits.MB)
def _targets(
    content: Picture, palette: Palette, size: tuple[int, int], stroke: float, network: str, *_: object
) -> losses.Targets:
    paintings = [(_painting(each, max(size), stroke), share) for each, share in palette]
    return losses.Targets.of(NETWORKS[network](), _photo(content, size), paintings)


def _photo(content: Picture, size: tuple[int, int]) -> Tensor:
    return tensors.as_batch(pictures.resize(content.rgb(max(*size, limits.WORKING_SIDE)), size)).contiguous()


def _painting(painting: Picture, side: int, stroke: float) -> Tensor:
    """Scaled so that its strokes have the wanted size, then cropped to the pixels that the device allows."""
    scale = max(side * stroke / max(painting.size), SHORTEST_SIDE / min(painting.size))
    width, height = (
        min(round(length * scale), max(side * 2, SHORTEST_SIDE), size_spec().high) for length in painting.size
    )
    return tensors.as_batch(ImageOps.fit(painting.rgb(), (int(width), int(height)), Image.Resampling.LANCZOS))


def _resized(pixels: Tensor, size: tuple[int, int]) -> Tensor:
    if pixels.shape[-2:] == size[::-1]:
        return pixels
    return F.interpolate(pixels, size[::-1], mode="bicubic", antialias=True)
