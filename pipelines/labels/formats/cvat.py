"""CVAT's own XML, "CVAT for images"."""

import re
from xml.etree.ElementTree import Element

import numpy as np

from pipelines import limits
from pipelines.errors import LabError
from pipelines.labels import layout
from pipelines.labels.formats import shapes
from pipelines.labels.record import Annotation, LabelFile, LabelledImage, class_name, stated_size
from pipelines.settings import quote
from pipelines.uploads.notes import Notes

NAME = "CVAT"


def read(root: Element, notes: Notes) -> LabelFile:
    if root.find("track") is not None:
        raise LabError("It holds a video's tracks; export the task as “CVAT for images”.")
    images = []
    for image in root.findall("image"):
        try:
            drawn = [_annotation(shape) for shape in image]
            size = stated_size(float(image.get("width") or 0), float(image.get("height") or 0))
            name, id = image.attrib["name"], int(image.attrib["id"])
        except (KeyError, ValueError, OverflowError) as error:
            raise LabError(f"The entry of {quote(image.get('name'))} lacks a name, an id or a number.") from error
        notes.count(shapes.WITHOUT_AREA, drawn.count(None))
        split = layout.split_of_name(image.get("subset", ""))
        images.append(LabelledImage(name, size, [each for each in drawn if each], id, split))
    return LabelFile(NAME, images)


def _annotation(shape: Element) -> Annotation | None:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    name, degrees = class_name(shape.get("label", "")), float(shape.get("rotation") or 0)
    if shape.tag == "box":
        x1, y1, x2, y2 = numbers("xtl", "ytl", "xbr", "ybr")
        return shapes.rectangle(name, (x1, y1, x2, y2), degrees, ((x1 + x2) / 2, (y1 + y2) / 2))
    if shape.tag == "polygon":
        return shapes.polygon(name, [float(value) for value in re.split("[;,]", shape.attrib["points"])])
    if shape.tag == "ellipse":
        return shapes.ellipse(name, numbers("cx", "cy"), numbers("rx", "ry"), degrees)
    if shape.tag == "mask":  # runs of off and on, row by row over its box
        left, top, width, height = map(int, numbers("left", "top", "width", "height"))
        runs = [int(run) for run in shape.attrib["rle"].split(",")]
        if sum(runs) > limits.PICTURE_PIXELS:
            raise ValueError(sum(runs))
        return shapes.patch(name, np.repeat(np.arange(len(runs)) % 2 > 0, runs).reshape(height, width), left, top)
    return None
