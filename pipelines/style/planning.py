"""The sizes that this device takes, the coarse-to-fine plan of a run, and what that costs."""

import math
from dataclasses import dataclass

import torch

from pipelines import limits
from pipelines.images.pictures import fit
from pipelines.networks import device
from pipelines.settings import Number
from pipelines.style.settings import DEFAULT_SIDE, QUALITY, StyleSettings

SHORTEST_SIDE = 32  # block 5 sees a sixteenth of it
ENLARGING_STEPS = 3  # at each level
ENLARGING_WORK = 0.75  # of a pixel's step through three layers, twice, beside one through all five
LEAST_SHARPENED = 384  # a smaller picture is a trial


def size_spec() -> Number:
    """The default size on this device, and the largest that is painted whole."""
    kind = device.current().type
    return Number("Size", DEFAULT_SIDE[kind], 128, limits.STYLE_SIDE[kind], 32)


def poster_spec() -> Number:
    kind = device.current().type
    return Number("Size", DEFAULT_SIDE[kind], 128, limits.POSTER_SIDE[kind], 32)


def painted_side(settings: StyleSettings) -> int:
    """A size past the limit is reached by enlarging a picture of the default size."""
    return int(settings.size if settings.size <= size_spec().high else size_spec().default)


def screen_side(settings: StyleSettings) -> int:
    """What the page sharpens a picture to: as many pixels as a screen shows of it, if a few seconds allow them."""
    side = 2048 if device.is_gpu() else 1280 if device.precision() == torch.bfloat16 else 1024
    return side if settings.size >= LEAST_SHARPENED else settings.size


@dataclass(frozen=True)
class Stage:
    size: tuple[int, int]
    steps: int

    @property
    def work(self) -> int:
        """In pixel-steps. The constant is a step's fixed cost, which on a GPU is most of it."""
        return self.steps * (self.size[0] * self.size[1] + (900_000 if device.is_gpu() else 4000))


def plan(shape: tuple[int, int], settings: StyleSettings) -> list[Stage]:
    """Halve the size down to about 128 px. Coarse stages lay the large strokes, and their steps cost least."""
    sides = [painted_side(settings)]
    while sides[0] // 2 >= 100 and min(fit(shape, sides[0] // 2)) >= SHORTEST_SIDE:
        sides.insert(0, sides[0] // 2)
    effort = QUALITY[settings.quality] * (4 if device.is_gpu() else 1)
    steps = [5 * (512 / side) ** (1.04 if side < 512 else 0) for side in sides]
    steps[-1] += max(0, 3 - len(sides)) * 10  # with few stages, the last has more to do
    return [Stage(fit(shape, side), max(3, round(effort * n))) for side, n in zip(sides, steps, strict=True)]


def levels(shape: tuple[int, int], start: int, side: int) -> list[tuple[int, int]]:
    """The sizes through which a picture is enlarged from one long side to another, each about twice the last."""
    count = max(1, math.ceil(math.log2(side / start) - 0.35))
    return [fit(shape, round(start * (side / start) ** (number / count))) for number in range(1, count + 1)]


def _enlarging_work(shape: tuple[int, int], start: int, side: int) -> float:
    return ENLARGING_WORK * ENLARGING_STEPS * sum(map(math.prod, levels(shape, start, side))) if side > start else 0


def painting_share(shape: tuple[int, int], settings: StyleSettings) -> float:
    """Of a run's work. The rest is enlarging."""
    painting = sum(stage.work for stage in plan(shape, settings))
    return painting / (painting + _enlarging_work(shape, painted_side(settings), settings.size))


class Pace:
    """How fast this machine has been while a run had it to itself, for estimates."""

    seconds_per_work: float | None = None

    @classmethod
    def estimate(cls, shape: tuple[int, int], settings: StyleSettings) -> float | None:
        painting = sum(stage.work for stage in plan(shape, settings))
        return cls.seconds_per_work and cls.seconds_per_work * painting / painting_share(shape, settings)

    @classmethod
    def of_enlarging(cls, shape: tuple[int, int], start: int, side: int) -> float | None:
        return cls.seconds_per_work and cls.seconds_per_work * _enlarging_work(shape, start, side)


def memory(shape: tuple[int, int], settings: StyleSettings, side: int = 0) -> int:
    """Bytes that a run holds between its steps, with a share of a step's, if it is then enlarged to `side`."""
    painting, enlarging = (math.prod(fit(shape, each)) for each in (painted_side(settings), max(side, settings.size)))
    return 40 * limits.MB + max(500 * painting, 100 * enlarging)
