"""How many samples of a recipe are drawn, and from which seed."""

from dataclasses import dataclass

from pipelines.settings import SEED, Number, Settings, setting


@dataclass(frozen=True)
class GallerySettings(Settings):
    count: int = setting(Number("Samples", 8, 1, 64, 1, is_count=True))
    seed: int = setting(SEED)
