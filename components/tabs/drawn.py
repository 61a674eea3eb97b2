"""Pictures and boxes in the form that the page draws."""

import base64
import json
from collections.abc import Sequence

from msgspec import Struct
from PIL import Image

from components.page.protocol import PictureInfo
from components.server import store
from pipelines.boxes import Box, Detections
from pipelines.images import drawing, pictures

PLATE_SIDE = 320


class Plate(Struct):
    """One of a lesson's pictures."""

    title: str
    note: str
    src: str


class Shape(Struct):
    box: Box
    label: str
    score: float
    colour: str


class DrawnBox(Struct):
    box: Box
    label: str


def inline(image: Image.Image, kind: str = "JPEG", side: int | None = None, quality: int = 85) -> str:
    """As a data URL, reduced to `side` if it is larger. Nothing is left on disk, and a saved report can hold it."""
    if side and side < max(image.size):
        image = pictures.resize(image, pictures.fit(image.size, side))
    encoded = drawing.encoded(pictures.over_white(image) if kind == "JPEG" else image, kind, quality)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(encoded).decode()}"


def described(token: str) -> PictureInfo:
    picture = store.picture(token)
    return PictureInfo(token, picture.path.name, picture.width, picture.height, inline(picture.rgb()))


def as_box(corners: Sequence[float], digits: int = 2) -> Box:
    x1, y1, x2, y2 = (round(value, digits) for value in corners)
    return x1, y1, x2, y2


def shapes(detections: Detections) -> list[Shape]:
    colours = detections.colours()
    return [Shape(as_box(box), label, round(score, 4), colours[label]) for box, label, score in detections.rows()]


def as_rows(boxes: Sequence[DrawnBox]) -> str:
    """As the pipelines and the API take drawn boxes."""
    return json.dumps([[*each.box, each.label] for each in boxes])
