"""What a visitor chooses for style transfer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipelines.detect.settings import WEIGHTS
from pipelines.limits import POSTER_SIDE
from pipelines.settings import SEED, Choice, File, Number, Settings, Switch, setting

if TYPE_CHECKING:
    from pipelines.cutout.cutting import Cutout
    from pipelines.teach.detector import TaughtDetector

DEFAULT_SIDE = {"cpu": 512, "cuda": 1024}
QUALITY = {"draft": 0.55, "standard": 1.0, "fine": 4.0}  # multiples of the standard number of steps
REGIONS = {"all": "Everything", "objects": "Objects", "background": "Background"}


@dataclass(frozen=True)
class StyleSettings(Settings):
    content_weight: float = setting(Number("Content weight", 5, 0, 10, 0.1))
    style_weight: float = setting(Number("Style weight", 5, 0, 10, 0.1))
    size: int = setting(Number("Size", DEFAULT_SIDE["cpu"], 128, max(POSTER_SIDE.values()), 32))
    seed: int = setting(SEED)
    smoothness: float = setting(Number("Smoothness", 3, 0, 10, 0.1))
    quality: str = setting(Choice("Quality", "standard", {name: name.title() for name in QUALITY}))
    stroke: float = setting(Number("Stroke size", 1, 0.4, 2, 0.05))
    keep_colours: bool = setting(Switch("Keep the photo's colours", False))
    region: str = setting(Choice("Paint", "all", REGIONS))
    blend: float = setting(Number("Share of the second painting", 0.5, 0, 1, 0.05))
    network: str = setting(Choice("Network", "vgg16", {"vgg16": "VGG-16", "vgg19": "VGG-19"}))
    protect: float = setting(Number("Keep people and animals recognisable", 5, 0, 10, 0.5))
    weights: "TaughtDetector | None" = setting(WEIGHTS)  # which finds the objects for `region`
    cutout: "Cutout | None" = setting(File("The objects for the region", required=False))  # in place of those

    @property
    def loss_weights(self) -> tuple[float, float, float]:
        """Of the content, style and variation terms. Squaring spreads the visible change over a slider's length."""
        smoothing = 3 * (self.smoothness * min(1.0, self.strength)) ** 2  # a weak style has little speckle to calm
        return 0.7 * (self.content_weight / 5) ** 2, 2.2 * (self.style_weight / 5) ** 2, smoothing

    @property
    def strength(self) -> float:
        """0 for the photo, 1 at the default balance, more beyond."""
        return self.style_weight / max(self.content_weight, 0.5)

    @property
    def boldness(self) -> float:
        """How much of the painting's colour and detail the first guess takes."""
        return min(1.0, self.strength)

    @property
    def emphasis(self) -> float:
        """The content weight that is added on people and animals, as a multiple of the rest's."""
        return 0.1 * self.protect**2

    @property
    def sparing(self) -> float:
        """The share of their finest detail that stays the photo's."""
        return 1 - 0.78**self.protect
