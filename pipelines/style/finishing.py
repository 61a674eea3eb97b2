"""From an optimised picture to the one that is shown and saved."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo

from pipelines.images import pictures
from pipelines.images.pictures import Picture
from pipelines.matting import detailing
from pipelines.style import colours, regions, sources
from pipelines.style.settings import StyleSettings

SETTINGS_KEY, FORMAT_VERSION = "visionlab-style", 2
DOTS_AN_INCH = 300


def finished(content: Picture, settings: StyleSettings, painted: Image.Image) -> Image.Image:
    """With the settings that need no new run: the photo's colours, the region and the photo's transparency."""
    if not settings.keep_colours and settings.region == "all" and content.with_alpha().mode == "RGB":
        return painted
    original = sources.photo_image(content, painted.size)
    photo = pictures.over_white(original)
    if settings.keep_colours:
        painted = colours.with_colours_of(photo, painted)
    if settings.region != "all":
        cut = _objects(content, settings, photo)
        is_inside = settings.region == "objects"
        painted = (
            Image.composite(painted, photo, cut) if is_inside else Image.composite(cut.convert("RGB"), painted, cut)
        )
    return Image.merge("RGBA", (*painted.split(), original.getchannel("A"))) if original.mode == "RGBA" else painted


def _objects(content: Picture, settings: StyleSettings, photo: Image.Image) -> Image.Image:
    """Cut out of the photo, at its size."""
    matte = regions.matte(content, settings.cutout, settings.weights)
    if photo.width > matte.photo.width:
        return detailing.cut_out(matte, photo, (0, 0, *matte.photo.size))
    return Image.merge("RGBA", (*photo.split(), pictures.resize(matte.alpha, photo.size)))


def save(image: Image.Image, settings: StyleSettings, paintings: Sequence[str], path: Path) -> Path:
    """For print. The settings and the paintings' names are JSON: a text chunk of a PNG, or a JPEG's comment."""
    record = json.dumps({"version": FORMAT_VERSION, **settings.as_record(), "paintings": list(paintings)})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    about: dict[str, Any] = {"icc_profile": profile, "dpi": (DOTS_AN_INCH,) * 2}
    if path.suffix == ".jpg":
        pictures.over_white(image).save(path, quality=95, subsampling=0, comment=record, **about)
    else:
        (text := PngInfo()).add_text(SETTINGS_KEY, record)
        image.save(path, pnginfo=text, compress_level=1, **about)
    return path
