"""From an optimised picture to the one that is shown and saved."""

import functools
import json
from pathlib import Path

from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from pipelines import limits
from pipelines.images import pictures
from pipelines.images.pictures import Picture
from pipelines.style import colours, regions
from pipelines.style.settings import StyleSettings

SETTINGS_KEY, FORMAT_VERSION = "visionlab-style", 1


class Finish:
    """Applies the settings that need no new run: the photo's colours, the region and the photo's transparency."""

    def __init__(self, content: Picture, settings: StyleSettings) -> None:
        self.settings = settings
        size = pictures.fit(content.size, settings.size)
        original = pictures.resize(content.with_alpha(max(settings.size, limits.WORKING_SIDE)), size)
        self.photo = pictures.over_white(original)
        self._alpha = original.getchannel("A") if original.mode == "RGBA" else None
        self._content = content

    @functools.cached_property
    def _region(self) -> Image.Image | None:
        """Made on first use, by when a run has had the masks made in its own GPU call."""
        if self.settings.region == "all":
            return None
        matte = regions.matte(self._content, self.settings.cutout, self.settings.weights)
        mask = pictures.resize(matte.alpha, self.photo.size)
        return mask if self.settings.region == "objects" else ImageOps.invert(mask)

    def __call__(self, painted: Image.Image) -> Image.Image:
        painted = pictures.resize(painted, self.photo.size)
        if self.settings.keep_colours:
            painted = colours.with_colours_of(self.photo, painted)
        if self._region:
            painted = Image.composite(painted, self.photo, self._region)
        return Image.merge("RGBA", (*painted.split(), self._alpha)) if self._alpha else painted

    def save(self, painted: Image.Image, path: Path) -> Path:
        """A PNG that carries its settings as JSON in a text chunk."""
        info = PngInfo()
        info.add_text(SETTINGS_KEY, json.dumps({"version": FORMAT_VERSION, **self.settings.as_record()}))
        self(painted).save(path, pnginfo=info, compress_level=1)
        return path
