"""A mask's matte at the working size."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageFilter
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F

from pipelines import classes
from pipelines.images import tensors
from pipelines.matting import network
from pipelines.matting.surroundings import blurred, coarse, fine, spread
from pipelines.networks import gpu_calls

FUR_REACH, CRISP_REACH = 0.025, 0.004  # of the side: the farthest from the mask's edge that anything changes
SMALL_SIDE = 700
FURRY = {*classes.LIVING, "pedestrian", "bicyclist", "teddy bear", "potted plant", "tree"}
TINY = 0.035  # of the side
CONTEXT = 32  # more pixels that the network sees
TILE = 256
FAINT = 0.03  # an alpha this near to clear or opaque is so

Window = tuple[int, int, int, int]


@dataclass(frozen=True)
class Matte:
    """Over all of the working picture."""

    photo: Image.Image
    alpha: Image.Image
    colours: Image.Image  # the object's own, which are the photo's where it is opaque or clear


def may_have_fur(labels: Collection[str]) -> bool:
    """Unless those that are known are all hard things, beside which a highlight or a scratch would pass for a hair."""
    known = set(labels) & {*classes.COCO, *classes.STREET}
    return not known or not known.isdisjoint(FURRY)


def matte(photo: Image.Image, logits: np.ndarray, furry: bool = True) -> Matte:
    """Of a mask that spans the photo, as bytes on any grid. From 128 up is the object."""
    if max(photo.size) >= SMALL_SIDE:
        return _matte(photo, logits, furry)
    # There the mask is nearly as fine as the photo, and the network would wear thin parts away.
    doubled = _matte(photo.resize((2 * photo.width, 2 * photo.height), Image.Resampling.LANCZOS), logits, furry)
    *channels, alpha = Image.merge("RGBA", (*doubled.colours.split(), doubled.alpha)).reduce(2).split()
    is_soft = alpha.point(lambda value: 255 * (0 < value < 255))
    return Matte(photo, alpha, Image.composite(Image.merge("RGB", channels), photo, is_soft))


def _matte(photo: Image.Image, logits: np.ndarray, furry: bool) -> Matte:
    """The network sees only the tiles that hold some of the edge."""
    mask = np.asarray(Image.fromarray(logits).resize(photo.size, Image.Resampling.BICUBIC)) >= 128
    rough = Image.fromarray(mask * np.uint8(255))
    alpha, colours = rough.filter(ImageFilter.SMOOTH), photo.copy()
    mask = _patches_with(mask, mask, (TINY * max(photo.size)) ** 2)  # the network would wear a tiny one away
    span = 2 * math.ceil((FUR_REACH if furry else CRISP_REACH) * max(photo.size)) + 1
    near = Image.fromarray(ndimage.maximum_filter(mask, span) != ndimage.minimum_filter(mask, span))
    for window in _tiles(near):
        own_alpha, own_colours = _unmixed(photo, rough, window, furry)
        alpha.paste(own_alpha, window, near.crop(window))
        colours.paste(own_colours, window, near.crop(window))
    # A faint mark that touches nothing solid is the background's own.
    values = np.asarray(alpha)
    is_attached = _patches_with(values > 0, (values > 250) | np.asarray(rough, bool), 1)
    return Matte(photo, Image.fromarray(values * is_attached), colours)


def _patches_with(mask: np.ndarray, marked: np.ndarray, least: float) -> np.ndarray:
    """The mask's connected patches that hold at least so many marked pixels."""
    patches, count = ndimage.label(mask, np.ones((3, 3)))
    return mask & (np.bincount(patches[marked], minlength=count + 1) >= least)[patches]


def _tiles(near: Image.Image) -> list[Window]:
    found = []
    for top in range(0, near.height, TILE):
        for left in range(0, near.width, TILE):
            if bounds := near.crop((left, top, left + TILE, top + TILE)).getbbox():
                found.append((left + bounds[0], top + bounds[1], left + bounds[2], top + bounds[3]))
    return found


@gpu_calls.on_cpu
@torch.inference_mode()
def _unmixed(photo: Image.Image, mask: Image.Image, window: Window, furry: bool) -> tuple[Image.Image, Image.Image]:
    left, top = (max(0, (start - CONTEXT) // network.MULTIPLE * network.MULTIPLE) for start in window[:2])
    seen = left, top, min(photo.width, window[2] + CONTEXT), min(photo.height, window[3] + CONTEXT)
    both = tensors.as_bytes(Image.merge("RGBA", (*photo.crop(seen).split(), mask.crop(seen))))[None] / 255
    both = F.pad(both, (0, -both.shape[3] % 32, 0, -both.shape[2] % 32), mode="replicate")  # few shapes, so few kernels
    alpha, colours = network.matter()(*both.split([3, 1], 1))
    alpha = ((alpha - FAINT) / (1 - 2 * FAINT)).clamp(0, 1)
    # Light from the background gets a little way into fur, even where none of it shows through.
    purity = alpha.minimum(blurred(alpha, 2) + 1e-4) if furry else alpha
    alpha = torch.where(purity < 1, alpha.clamp(max=254 / 255), alpha)
    colours = torch.where((alpha > 0) & (alpha < 1), _steadied(colours, alpha, purity), both[:, :3])
    inner = window[0] - left, window[1] - top, window[2] - left, window[3] - top
    *channels, own_alpha = tensors.as_image(torch.cat([colours, alpha], 1)[0]).crop(inner).split()
    return own_alpha, Image.merge("RGB", channels)


def _steadied(colours: Tensor, alpha: Tensor, purity: Tensor) -> Tensor:
    """A faint pixel says little of its own colour. It takes its neighbours' light, and the hue of the solid ones."""
    near = spread(colours, alpha**2, 1, 2).lerp(colours, alpha**2)
    is_solid = (alpha == 1).float()
    solid = coarse(is_solid)
    inner = fine(spread(coarse(colours * is_solid) / (solid + 1e-6), solid**4, 1, 4), colours)
    hue = inner * (near.mean(1, keepdim=True) + 0.02) / (inner.mean(1, keepdim=True) + 0.02)
    has_solid = fine(blurred(solid**4, 4), colours) > 0.01
    return near.lerp(hue, has_solid * (1 - purity**8))
