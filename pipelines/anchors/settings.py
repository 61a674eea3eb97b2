"""What a visitor chooses for anchors, and the anchors of one pixel."""

from dataclasses import dataclass

import torch
from torch import Tensor

from pipelines.anchors import grid, typed
from pipelines.settings import Choice, Number, Settings, Text, setting

LEVEL_PRESETS = {"d2l": typed.write_levels(grid.D2L_LEVELS), "SSD300": typed.write_levels(grid.SSD300_LEVELS)}
THRESHOLD = Number("Overlap for a match (IoU)", 0.5, 0.1, 0.95, 0.01)


@dataclass(frozen=True)
class AnchorSettings(Settings):
    sizes: str = setting(Text("Sizes", "0.75, 0.5, 0.25"))
    ratios: str = setting(Text("Ratios", "1, 2, 0.5"))
    preset: str = setting(Choice("Convention", "classic", grid.PRESETS))

    def per_pixel(self, size: tuple[int, int]) -> grid.Level:
        """The grid that has a cell at every pixel."""
        return grid.Level(*size, typed.sizes(self.sizes), typed.ratios(self.ratios))


def pixel(size: tuple[int, int], x: float | None, y: float | None) -> tuple[int, int]:
    """The checked pixel. A missing coordinate is the picture's middle."""
    column, row = (
        length // 2 if value is None else int(Number(name, 0, 0, length - 1, 0.5).check(value))
        for name, value, length in (("x", x, size[0]), ("y", y, size[1]))
    )
    return column, row


def at_pixel(level: grid.Level, point: tuple[int, int], preset: str) -> Tensor:
    """(n + m - 1, 4), without building any other pixel's."""
    return grid.at_cells(level, torch.tensor([point]), preset, level.rows / level.columns)[0]
