"""The looks at a training picture that a detector learns from: itself, mirrored, and zoomed or augmented."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from PIL import Image, ImageOps
from torch import Tensor

from pipelines import boxes, limits
from pipelines.augment import gallery
from pipelines.augment.recipes import Step
from pipelines.augment.settings import GallerySettings
from pipelines.augment.targets import Targets
from pipelines.detect import tiling
from pipelines.images import pictures
from pipelines.labels.record import Annotation, LabelledImage

MOST_VARIANTS = 8
ZOOM = 0.75, 1.15  # a window's side, in those of the picture or the tile
LEAST_IN_VIEW = 0.25  # of a box's area
RECIPE_SIDE = 640
GREY = 124, 116, 104  # ImageNet's mean


@dataclass(frozen=True)
class View:
    image: Image.Image
    boxes: Tensor  # (N, 4) normalised corners
    labels: list[str]


def opened(image: LabelledImage, tiled: bool) -> Image.Image:
    """At the size at which Detect opens it."""
    assert image.picture
    return pictures.reduced(image.picture, tiling.WORKING_SIDE if tiled else limits.WORKING_SIDE)


def variants(image: LabelledImage, numbers: range, tiled: bool, recipe: Sequence[Step], seed: int) -> Iterator[View]:
    """Each depends only on the picture, its number and the seed, so that a later run finds its features kept."""
    assert image.size
    photo = opened(image, tiled)
    corners = torch.tensor([each.box for each in image.objects], dtype=torch.float32).reshape(-1, 4)
    whole = View(photo, corners / torch.tensor(image.size * 2), [each.name for each in image.objects])
    for number in numbers:
        draws, view = random.Random(f"{seed} {image.file} {number}"), whole
        if tiled:
            view = _through(whole, _window_on_an_object(whole, tiling.windows(image.size)[-1][2:], draws))
        elif number > 1 and not recipe:
            view = _through(whole, _zoomed_window(draws))
        if number and recipe:
            yield _augmented(view, recipe, draws.randrange(2**31))
        else:
            yield _mirrored(view) if number % 2 else view


def _zoomed_window(draws: random.Random) -> list[float]:
    side = draws.uniform(*ZOOM)
    left, top = ((1 - side) * draws.random() for _ in "xy")
    return [left, top, left + side, top + side]


def _window_on_an_object(view: View, extent: Sequence[float], draws: random.Random) -> list[float]:
    centre = draws.choice(boxes.centres(view.boxes).tolist() or [[draws.random(), draws.random()]])
    left, top = (
        min(max(0, at - length * draws.uniform(0.1, 0.9)), 1 - length)
        for at, length in zip(centre, extent, strict=True)
    )
    return [left, top, left + extent[0], top + extent[1]]


def seen_through(window: Tensor, corners: Tensor) -> Tensor:
    """(..., G, 4) boxes as fractions of a (..., 4) window. Those that are mostly outside it become empty."""
    origin, extent = window[..., None, :2].tile(2), boxes.sizes(window)[..., None, :].tile(2)
    whole = (corners - origin) / extent
    seen = whole.clamp(0, 1)
    return seen * (boxes.sizes(seen).prod(-1) > LEAST_IN_VIEW * boxes.sizes(whole).prod(-1))[..., None]


def _through(view: View, window: Sequence[float]) -> View:
    size = torch.tensor(view.image.size * 2)
    left, top = (round(window[axis] * view.image.size[axis]) for axis in (0, 1))
    width, height = (max(1, round((window[axis + 2] - window[axis]) * view.image.size[axis])) for axis in (0, 1))
    cut = Image.new("RGB", (width, height), GREY)
    cut.paste(view.image, (-left, -top))
    corners = seen_through(torch.tensor([left, top, left + width, top + height]) / size, view.boxes)
    kept = corners.any(1)
    return View(cut, corners[kept], [label for label, is_kept in zip(view.labels, kept, strict=True) if is_kept])


def _mirrored(view: View) -> View:
    return View(ImageOps.mirror(view.image), boxes.mirrored(view.boxes), view.labels)


def _augmented(view: View, recipe: Sequence[Step], seed: int) -> View:
    image = pictures.resize(view.image, pictures.fit(view.image.size, min(RECIPE_SIDE, max(view.image.size))))
    corners = (view.boxes * torch.tensor(image.size * 2)).tolist()
    annotations = [Annotation(label, tuple(box)) for label, box in zip(view.labels, corners, strict=True)]
    original = gallery.Sample(image, Targets.of(annotations, [None] * len(annotations), image.size).visible())
    (sample,) = gallery.samples(original, recipe, GallerySettings(1, seed))
    assert sample.targets
    moved = torch.tensor([each.box for each in sample.targets.annotations], dtype=torch.float32).reshape(-1, 4)
    labels = [each.name for each in sample.targets.annotations]
    return View(sample.image, moved / torch.tensor(sample.image.size * 2), labels)
