"""Laying anchors out on a grid, as normalised corners, unclipped, cells in row-major order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from pipelines.boxes import corners

PRESETS = {"classic": "Classic", "d2l": "d2l", "ssd300": "SSD300"}


@dataclass(frozen=True)
class Level:
    """One feature map: its grid, and the sizes and ratios of each cell's anchors."""

    columns: int
    rows: int
    sizes: tuple[float, ...]
    ratios: tuple[float, ...]

    @property
    def per_cell(self) -> int:
        return len(self.sizes) + len(self.ratios) - 1

    @property
    def count(self) -> int:
        return self.columns * self.rows * self.per_cell


def pairs(level: Level, preset: str) -> list[tuple[float, float]]:
    """A cell's n + m - 1 (size, ratio) pairs, in the preset's order."""
    (size, *other_sizes), (ratio, *other_ratios) = level.sizes, level.ratios
    by_size = [(other, ratio) for other in other_sizes]
    by_ratio = [(size, other) for other in other_ratios]
    return [(size, ratio), *(by_size + by_ratio if preset == "d2l" else by_ratio + by_size)]


def shapes(level: Level, preset: str, aspect: float = 1) -> Tensor:
    """(n + m - 1, 2) widths and heights. d2l scales widths by `aspect`, H/W, so that its ratios hold in pixels."""
    size, ratio = torch.tensor(pairs(level, preset), dtype=torch.float64).T
    return torch.stack([size * ratio.sqrt() * (aspect if preset == "d2l" else 1), size / ratio.sqrt()], dim=1)


def at_cells(level: Level, cells: Tensor, preset: str, aspect: float = 1) -> Tensor:
    """The anchors of (N, 2) cells, given as (column, row) → (N, n + m - 1, 4)."""
    centre = (cells.double() + (0 if preset == "classic" else 0.5)) / torch.tensor([level.columns, level.rows])
    return corners(centre[:, None], shapes(level, preset, aspect))


def multiscale(levels: Sequence[Level], preset: str, aspect: float = 1) -> Tensor:
    """Every anchor of every level → (total, 4)."""
    cells = (torch.cartesian_prod(torch.arange(level.rows), torch.arange(level.columns)).flip(1) for level in levels)
    return torch.cat(
        [at_cells(*each, preset, aspect).flatten(0, 1) for each in zip(levels, cells, strict=True)]
    ).float()


def locate(levels: Sequence[Level], index: int) -> tuple[int, int, int]:
    """The (level, column, row) of an anchor of `multiscale`."""
    for number, level in enumerate(levels):
        if index < level.count:
            row, column = divmod(index // level.per_cell, level.columns)
            return number, column, row
        index -= level.count
    raise IndexError(index)


def ssd_levels(maps: Sequence[int], sizes: Sequence[float], ratios: Sequence[tuple[float, ...]]) -> tuple[Level, ...]:
    """SSD's rule: each cell adds a square at the geometric mean of its size and the next (1 on the last map)."""
    extra = [math.sqrt(size * larger) for size, larger in zip(sizes, sizes[1:], strict=False)] + [1.0]
    return tuple(Level(n, n, (s, e), r) for n, s, e, r in zip(maps, sizes, extra, ratios, strict=True))


THREE_RATIOS = (1.0, 2.0, 0.5)
FIVE_RATIOS = (*THREE_RATIOS, 3.0, 1 / 3)
D2L_LEVELS = tuple(Level(n, n, (size,), THREE_RATIOS) for n, size in ((4, 0.15), (2, 0.4), (1, 0.8)))
SSD300_LEVELS = ssd_levels(
    (38, 19, 10, 5, 3, 1),
    (0.1, 0.2, 0.375, 0.55, 0.725, 0.9),
    (THREE_RATIOS, FIVE_RATIOS, FIVE_RATIOS, FIVE_RATIOS, THREE_RATIOS, THREE_RATIOS),
)
