"""Edges whose alpha is known: real objects, with or without drawn fur, laid over other photos."""

import io
import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F
from torchvision.transforms.v2.functional import gaussian_blur

from pipelines.classes import VOID
from pipelines.images import tensors

SIDE, OVERSAMPLING = 96, 3
REAL_SHARE = 0.15  # of the edges, which are left in their own photo


class Batch(NamedTuple):
    pixels: Tensor
    mask: Tensor  # as rough as a segmenter's
    alpha: Tensor
    colours: Tensor  # the object's own
    known: Tensor  # 0 in the band that the annotators left out along a real edge
    is_composite: Tensor


def edges(photo: Image.Image, instances: np.ndarray, others: Sequence[Image.Image], count: int) -> Iterator[Tensor]:
    """(7, SIDE, SIDE) bytes along one object's outline: colours, alpha, body, `known` and `is_composite`."""
    numbers, areas = np.unique(instances[(instances > 0) & (instances != VOID)], return_counts=True)
    number, scale = random.choices(numbers.tolist(), np.sqrt(areas).tolist())[0], random.uniform(0.8, 2)
    size = round(photo.width * scale), round(photo.height * scale)
    pixels = np.asarray(photo.resize(size, Image.Resampling.LANCZOS))
    own, void = (
        np.asarray(Image.fromarray(np.uint8(255) * each).filter(ImageFilter.SMOOTH).resize(size)) > 127
        for each in (instances == number, instances == VOID)
    )
    outline = np.argwhere(own & ~ndimage.binary_erosion(own, border_value=1))
    if not len(outline) or min(size) < SIDE:
        return
    for point in random.choices(outline, k=count):
        top, left = np.clip(point - SIDE // 2 + np.random.randint(-16, 17, 2), 0, np.subtract(own.shape, SIDE))
        where = np.s_[top : top + SIDE, left : left + SIDE]
        if not 0.03 < own[where].mean() < 0.9:  # the outline runs along the photo's border, or is a crumb
            continue
        if random.random() < REAL_SHARE:
            grown = own[where] | (void[where] & ndimage.binary_dilation(own[where], iterations=round(2 * scale)))
            planes = [pixels[where], 255 * grown, 255 * grown, 255 * ~void[where], 0 * grown]
        else:
            colours = np.asarray(crop_of(others)) if random.random() < 0.2 else _mirrored_out(pixels[where], own[where])
            planes = [*_with_edge(colours, own[where]), 255 * own[where], *np.full((2, SIDE, SIDE), 255)]
        yield torch.from_numpy(np.dstack(planes).astype(np.uint8)).permute(2, 0, 1)


def crop_of(photos: Sequence[Image.Image]) -> Image.Image:
    photo = random.choice(photos)
    side = min(*photo.size, SIDE * random.choice((0.15, 0.35, 0.6, 1, 1, 1.4)))  # an enlarged one is out of focus
    left, top = (random.uniform(0, length - side) for length in photo.size)
    return photo.resize((SIDE, SIDE), Image.Resampling.BICUBIC, (left, top, left + side, top + side))


def _mirrored_out(pixels: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The object's texture, carried on past its outline."""
    nearest = ndimage.distance_transform_edt(~own, return_distances=False, return_indices=True)
    rows, columns = (2 * nearest - np.indices(own.shape)).clip(0, SIDE - 1)
    return np.where(own[rows, columns, None], pixels[rows, columns], pixels[tuple(nearest)])


def _with_edge(colours: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Colours and alpha: smooth or furry, and sharp or out of focus."""
    large = (SIDE * OVERSAMPLING,) * 2
    shape = Image.fromarray(np.uint8(255) * own).filter(ImageFilter.GaussianBlur(random.uniform(0.5, 2)))
    alpha = shape.resize(large, Image.Resampling.BICUBIC).point(lambda value: 255 * (value > 127))
    painted = Image.fromarray(colours).resize(large, Image.Resampling.NEAREST)
    if random.random() < 0.7:
        alpha = _grow_fur(painted, alpha, own, colours)
    cut = Image.merge("RGBA", (*painted.split(), alpha)).convert("RGBa").reduce(OVERSAMPLING)
    cut = cut.filter(ImageFilter.GaussianBlur(random.choice((0, 0, 0.3, 0.4, 0.5, 0.8, random.uniform(1, 3.5)))))
    unmixed = np.asarray(cut.convert("RGBA"))
    return np.where(unmixed[..., 3:] > 15, unmixed[..., :3], colours), unmixed[..., 3]


def _grow_fur(painted: Image.Image, alpha: Image.Image, own: np.ndarray, colours: np.ndarray) -> Image.Image:
    """Strands that lean and curl together. They are painted into `painted`, and the alpha with them is returned."""
    roots = np.argwhere(own & ~ndimage.binary_erosion(own, iterations=random.randint(1, 5), border_value=1))
    down, across = np.gradient(ndimage.gaussian_filter(own.astype(np.float32), 4))
    length, lean, disorder = _between(4, 36), random.gauss(0, 0.6), _between(0.05, 0.7)
    thickness, faintest, shading = _between(1, 4.5), random.uniform(0.3, 1), random.choice((0, 0.1, 0.25))
    fur = Image.new("L", alpha.size)
    colour_pen, alpha_pen = ImageDraw.Draw(painted), ImageDraw.Draw(fur)
    takes_root_colour = random.random() < 0.7
    for row, column in random.choices(roots, k=round(_between(15, 600))) if len(roots) else ():
        heading = math.atan2(-down[row, column], -across[row, column]) + random.gauss(lean, disorder)
        step, curl = length * random.uniform(0.3, 1.3) * OVERSAMPLING / 5, random.gauss(0, disorder / 2)
        points = [(column * OVERSAMPLING + 1.0, row * OVERSAMPLING + 1.0)]
        for turn in range(5):
            angle = heading + curl * turn
            points.append((points[-1][0] + step * math.cos(angle), points[-1][1] + step * math.sin(angle)))
        width = max(1, round(thickness * random.uniform(0.6, 1.3)))
        alpha_pen.line(points, round(255 * random.uniform(faintest, 1)), width)
        if takes_root_colour:
            shade = random.gauss(1, shading)
            colour_pen.line(
                points, tuple(min(255, round(value * shade)) for value in colours[row, column].tolist()), width
            )
    return Image.composite(alpha, fur, alpha)


def _between(low: float, high: float) -> float:
    """Evenly on a logarithmic scale."""
    return low * (high / low) ** random.random()


def batch(bank: Tensor, photos: Sequence[Image.Image], size: int) -> Batch:
    """Some of the `edges`, each in new colours over a new background, as a camera would save them."""
    chosen = bank[torch.randint(len(bank), (size,))].rot90(random.randrange(4), (2, 3)) / 255
    colours, alpha, body, known, is_composite = chosen.split([3, 1, 1, 1, 1], 1)
    behind = torch.stack([tensors.as_bytes(crop_of(photos)) for _ in range(size)]) / 255
    colours, behind = _tinted(colours), _tinted(behind)
    shadow = _blurred(_shifted(alpha, 5), _between(1, 6))
    behind *= 1 - shadow * (3 * torch.rand(size, 1, 1, 1) - 2.3).clamp(min=0)
    gamma = 1 + 1.2 * (torch.rand(size, 1, 1, 1) < 0.25)  # a lens mixes light, and an editor mixes codes
    mixed = (behind**gamma).lerp(colours**gamma, alpha) ** (1 / gamma)
    mask = _rough(body.lerp(alpha, (2 * torch.rand(size, 1, 1, 1) - 0.6).clamp(0, 1)))  # which often leaves the fur out
    return Batch(_saved(colours.lerp(mixed, is_composite)), mask, alpha, colours, known, is_composite)


def _tinted(colours: Tensor) -> Tensor:
    gains = (0.15 * torch.randn(len(colours), 3, 1, 1) + 0.15 * torch.randn(len(colours), 1, 1, 1)).exp()
    return (colours[:, torch.randperm(3)] * gains).clamp(0, 1)


def _blurred(x: Tensor, sigma: float) -> Tensor:
    length = 2 * math.ceil(2.5 * sigma) + 1
    return gaussian_blur(gaussian_blur(x, [length, 1], [sigma] * 2), [1, length], [sigma] * 2)


def _shifted(x: Tensor, spread: float) -> Tensor:
    right, down = (round(random.gauss(0, spread)) for _ in range(2))
    return F.pad(x, (right, -right, down, -down), mode="replicate")


def _saved(pixels: Tensor) -> Tensor:
    """With sharpening, noise and often JPEG's losses."""
    sharpening, noise = (torch.rand(2, len(pixels), 1, 1, 1) - 0.6).clamp(min=0)
    pixels = pixels + 2 * sharpening * (pixels - _blurred(pixels, 1)) + 0.04 * noise * torch.randn_like(pixels)
    if random.random() < 0.5:
        return pixels.clamp(0, 1)
    column = tensors.as_image(pixels.transpose(0, 1).flatten(1, 2))
    column.save(file := io.BytesIO(), "JPEG", quality=random.randint(82, 98))
    return tensors.as_bytes(Image.open(file)).unflatten(1, (-1, SIDE)).transpose(0, 1) / 255


def _rough(alpha: Tensor) -> Tensor:
    """A mask from a coarse grid, whose edge wanders and lies a little in or out."""
    cell = _between(1.5, 6.5)
    wander = (
        F.interpolate(torch.randn(len(alpha), 1, 6, 6), SIDE, mode="bicubic") * 0.2 * torch.rand(len(alpha), 1, 1, 1)
    )
    level = (0.47 + wander + 0.13 * torch.randn(len(alpha), 1, 1, 1)).clamp(0.04, 0.94)
    return (_blurred(_shifted(alpha, cell / 6), cell * random.uniform(0.4, 0.9)) > level).float()
