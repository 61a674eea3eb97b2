"""Brush strokes as pixels."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from pipelines.cutout.steps import Stroke
from pipelines.matting.edges import FUR_REACH, Matte

OVERSAMPLING = 3


def coverage(stroke: Stroke, picture: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    """From 0 to 255, over the picture scaled to `size`."""
    scale = np.divide(size, picture)
    points, radius = np.array(stroke.points) * scale, stroke.radius * scale.max()
    low, high = (
        np.array(each).clip(0, size).astype(int) for each in (points.min(0) - radius, points.max(0) + radius + 1)
    )
    fine = Image.new("L", tuple(OVERSAMPLING * np.maximum(high - low, 1)))
    points, radius, pen = (points - low) * OVERSAMPLING, radius * OVERSAMPLING, ImageDraw.Draw(fine)
    pen.line(points.ravel().tolist(), 255, round(2 * radius))
    for point in points.tolist():
        pen.circle(point, radius, 255)
    covered = Image.new("L", size)
    covered.paste(fine.reduce(OVERSAMPLING), tuple(low))
    return np.asarray(covered)


def follow(strokes: Sequence[Stroke], picture: tuple[int, int], mask: np.ndarray, matte: Matte) -> None:
    """Make a matte keep to the strokes exactly, as far as they still stand in its coarse `mask`."""
    if not strokes:
        return
    size, grid = matte.photo.size, mask.shape[::-1]

    def grown(cells: np.ndarray, reach: int) -> np.ndarray:
        return np.asarray(Image.fromarray(ndimage.maximum_filter(cells, 2 * reach + 1)).resize(size))

    # The network takes a stroke's rim for an object's, and would grow hair on it.
    painted = np.any([0 * mask, *(coverage(each, picture, grid) for each in strokes if each.keep)], 0) & mask
    reach = math.ceil(FUR_REACH * max(grid)) + 1
    matte.alpha.paste(0, mask=Image.fromarray(grown(painted, reach) & ~grown(mask & ~painted, reach)))
    stands = {True: grown(mask, 1), False: grown(~mask, 1)}
    for stroke in strokes:
        covered = Image.fromarray(coverage(stroke, picture, size) * stands[stroke.keep])
        matte.alpha.paste(255 * stroke.keep, mask=covered)
        if stroke.keep:
            matte.colours.paste(matte.photo, mask=covered)
