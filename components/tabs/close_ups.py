"""The part of a large picture that a zoomed figure shows, in more detail than the page was first sent."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from PIL import Image

from components.page.protocol import Part
from components.tabs.drawn import as_box, inline
from pipelines.boxes import Box
from pipelines.errors import LabError
from pipelines.images import pictures

LONGEST_SIDE = 2560
decoding = threading.Semaphore(2)  # since the page asks past the queue


def pixels(source: Path | IO[bytes], size: tuple[int, int], part: Part) -> Image.Image:
    with decoding:
        return _cut(pictures.decode(source, math.ceil(_scale(size, part) * max(size))), size, part)


def of_image(image: Image.Image, part: Part) -> Image.Image:
    return _cut(image, image.size, part)


def _scale(size: tuple[int, int], part: Part) -> float:
    """Never an enlargement."""
    x1, y1, x2, y2 = part.box
    if not (0 <= x1 < x2 <= size[0] and 0 <= y1 < y2 <= size[1] and part.scale > 0):
        raise LabError("That part does not lie on the picture.")
    return min(1, part.scale, LONGEST_SIDE / max(x2 - x1, y2 - y1))


def _cut(whole: Image.Image, size: tuple[int, int], part: Part) -> Image.Image:
    """`whole` is the picture of `size`, or a reduced copy."""
    (x1, y1, x2, y2), scale = part.box, _scale(size, part)
    wanted = math.ceil(scale * (x2 - x1)), math.ceil(scale * (y2 - y1))
    return whole.resize(wanted, Image.Resampling.BICUBIC, scaled(part.box, size, whole.size))


def of_photo(source: Path | IO[bytes], size: tuple[int, int], part: Part) -> str:
    return inline(pixels(source, size, part), quality=92)


def scaled(box: Sequence[float], before: tuple[int, int], after: tuple[int, int]) -> Box:
    """The same part of a picture at another size."""
    return as_box([value * new / old for value, new, old in zip(box, after * 2, before * 2, strict=True)], digits=4)
