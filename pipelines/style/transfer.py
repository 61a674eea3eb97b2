"""Optimise the picture itself against a frozen VGG, coarse to fine."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import torch
from PIL import Image
from torch import Tensor

from pipelines import host, limits
from pipelines.cache import remembered
from pipelines.cutout import selecting
from pipelines.errors import LabError
from pipelines.images import pictures, tensors
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls
from pipelines.segment import objects
from pipelines.style import colours, enlarging, losses, planning, regions, sources, subjects
from pipelines.style.descent import Descent
from pipelines.style.detail import Brushwork
from pipelines.style.planning import SHORTEST_SIDE, Pace, plan
from pipelines.style.settings import StyleSettings
from pipelines.style.sources import NETWORKS, Palette, resized

PREVIEW_SECONDS = 0.2
GPU_SECONDS_PER_WORK = 2e-8  # three times what an H100 takes
WASH_SIDE, LIGHT_KEPT = 32, 0.3
PHOTO_DETAIL_LOST = 0.5  # at each stage, where the painting's takes its place: or grass would stay a photo of grass


@dataclass(frozen=True)
class Frame:
    """A run so far."""

    image: Image.Image  # at the size that it is painted at, until it is enlarged
    settings: StyleSettings
    losses: list[list[float]]  # content, style and variation at each step
    done: float  # the share of the painting
    seconds: float  # of the machine's time, without any waits
    enlarged: float = 0  # the share of any enlarging, which follows


def transfer(
    content: Picture,
    paintings: Sequence[Picture],
    settings: StyleSettings,
    start: Frame | None = None,
    side: int | None = None,
) -> Iterator[Frame]:
    """Frames until the picture is painted, and then enlarged to `side` or its size, if either is larger.

    With `start`, carry on from that frame instead of the photo.
    """
    work = sum(stage.work for stage in plan(content.size, settings))
    for frame in _run_each(content, paintings, [settings], start, side or settings.size):
        if frame.done == 1 and not frame.enlarged:
            Pace.seconds_per_work = frame.seconds / work
        yield frame


def transfer_each(content: Picture, paintings: Sequence[Picture], runs: Sequence[StyleSettings]) -> Iterator[Frame]:
    """One run after another, as one action."""
    return _run_each(content, paintings, runs, None, 0)


def _run_each(
    content: Picture, paintings: Sequence[Picture], runs: Sequence[StyleSettings], start: Frame | None, side: int
) -> Iterator[Frame]:
    """What can be refused is, before any GPU is asked for."""
    for settings in runs:
        planning.poster_spec().check(settings.size)
        if (short := min(pictures.fit(content.size, size := planning.painted_side(settings)))) < SHORTEST_SIDE:
            raise LabError(
                f"At size {size} the picture's short side is {short} px, and style transfer needs "
                f"{SHORTEST_SIDE}; raise the size or crop the picture."
            )
        NETWORKS[settings.network]()
    return _paint(content, paintings, runs, start, side)


def _gpu_seconds(content: Picture, _: object, runs: Sequence[StyleSettings], __: object, side: int) -> float:
    masks = (selecting.SECONDS if runs[0].cutout else objects.SECONDS) if runs[0].region != "all" else 0
    painting = GPU_SECONDS_PER_WORK * sum(stage.work for run in runs for stage in plan(content.size, run))
    is_enlarged = side > planning.painted_side(runs[0])
    return masks + subjects.SECONDS + painting + is_enlarged * enlarging.gpu_seconds(content.size, side)


@gpu_calls.one_call(_gpu_seconds)
def _paint(
    content: Picture, paintings: Sequence[Picture], runs: Sequence[StyleSettings], start: Frame | None, side: int
) -> Iterator[Frame]:
    for settings in runs:
        if settings.region != "all":
            regions.prepare(content, settings.cutout, settings.weights)
        palette, living = sources.palette_of(paintings, settings.blend), subjects.mask_of(content, settings)
        for frame in _optimise(content, palette, settings, living, start):
            yield frame
        if side > max(frame.image.size):
            for each in enlarging.enlarge(content, palette, settings, frame.image, side):
                yield replace(
                    frame, image=each.image, seconds=frame.seconds + each.seconds, enlarged=max(each.done, 1e-6)
                )


@gpu_calls.on_gpu(seconds=gpu_calls.LONGEST_SECONDS)
def _optimise(
    content: Picture, palette: Palette, settings: StyleSettings, living: Image.Image, start: Frame | None
) -> Iterator[Frame]:
    began = shown = host.current.clock()
    network, noise = NETWORKS[settings.network](), torch.Generator().manual_seed(settings.seed)
    stages = plan(content.size, settings)
    base = _first_guess(content, palette, settings, stages[-1].size, start)
    change = torch.zeros_like(base)  # what the stages so far have done to `base`, at the last stage's size
    history: list[Tensor] = []
    work, total = 0.0, sum(stage.work for stage in stages)

    def frame(done: float) -> Frame:
        image = tensors.as_image((base + resized(change, stages[-1].size))[0])
        return Frame(image, settings, torch.stack(history).tolist(), done, host.current.clock() - began)

    frugal = not device.is_gpu() and base[0, 0].numel() * device.precision().itemsize > 2_200_000
    # A draft holds less than the next detection would have to ask the system for again.
    with device.releasing_memory(frugal) if settings.size >= planning.LEAST_SHARPENED else nullcontext():
        for stage in stages:
            targets = _targets(
                content, palette, stage.size, settings.stroke, settings.network, device.current(), device.precision()
            )
            cells = targets.content.shape[3], targets.content.shape[2]
            emphasis = 1 + settings.emphasis * subjects.at_size(living, cells)
            # Smoothing a coarse stage as hard as the last would only drain the contrast.
            weights = torch.tensor(settings.loss_weights) * torch.tensor(
                [1, 1, (stage.size[0] / stages[-1].size[0]) ** 2]
            )
            weights = weights.to(base.device)
            small = resized(base, stage.size)
            pixels = small + resized(change, stage.size)
            freedom = 1 - settings.sparing * (stage is not stages[0]) * subjects.at_size(living, stage.size)
            if start or stage is stages[0]:
                pixels += 0.01 * settings.boldness * torch.randn(stage.size[::-1], generator=noise).to(base.device)
            else:
                pixels += _new_detail(palette, settings, pixels, small, noise, freedom)
            first_step = (0.03 if stage is stages[0] and not start else 0.013) * max(settings.boldness, 0.1)
            descent = Descent(pixels.clamp(0, 1), first_step)
            for _ in range(stage.steps):
                pixels = descent.pixels.detach().requires_grad_()
                terms = losses.terms(network, pixels, targets, emphasis)
                loss = terms @ weights
                if frugal:
                    host.current.return_freed_memory()  # the backward pass is the peak
                descent.step(loss.detach(), (freedom * torch.autograd.grad(loss, pixels)[0]).contiguous())
                history.append(terms.detach().nan_to_num(0, 0, 0))
                change, work = descent.pixels - small, work + stage.work / stage.steps
                # Only a preview waits for the device.
                if host.current.clock() - shown > PREVIEW_SECONDS and work < total - 1:
                    yield frame(work / total)
                    shown = host.current.clock()
        yield frame(1.0)


def _new_detail(
    palette: Palette, settings: StyleSettings, pixels: Tensor, photo: Tensor, noise: torch.Generator, freedom: Tensor
) -> Tensor:
    """The paintings' finest strokes in place of some of the photo's finest detail, as far as the style is free."""
    height, width = pixels.shape[2:]
    size, half = (width, height), (-(-width // 2), -(-height // 2))
    change = PHOTO_DETAIL_LOST * (resized(resized(photo, half), size) - photo)
    for painting, share in palette:
        laying = Brushwork(sources.painting(painting, max(size), settings.stroke), noise).lay(resized(pixels, half))
        change += math.sqrt(share) * outcome(laying)[..., :height, :width]
    return change * settings.boldness * freedom - (1 - freedom) * _blotches(pixels - photo)


def _blotches(change: Tensor) -> Tensor:
    """All of a change but its broad washes and some of its light. On a face it reads as a rash."""
    size = change.shape[3], change.shape[2]
    fine = change - resized(resized(change, pictures.fit(size, WASH_SIDE)), size)
    return fine - LIGHT_KEPT * fine.mean(1, keepdim=True)


def outcome(steps: Generator[object, None, Tensor]) -> Tensor:
    """Of work that pauses, without the pauses."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def _first_guess(
    content: Picture, palette: Palette, settings: StyleSettings, size: tuple[int, int], start: Frame | None
) -> Tensor:
    """The photo in the paintings' colours or, when continuing, the last picture, faded if the style was weakened."""
    photo = sources.photo(content, size)
    if start:
        kept = min(1.0, (settings.strength + 1e-6) / (start.settings.strength + 1e-6))
        return photo.lerp(resized(tensors.as_batch(start.image), size), kept)
    recoloured = sum(share * colours.recolour(photo, tensors.as_batch(each.rgb(256))) for each, share in palette)
    return photo.lerp(torch.as_tensor(recoloured), 0.8 * settings.boldness)


@remembered(200 * limits.MB, weigh=lambda targets: targets.content.nbytes + 3 * limits.MB)
def _targets(
    content: Picture, palette: Palette, size: tuple[int, int], stroke: float, network: str, *_: object
) -> losses.Targets:
    paintings = [(sources.painting(each, max(size), stroke), share) for each, share in palette]
    return losses.Targets.of(NETWORKS[network](), sources.photo(content, size), paintings)
