"""What a visitor chooses for style transfer, and the coarse-to-fine plan that follows from it."""

from dataclasses import dataclass

from pipelines.images.pictures import fit
from pipelines.limits import STYLE_SIDE
from pipelines.networks import device
from pipelines.settings import SEED, Choice, Number, Settings, Switch, setting

DEFAULT_SIDE = {"cpu": 512, "cuda": 1024}
SHORTEST_SIDE = 32  # block 5 sees a sixteenth of it
QUALITY = {"draft": 0.45, "standard": 1.0, "fine": 3.0}  # multiples of the standard number of steps
REGIONS = {"all": "Everything", "objects": "Objects", "background": "Background"}


@dataclass(frozen=True)
class StyleSettings(Settings):
    content_weight: float = setting(Number("Content weight", 5, 0, 10, 0.1))
    style_weight: float = setting(Number("Style weight", 5, 0, 10, 0.1))
    size: int = setting(Number("Size", DEFAULT_SIDE["cpu"], 128, max(STYLE_SIDE.values()), 32))
    seed: int = setting(SEED)
    smoothness: float = setting(Number("Smoothness", 3, 0, 10, 0.1))
    quality: str = setting(Choice("Quality", "standard", {name: name.title() for name in QUALITY}))
    stroke: float = setting(Number("Stroke size", 1, 0.4, 2, 0.05))
    keep_colours: bool = setting(Switch("Keep the photo's colours", False))
    region: str = setting(Choice("Paint", "all", REGIONS))
    blend: float = setting(Number("Share of the second painting", 0.5, 0, 1, 0.05))
    network: str = setting(Choice("Network", "vgg16", {"vgg16": "VGG-16", "vgg19": "VGG-19"}))

    @property
    def weights(self) -> tuple[float, float, float]:
        """Of the content, style and variation terms. Squaring spreads the visible change over a slider's length."""
        smoothing = 3 * (self.smoothness * min(1.0, self.strength)) ** 2  # a weak style has little speckle to calm
        return (self.content_weight / 5) ** 2, 2.2 * (self.style_weight / 5) ** 2, smoothing

    @property
    def strength(self) -> float:
        """0 for the photo, 1 at the default balance, more beyond."""
        return self.style_weight / max(self.content_weight, 0.5)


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
