"""How many samples of a recipe are drawn, and from which seed."""

from dataclasses import dataclass

from pipelines import limits
from pipelines.settings import SEED, Number, Settings, setting


@dataclass(frozen=True)
class GallerySettings(Settings):
    count: int = setting(Number("Samples", 8, 1, limits.GALLERY_SAMPLES, 1))
    seed: int = setting(SEED)
