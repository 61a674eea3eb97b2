"""LabelMe's JSON, a file for each picture."""

import base64
import io
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw

from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.labels import layout, masks
from pipelines.labels.formats import shapes
from pipelines.labels.record import Annotation, LabelFile, LabelledImage, bounds, class_name, stated_size
from pipelines.uploads.notes import Notes

NAME = "LabelMe"


def read(fields: Mapping[str, Raw], file: str, notes: Notes) -> LabelFile:
    document = {key: msgspec.json.decode(raw) for key, raw in fields.items()}
    groups: dict[object, list[Annotation]] = defaultdict(list)
    try:
        for index, shape in enumerate(document["shapes"] or []):
            if (annotation := _annotation(shape)) is None:
                notes.count(shapes.WITHOUT_AREA)
            elif annotation.mask and shape.get("group_id") is not None:  # the parts of one object
                groups[annotation.name, shape["group_id"]].append(annotation)
            else:
                groups[index].append(annotation)
        size = stated_size(float(document.get("imageWidth") or 0), float(document.get("imageHeight") or 0))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise LabError("One of its shapes lacks a “label”, or “points” that are pairs of numbers.") from error
    annotations = [parts[0] if len(parts) == 1 else _joined(parts) for parts in groups.values()]
    named = str(document.get("imagePath") or "").replace("\\", "/").rpartition("/")[2]
    if layout.stem(named) == layout.stem(file):
        return LabelFile(NAME, [LabelledImage(named, size, annotations)])
    return LabelFile(NAME, [LabelledImage(file, size, annotations, aliases=(named,) if named else ())])


def _annotation(shape: Mapping[str, Any]) -> Annotation | None:
    name, kind = class_name(shape["label"] or ""), (shape.get("shape_type") or "polygon").strip().lower()
    points = [float(value) for x, y in shape["points"] for value in (x, y)]
    if kind == "rectangle":  # two corners, or four from X-AnyLabeling
        return Annotation(name, bounds(points))
    if kind in ("polygon", "oriented_rectangle", "rotation"):
        return shapes.polygon(name, points)
    if kind == "circle":
        return shapes.ellipse(name, points[:2], [math.dist(points[:2], points[2:])] * 2)
    if kind == "mask":
        image = pictures.decode(io.BytesIO(base64.b64decode(shape["mask"])))
        return shapes.patch(name, np.asarray(image)[..., 0] > 0, int(points[0]), int(points[1]))
    return None


def _joined(parts: list[Annotation]) -> Annotation:
    polygons = [polygon for part in parts if part.mask for polygon in masks.to_polygons(part.mask)]
    box = bounds([value for part in parts for value in part.box])
    return Annotation(parts[0].name, box, mask=masks.of_polygons(polygons))
