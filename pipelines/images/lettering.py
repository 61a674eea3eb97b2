"""A line of text in any of the shipped fonts' scripts. Pillow takes one font a call, so the line is cut into runs."""

import functools

from PIL import ImageDraw, ImageFont

from pipelines.networks.models import ASSETS

FONTS = ("wqy-microhei.ttc", "DejaVuSans.ttf", "NotoSansThai-Regular.ttf", "NotoSansDevanagari-Regular.ttf")


class Lettering:
    def __init__(self, text: str, size: int) -> None:
        runs: list[tuple[str, str]] = []
        for letter in text:
            # A run goes on while its font can, so that words which read from the right stay in order.
            if runs and _has(runs[-1][0], letter):
                runs[-1] = runs[-1][0], runs[-1][1] + letter
            else:
                runs.append((next((name for name in FONTS if _has(name, letter)), FONTS[0]), letter))
        self._runs = [(_font(name, size), run) for name, run in runs]
        self.width = sum(font.getlength(run) for font, run in self._runs)

    def draw(self, pen: ImageDraw.ImageDraw, left: float, baseline: float) -> None:
        for font, run in self._runs:
            pen.text((left, baseline), run, fill="black", font=font, anchor="ls")
            left += font.getlength(run)


@functools.lru_cache(16)
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(ASSETS / "fonts" / name, size)


@functools.lru_cache(10_000)
def _has(name: str, letter: str) -> bool:
    """A letter that a font lacks is drawn as U+FFFF is, which none has."""
    font = _font(name, 16).font_variant(layout_engine=ImageFont.Layout.BASIC)
    return bytes(font.getmask(letter)) != bytes(font.getmask("\uffff"))
