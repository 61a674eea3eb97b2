"""The photo and the paintings, as tensors at the sizes that a run needs."""

from collections.abc import Sequence

from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional as F

from pipelines import limits
from pipelines.images import pictures, tensors
from pipelines.images.pictures import Picture
from pipelines.networks import device, vgg
from pipelines.style.planning import SHORTEST_SIDE

NETWORKS = {"vgg16": vgg.vgg16, "vgg19": vgg.vgg19}

Palette = tuple[tuple[Picture, float], ...]  # paintings and their shares


def palette_of(paintings: Sequence[Picture], blend: float) -> Palette:
    shares = (1 - blend, blend) if len(paintings) > 1 else (1.0,)
    return tuple((painting, share) for painting, share in zip(paintings, shares, strict=True) if share)


def photo_image(content: Picture, size: tuple[int, int]) -> Image.Image:
    """With any transparency."""
    return pictures.resize(content.with_alpha(max(*size, limits.WORKING_SIDE)), size)


def photo(content: Picture, size: tuple[int, int]) -> Tensor:
    return tensors.as_batch(pictures.over_white(photo_image(content, size))).contiguous()


def painting(picture: Picture, side: float, stroke: float) -> Tensor:
    """Scaled so that its strokes have the wanted size, then cropped to the pixels that the device allows."""
    scale = max(side * stroke / max(picture.size), SHORTEST_SIDE / min(picture.size))
    most = min(max(side * 2, SHORTEST_SIDE), limits.STYLE_SIDE[device.current().type])
    width, height = (round(min(length * scale, most)) for length in picture.size)
    return tensors.as_batch(ImageOps.fit(picture.rgb(), (width, height), Image.Resampling.LANCZOS))


def resized(pixels: Tensor, size: tuple[int, int]) -> Tensor:
    if pixels.shape[-2:] == size[::-1]:
        return pixels
    return F.interpolate(pixels, size[::-1], mode="bicubic", antialias=True)
