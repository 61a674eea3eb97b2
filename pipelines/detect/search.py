"""What a detector is asked."""

from dataclasses import dataclass

from PIL import Image

from pipelines.detect import tiling
from pipelines.images.pictures import Picture

VIEW_SECONDS = 0.2  # of a GPU for one view and any detector, with room to spare


@dataclass(frozen=True)
class Search:
    """All that a detector's candidates depend on, other than the detector."""

    picture: Picture
    tiles: bool = False
    prompts: tuple[str, ...] = ()

    def views(self) -> list[Image.Image]:
        return tiling.views(self.picture, self.tiles)

    @property
    def gpu_seconds(self) -> float:
        return VIEW_SECONDS * (len(tiling.windows(self.picture.size)) if self.tiles else 1)
