"""Posters through /stylize: time, memory, composition and brushwork."""

import argparse

import numpy as np
from PIL import Image

from benchmarks import plain_style
from benchmarks.driving import App
from benchmarks.measuring import say
from benchmarks.style import stylize
from pipelines.networks.models import ASSETS

PHOTO, PAINTING = ASSETS / "photos/cat.jpg", ASSETS / "styles/wheat_field.jpg"


def run(app: App, options: argparse.Namespace) -> None:
    chosen, painting = stylize(app, PHOTO, PAINTING, 512)[0], Image.open(PAINTING)
    for side in (1024, 2048, 4096):
        with app.peak_memory() as peak:
            poster, arrivals = stylize(app, PHOTO, PAINTING, side)
        title = "{}x{}".format(*poster.size)
        say(title, f"{arrivals[-1]:.1f} s, longest gap {np.diff(arrivals).max():.1f} s, peak {peak[0]:.2f} GB")
        if side > 1024:  # which is painted whole
            drift = np.abs(np.asarray(poster.resize(chosen.size, Image.Resampling.LANCZOS), int) - chosen).mean()
            plain = chosen.resize(poster.size, Image.Resampling.LANCZOS)
            ours, theirs = (plain_style.fine_distance(each, painting) for each in (poster, plain))
            say(
                title,
                f"{drift:.1f}/255 from the chosen picture, style distance {ours:.3f} beside Lanczos' {theirs:.3f}",
            )
