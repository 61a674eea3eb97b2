"""A multiscale set of anchors on one picture, and its labels against that picture's true boxes."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from pipelines.anchors import grid, labelling
from pipelines.boxes import Detections


@dataclass(frozen=True)
class Positive:
    """An anchor that some threshold makes positive."""

    level: int
    truth: int  # the index of its true box
    forced: bool
    iou: float
    box: list[float]  # normalised corners
    offsets: list[float]


@dataclass(frozen=True)
class Layout:
    levels: tuple[grid.Level, ...]
    preset: str
    size: tuple[int, int]  # of the picture

    @cached_property
    def anchors(self) -> Tensor:
        return grid.multiscale(self.levels, self.preset, self.size[1] / self.size[0])

    def first_cell(self, level: grid.Level) -> Tensor:
        """The anchors of its top left cell, of which the others are shifted copies."""
        return grid.at_cells(level, torch.zeros(1, 2), self.preset, self.size[1] / self.size[0])[0]

    def match(self, truth: Detections) -> labelling.Matches:
        return labelling.match(self.anchors, truth.boxes / torch.tensor(self.size * 2))

    def positives(self, matches: labelling.Matches, least_iou: float) -> list[Positive]:
        """IoUs are rounded down, so that a threshold in hundredths sorts them as it does the exact ones."""
        rows = matches.positive(least_iou)
        levels = torch.repeat_interleave(torch.tensor([level.count for level in self.levels]))
        exact = (matches.iou, self.anchors, matches.offsets)
        rounded = ((column[rows].double() * 1e4).floor() / 1e4 for column in exact)
        columns = levels[rows], matches.box[rows], matches.forced[rows], *rounded
        return [Positive(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
