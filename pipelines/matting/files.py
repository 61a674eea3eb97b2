"""Cut-outs at the photo's full size. A clear pixel is black, so nothing of the background is left in a file."""

import math
import re
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from pipelines.images import drawing
from pipelines.matting import detailing
from pipelines.matting.edges import Matte


def cropped(matte: Matte, full: Image.Image) -> tuple[Image.Image, tuple[int, int]]:
    """The object as RGBA, and where its corner lies in the `full` photo."""
    scale = np.divide(full.size * 2, matte.photo.size * 2)
    x1, y1, x2, y2 = np.add(matte.alpha.getbbox() or (0, 0, 0, 0), (-1, -1, 1, 1)).clip(0, matte.photo.size * 2) * scale
    window = math.floor(x1), math.floor(y1), min(full.width, math.ceil(x2)), min(full.height, math.ceil(y2))
    cut = detailing.cut_out(matte, full.crop(window), tuple((window / scale).tolist()))
    alpha = cut.getchannel("A")
    cut.paste((0, 0, 0, 0), mask=alpha.point(lambda value: 255 * (value == 0)))
    bounds = alpha.getbbox() or (0, 0, 1, 1)
    return cut.crop(bounds), (window[0] + bounds[0], window[1] + bounds[1])


def numbered(cuts: Iterable[tuple[str, Image.Image]]) -> Iterator[tuple[str, bytes]]:
    """Labelled cut-outs, as the members of a zip."""
    for number, (label, cut) in enumerate(cuts, 1):
        name = re.sub(r"\W+", "-", label)
        yield f"{number:02}-{name}.png", drawing.encoded(cut)
