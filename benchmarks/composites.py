"""Composites whose alpha is known, from the example pictures, and how far a cut-out of one is from the truth.

They are made in another way than those that the matting network learns from, and of other pictures.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from pipelines.boxes import Box
from pipelines.images import pictures
from pipelines.images.pictures import open_picture
from pipelines.networks.models import ASSETS
from pipelines.segment import objects

PAIRS = (
    ("dog", "castle"), ("cat", "canyon"), ("horses", "street"), ("dog", "coffee"), ("chickens", "colosseum"),
    ("cat", "castle"),
)  # fmt: skip
STRANDS_A_PIXEL, STRAND_LENGTH, STRAND_STEPS = 0.5, 0.025, 200  # of outline; of the picture's side
BAND = 0.015  # of the side, on each side of the edge


class Composite(NamedTuple):
    image: Image.Image
    alpha: np.ndarray
    colours: np.ndarray  # the object's own, from 0 to 1
    box: Box


def composite(subject: str, background: str, side: int = 1024, seed: int = 0) -> Composite:
    """The photo's largest object, with strands about a pixel wide at 1024 px, laid over another photo."""
    picture, chance = open_picture(ASSETS / f"photos/{subject}.jpg"), np.random.default_rng(seed)
    size, masks = pictures.fit(picture.size, side), objects.segment(picture)
    mask = max((masks.whole(index, size) >= 128 for index in range(len(masks.proposals))), key=np.count_nonzero)
    depth = ndimage.distance_transform_edt(mask)
    nearest = ndimage.distance_transform_edt(depth <= side / 250, return_distances=False, return_indices=True)
    colours = (np.asarray(pictures.resize(picture.rgb(), size)) / np.float32(255))[tuple(nearest)]
    body = ndimage.gaussian_filter((depth > side / 300).astype(np.float32), side / 1300)
    alpha = 1 - (1 - body) * (1 - _strands(body, side, chance))
    behind = np.asarray(open_picture(ASSETS / f"photos/{background}.jpg").rgb().resize(size)) / np.float32(255)
    mixed = behind + alpha[..., None] * (colours - behind)
    box = Image.fromarray(alpha > 0.5).getbbox()
    assert box
    return Composite(Image.fromarray((255 * mixed).round().astype(np.uint8)), alpha, colours, box)


def _strands(body: np.ndarray, side: int, chance: np.random.Generator) -> np.ndarray:
    """Random walks out from the outline, which thin towards their tips."""
    roots = np.argwhere(np.abs(body - 0.5) < 0.25)
    roots = chance.choice(roots, round(STRANDS_A_PIXEL * len(roots) * (1024 / side) ** 2))
    outward = -np.array(np.gradient(ndimage.gaussian_filter(body, side / 200)))[:, *roots.T]
    headings = np.arctan2(*outward)[:, None] + chance.normal(0, 0.45, (len(roots), 1))
    headings = headings + chance.normal(0, 0.03, (len(roots), STRAND_STEPS)).cumsum(1)
    steps = chance.uniform(0.3, 1, (len(roots), 1)) * STRAND_LENGTH * side / STRAND_STEPS
    rows, columns = (roots.T[..., None] + 0.5 + (steps * [np.sin(headings), np.cos(headings)]).cumsum(2)).reshape(2, -1)
    ink = (steps * np.linspace(1.2, 0.4, STRAND_STEPS) * side / 1024).ravel()
    covered = np.histogram2d(rows, columns, [np.arange(length + 1) for length in body.shape], weights=ink)[0]
    return ndimage.gaussian_filter(covered, 0.45 * side / 1024).clip(0, 1).astype(np.float32)


def errors(truth: Composite, cut: Image.Image) -> tuple[float, float, float]:
    """Near the edge, the mean error of the alpha, and two of the colour, each weighed by how much of it shows.

    The fringe is over all those pixels, so a cut-out that keeps more hair has more of it. The last is the mean over
    what shows of the pixels that are truly soft.
    """
    solid, reach = truth.alpha > 0.5, 2 * round(BAND * max(cut.size)) + 1
    band = ndimage.maximum_filter(solid, reach) != ndimage.minimum_filter(solid, reach)
    found = np.asarray(cut)[band] / 255
    alpha, true_alpha = found[:, 3], truth.alpha[band]
    wrong, is_soft = np.abs(found[:, :3] - truth.colours[band]).mean(1), np.abs(true_alpha - 0.5) < 0.45
    return np.abs(alpha - true_alpha).mean(), (alpha * wrong).mean(), np.average(wrong, weights=alpha * is_soft)
