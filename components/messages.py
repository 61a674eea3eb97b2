"""What passes between the page's scripts and the handlers."""

import base64
import json
from collections.abc import Mapping
from typing import Any, TypeVar

from PIL import Image

from components import shelf
from pipelines import classes, drawing, pictures
from pipelines.boxes import Detections
from pipelines.errors import LabError
from pipelines.pictures import Picture
from pipelines.settings import Settings

Chosen = TypeVar("Chosen", bound=Settings)
Reply = dict[str, Any]


class Ask:
    """A tab's settings and the shared picture's token, as its script sent them."""

    def __init__(self, text: str) -> None:
        try:
            self.values: Mapping[str, Any] = dict(json.loads(text))
        except (ValueError, TypeError) as error:
            raise LabError("The request could not be read; reload the page.") from error

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name)

    @property
    def picture(self) -> Picture:
        return shelf.picture(self["picture"])

    def settings(self, kind: type[Chosen]) -> Chosen:
        return kind(**{name: self[name] for name in kind.specs() if name in self.values})

    def listed(self, name: str) -> list[Any]:
        """A setting that holds a JSON list."""
        try:
            return list(json.loads(self[name] or "[]"))
        except (ValueError, TypeError) as error:
            raise LabError("A setting could not be read; press Reset.") from error


def dump(message: object) -> str:
    """JSON in which no text can end a script element."""
    return json.dumps(message, separators=(",", ":")).replace("<", "\\u003c")


def inline(image: Image.Image, kind: str = "JPEG", side: int | None = None) -> str:
    """As a data URL, reduced to `side` if it is larger. Nothing is left on disk, and a saved report can hold it."""
    if side and side < max(image.size):
        image = pictures.resize(image, pictures.fit(image.size, side))
    encoded = drawing.encoded(pictures.over_white(image) if kind == "JPEG" else image, kind)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(encoded).decode()}"


def shapes(detections: Detections) -> list[Reply]:
    """For the overlays."""
    return [
        {
            "box": [round(value, 2) for value in box],
            "label": label,
            "score": round(score, 4),
            "colour": classes.colour(label),
        }
        for box, label, score in detections.rows()
    ]
