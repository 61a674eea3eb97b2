"""The sizes that this device takes, and the coarse-to-fine plan of a run."""

from dataclasses import dataclass

from pipelines.images.pictures import fit
from pipelines.limits import STYLE_SIDE
from pipelines.networks import device
from pipelines.settings import Number
from pipelines.style.settings import DEFAULT_SIDE, QUALITY, StyleSettings

SHORTEST_SIDE = 32  # block 5 sees a sixteenth of it


def size_spec() -> Number:
    """The size's default and limit on this device."""
    kind = device.current().type
    return Number("Size", DEFAULT_SIDE[kind], 128, STYLE_SIDE[kind], 32)


@dataclass(frozen=True)
class Stage:
    size: tuple[int, int]
    steps: int

    @property
    def work(self) -> int:
        """In pixel-steps. The constant is a step's fixed cost, which on a GPU is most of it."""
        return self.steps * (self.size[0] * self.size[1] + (900_000 if device.is_gpu() else 4000))


def plan(shape: tuple[int, int], settings: StyleSettings, continuing: bool = False) -> list[Stage]:
    """Halve the size down to about 128 px. Coarse stages lay the large strokes, and their steps cost least."""
    sides = [settings.size]
    while sides[0] // 2 >= 100 and min(fit(shape, sides[0] // 2)) >= SHORTEST_SIDE:
        sides.insert(0, sides[0] // 2)
    effort = QUALITY[settings.quality] * (2 if device.is_gpu() else 1) * (0.7 if continuing else 1)
    steps = [11 * (512 / side) ** (0.7 if side < 512 else 0.4) for side in sides]
    steps[-1] += max(0, 3 - len(sides)) * 12  # with few stages, the last has more to do
    return [Stage(fit(shape, side), max(4, round(effort * n))) for side, n in zip(sides, steps, strict=True)]
