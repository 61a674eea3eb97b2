"""From chosen objects to their matte, and to files."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageFilter
from PIL.PngImagePlugin import PngInfo

from pipelines import limits
from pipelines.cache import remembered
from pipelines.cutout import brush, sam, selecting, steps, subject
from pipelines.cutout.selecting import Pieces
from pipelines.cutout.settings import EDGES, Backdrop
from pipelines.cutout.steps import Steps, Stroke
from pipelines.errors import LabError
from pipelines.images import pictures, tensors
from pipelines.images.pictures import Picture
from pipelines.matting import edges, files
from pipelines.matting.edges import Matte
from pipelines.matting.surroundings import spread
from pipelines.networks import gpu_calls
from pipelines.segment import objects
from pipelines.uploads import archives

BLURRED_SIDE, BLUR = 256, 3  # the blurred photo is made this small, and blurred by this many of its pixels
ABOUT_KEY, FORMAT_VERSION = "visionlab-cutout", 1


@dataclass(frozen=True)
class Cutout:
    """All that decides which pixels are kept."""

    picture: Picture
    steps: Steps
    with_sam: bool
    edges: str = EDGES.default

    def __str__(self) -> str:
        return "the visitor's cut-out"

    @property
    def pieces(self) -> Pieces:
        return selecting.select(self.picture, self.steps, self.with_sam)


def why_not_sam() -> str:
    """Nothing, if it is loaded or now can be."""
    try:
        sam.network()
    except LabError as error:
        return str(error)
    return ""


def of_prompts(picture: Picture, boxes: str, points: str, refine: bool, edges: str = EDGES.default) -> Cutout:
    """From the API's parameters. Where nothing is given to keep, the rest is taken from the main subject."""
    given = steps.read(boxes, points, picture.size)
    steps.check(given, picture.size)
    with_sam = refine and not why_not_sam()
    return Cutout(picture, _selected(picture, given, with_sam), with_sam, edges)


@gpu_calls.one_call(objects.SECONDS + selecting.SECONDS)
def _selected(picture: Picture, given: Steps, with_sam: bool) -> Steps:
    start = () if any(step.keep for step in given) else subject.main_subject(objects.segment(picture))
    selecting.select(picture, (*start, *given), with_sam)  # here, so that it shares the call
    return (*start, *given)


@remembered(100 * limits.MB, lambda matte: 5 * matte.alpha.width * matte.alpha.height)
def matte_of(cutout: Cutout) -> Matte:
    return _matte(cutout, cutout.pieces)


def _matte(cutout: Cutout, pieces: Pieces) -> Matte:
    logits, by_class = selecting.united(pieces), edges.may_have_fur([piece.label for piece in pieces])
    matte = edges.matte(cutout.picture.rgb(), logits, {"auto": by_class, "soft": True, "crisp": False}[cutout.edges])
    brush.follow([step for step in cutout.steps if isinstance(step, Stroke)], cutout.picture.size, logits >= 128, matte)
    return matte


def blurred_background(matte: Matte) -> Image.Image:
    """Small, and without the object, whose own blur would be a halo round it."""
    size = pictures.fit(matte.photo.size, BLURRED_SIDE)
    photo, alpha = (
        torch.from_numpy(np.array(pictures.resize(each, size))) / 255 for each in (matte.photo, matte.alpha)
    )
    photo, is_clear = photo.permute(2, 0, 1)[None], (alpha == 0).float()[None, None]
    filled = spread(photo, is_clear, BLUR, 8 * BLUR).lerp(photo, is_clear)
    return tensors.as_image(filled[0]).filter(ImageFilter.GaussianBlur(BLUR))


def save(cutout: Cutout, backdrop: Backdrop, kind: str, folder: Path) -> Path:
    """In one of `FORMATS`."""
    if not cutout.pieces:
        raise LabError("Nothing is chosen to cut out; click an object, or give a box around one.")
    full = cutout.picture.with_alpha(None)

    def finished(matte: Matte) -> Image.Image:
        cut, corner = files.cropped(matte, full)
        if kind == "canvas":
            canvas = Image.new("RGBA", full.size)
            canvas.paste(cut, corner)
            cut, corner = canvas, (0, 0)
        return _over(backdrop, matte, cut, corner, full.size)

    if kind == "objects":
        cuts = ((piece.label, finished(_matte(cutout, (piece,)))) for piece in cutout.pieces)
        return archives.bundle(folder / "cut-outs.zip", files.numbered(cuts))
    about = PngInfo()
    about.add_text(
        ABOUT_KEY, json.dumps({"version": FORMAT_VERSION, "mask": "sam2.1" if cutout.with_sam else "deconvnet"})
    )
    finished(matte_of(cutout)).save(path := folder / "cut-out.png", compress_level=1, pnginfo=about)
    return path


def _over(
    backdrop: Backdrop, matte: Matte, cut: Image.Image, corner: tuple[int, int], size: tuple[int, int]
) -> Image.Image:
    """`cut` lies at `corner` in a photo of `size`."""
    if backdrop.backdrop == "none":
        return cut
    if backdrop.backdrop == "colour":
        behind = Image.new("RGBA", cut.size, backdrop.colour)
    else:
        small = blurred_background(matte).convert("RGBA")
        part = np.multiply((*corner, *np.add(corner, cut.size)), small.size * 2) / (size * 2)
        behind = small.resize(cut.size, Image.Resampling.BICUBIC, tuple(part))
    return Image.alpha_composite(behind, cut)
