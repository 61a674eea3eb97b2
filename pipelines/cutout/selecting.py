"""From a visitor's steps to the objects that they chose.

A click changes only the patch that it lies in, so what was right stays right.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from pipelines import classes, limits
from pipelines.boxes import Box, Detections
from pipelines.cache import remembered
from pipelines.cutout import brush, sam
from pipelines.cutout.segmenters import DeconvNetAlone, WithSam
from pipelines.cutout.steps import Boxed, Click, Steps, Stroke, check
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls
from pipelines.segment import objects, overlaps, tidying
from pipelines.segment.merging import Masks, as_bytes, as_logits

NEAR = 0.03  # of the picture's side: a click this near to an object is about that object
CENTRAL = 0.3  # a click on a patch's very rim means some sliver there, not that patch
MOST_REMOVED = 0.8  # of all that is chosen: a click on the only object means some part of it
LAST_RESORT = 0.006  # of that side: the radius of the dot that a click gets if no mask agrees with it
SEAM = 7  # cells of the grid
SECONDS = sam.SECONDS + 2 * objects.BOX_SECONDS * limits.PROPOSALS  # each box may have a close-up too


@dataclass(frozen=True)
class Piece:
    """One object of a cut-out."""

    logits: np.ndarray  # bytes, over the whole picture
    label: str = "drawn"
    box: Box | None = None  # the prompts that it was made from
    clicks: tuple[Click, ...] = ()

    @property
    def mask(self) -> np.ndarray:
        return self.logits >= 128


Pieces = tuple[Piece, ...]


@gpu_calls.one_call(SECONDS)
def select(picture: Picture, steps: Steps, with_sam: bool) -> Pieces:
    check(steps, picture.size)
    segmenter, pieces = (WithSam if with_sam else DeconvNetAlone)(picture), Pieces()
    for count in range(1, len(steps) + 1):
        pieces = _after(segmenter, steps[:count], pieces).pieces
    return pieces


class _State(NamedTuple):
    pieces: Pieces
    own_bytes: int  # of the masks that it does not share with the state before


@remembered(
    200 * limits.MB,
    lambda state: 1000 + state.own_bytes,
    lambda segmenter, steps, _: (segmenter, steps, device.current()),
    portable=True,
)
def _after(segmenter: DeconvNetAlone, steps: Steps, before: Pieces) -> _State:
    match step := steps[-1]:
        case Boxed():
            logits = as_bytes(tidying.tidied(segmenter.in_box(step)))
            pieces = (*before, Piece(logits, step.label, step.box)) if step.keep else _without(before, logits)
        case Click():
            pieces = _clicked(segmenter, before, step)
        case Stroke():
            pieces = _painted(before, _stroke_logits(segmenter, step), step.keep)
    new = [piece for piece in pieces if all(piece.logits is not earlier.logits for earlier in before)]
    return _State(tuple(piece for piece in pieces if piece.mask.any()), sum(piece.logits.nbytes for piece in new))


def _clicked(segmenter: DeconvNetAlone, pieces: Pieces, click: Click) -> Pieces:
    grid, size = segmenter.grid, segmenter.picture.size
    column, row = (
        min(int(at * cells / side), cells - 1) for at, cells, side in zip(click.point, grid, size, strict=True)
    )
    is_in = np.any([np.zeros(grid[::-1], bool), *(piece.mask for piece in pieces)], 0)
    if is_in[row, column] == click.keep:
        return pieces
    index = _nearest(pieces, row, column, NEAR * max(grid))
    for logits in _readings(segmenter, None if index is None else pieces[index], click):
        patches, _ = ndimage.label((logits > 0) & (is_in != click.keep))
        patch = patches == patches[row, column]
        takes_all = not click.keep and np.count_nonzero(patch) > MOST_REMOVED * np.count_nonzero(is_in)
        if patches[row, column] and not takes_all and (index is None or _centrality(patch, row, column) >= CENTRAL):
            break
    if index is None:
        return (*pieces, Piece(as_bytes(tidying.tidied(logits)), clicks=(click,)))
    # With a rim, so that the logits pass smoothly through zero at the new edge.
    change = as_bytes(logits) * ndimage.maximum_filter(patch, 5)
    piece = replace(pieces[index], clicks=(*pieces[index].clicks, click))
    if click.keep:
        return _swapped(pieces, index, _joined(piece, change))
    return _without(_swapped(pieces, index, piece), change)


def _readings(segmenter: DeconvNetAlone, piece: Piece | None, click: Click) -> Iterator[np.ndarray]:
    """Logits for what the click adds or removes, best first. The last always holds the click."""
    if piece and (again := segmenter.corrected(piece.box, (*piece.clicks, click))) is not None:
        yield again if click.keep else -again
    yield from segmenter.under(click)
    radius = max(LAST_RESORT, 1.5 / max(segmenter.grid)) * max(segmenter.picture.size)
    yield as_logits(_stroke_logits(segmenter, Stroke(True, (click.point,), radius)))


def _centrality(patch: np.ndarray, row: int, column: int) -> float:
    """How deep a cell lies in a patch, as a share of its deepest."""
    rows, columns = ndimage.find_objects(patch.view(np.uint8))[0]
    depths = ndimage.distance_transform_cdt(np.pad(patch[rows, columns], 1))
    return depths[row - rows.start + 1, column - columns.start + 1] / depths.max()


def _nearest(pieces: Pieces, row: int, column: int, reach: float) -> int | None:
    """The latest that lies at a cell, or else the closest within reach."""
    top, left, span = max(0, row - int(reach)), max(0, column - int(reach)), 2 * int(reach) + 1
    found: list[tuple[float, int]] = []
    for index, piece in enumerate(pieces):
        rows, columns = np.nonzero(piece.logits[top : top + span, left : left + span] >= 128)
        found += [(np.hypot(rows + top - row, columns + left - column).min(), -index)] if len(rows) else []
    return -min(found)[1] if found else None


def _stroke_logits(segmenter: DeconvNetAlone, stroke: Stroke) -> np.ndarray:
    return brush.coverage(stroke, segmenter.picture.size, segmenter.grid)


def _painted(pieces: Pieces, logits: np.ndarray, keep: bool) -> Pieces:
    """A stroke joins the object that it overlaps most, or is a new one."""
    shared = [np.count_nonzero(piece.mask & (logits > 0)) for piece in pieces]
    if not keep:
        return tuple(
            replace(piece, logits=np.minimum(piece.logits, ~logits)) if is_touched else piece
            for piece, is_touched in zip(pieces, shared, strict=True)
        )
    if not any(shared):
        return (*pieces, Piece(logits))
    index = int(np.argmax(shared))
    return _swapped(pieces, index, _joined(pieces[index], logits))


def _joined(piece: Piece, added: np.ndarray) -> Piece:
    return replace(piece, logits=np.maximum(piece.logits, added))


def _without(pieces: Pieces, removed: np.ndarray) -> Pieces:
    """With the crumbs that this cuts loose."""

    def lessened(piece: Piece) -> Piece:
        if not (piece.mask & (removed >= 128)).any():
            return piece
        left = np.minimum(piece.logits, ~removed)
        crumbs = tidying.specks(as_logits(left), np.count_nonzero(piece.mask))
        return replace(piece, logits=np.where(crumbs, ~left, left))

    return tuple(map(lessened, pieces))


def _swapped(pieces: Pieces, index: int, piece: Piece) -> Pieces:
    return (*pieces[:index], piece, *pieces[index + 1 :])


def united(pieces: Pieces) -> np.ndarray:
    """Logit bytes. The masks of two objects that touch stop short of each other, and that seam is closed."""
    logits = np.max([piece.logits for piece in pieces] or [np.zeros((1, 1), np.uint8)], 0)
    if len(pieces) > 1:
        is_between = sum(ndimage.maximum_filter(piece.mask, SEAM).view(np.uint8) for piece in pieces) > 1
        logits[is_between] = ndimage.grey_closing(logits, SEAM)[is_between]
    return logits


def as_masks(pieces: Pieces, size: tuple[int, int]) -> Masks:
    """For outlines and label files."""
    whole = Detections.of([[0, 0, *size]] * len(pieces), [piece.label for piece in pieces])
    logits = [piece.logits for piece in pieces]
    ranks = overlaps.rank_by_area(np.array([np.count_nonzero(piece.mask) for piece in pieces]))
    return Masks(size, whole, whole.boxes, logits, classes.numbers(whole.labels), ranks.tolist(), logits)
