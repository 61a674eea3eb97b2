"""One parser per label format. Each takes a file's bytes."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from pipelines.errors import LabError
from pipelines.labels.record import Labelled, Thing, bounds, tidy
from pipelines.settings import quote


def read_coco(data: bytes) -> list[Labelled]:
    """Every picture of a COCO instances file. Crowds are regions, not objects, and are left out."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise LabError(f"It is not valid JSON ({error}).") from error
    if not isinstance(document, dict) or not isinstance(document.get("images"), list):
        raise LabError("It is not a COCO file: it has no “images” list with the pictures' sizes.")
    try:
        names = {
            str(each["id"]): str(each.get("name") or each["id"]).strip() for each in document.get("categories") or []
        }
        things = defaultdict(list)
        for note in document.get("annotations") or []:
            if not int(note.get("iscrowd") or 0):
                category = str(note["category_id"])
                things[str(note["image_id"])].append(_coco_thing(note, names.get(category, category)))
        pictures = {str(image["id"]): image for image in document["images"]}
        if stray := things.keys() - pictures.keys():
            raise LabError(f"Its annotations name the picture {quote(min(stray))}, which its “images” list lacks.")
        return [
            tidy(str(image.get("file_name", key)), float(image["width"]), float(image["height"]), things[key])
            for key, image in pictures.items()
        ]
    except KeyError as error:
        raise LabError(f"An entry lacks the COCO field {error}.") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise LabError(f"An entry is not in COCO's form ({error}).") from error


def _coco_thing(note: dict[str, Any], name: str) -> Thing:
    outline = note.get("segmentation") or None
    if isinstance(outline, list):
        outline = [list(map(float, polygon)) for polygon in outline if polygon]
        if not note.get("bbox"):
            return Thing(name, bounds([value for polygon in outline for value in polygon]), outline=outline)
    x, y, width, height = map(float, note["bbox"])
    return Thing(name, (x, y, x + width, y + height), outline=outline)


def read_voc(data: bytes, file: str, size: tuple[int, int] | None = None) -> Labelled:
    """A VOC annotation. Its corners count pixels from 1, and include the last. `size` serves if it states none."""
    try:
        root = ElementTree.fromstring(data.lstrip())  # expat caps entity expansion and fetches nothing
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise LabError(f"It is not valid XML ({error}).") from error
    if root.tag != "annotation":
        raise LabError("It is not a VOC file: its root element is not <annotation>.")

    def number(parent: ElementTree.Element, path: str, default: str = "") -> float:
        text = (parent.findtext(path) or "").strip() or default
        try:
            return float(text)
        except ValueError as error:
            raise LabError(f"Its <{path}> should be a number with a decimal point, not {quote(text)}.") from error

    things = []
    for element in root.findall("object"):
        x1, y1, x2, y2 = (number(element, f"bndbox/{corner}") for corner in ("xmin", "ymin", "xmax", "ymax"))
        box = min(x1, x2) - 1, min(y1, y2) - 1, max(x1, x2), max(y1, y2)
        difficult = (element.findtext("difficult") or "").strip().lower() in ("1", "true")
        things.append(Thing((element.findtext("name") or "").strip() or "object", box, difficult))
    width, height = number(root, "size/width", "0"), number(root, "size/height", "0")
    if size and not width * height:
        width, height = size
    return tidy((root.findtext("filename") or "").strip() or file, width, height, things)


def read_yolo(data: bytes, file: str, size: tuple[int, int], names: Sequence[str] = ()) -> Labelled:
    """Lines of `class cx cy w h [score]`, or of a class and a polygon, as fractions of the picture."""
    things = []
    for number, line in enumerate(lines(data), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            category, *values = map(float, words)
        except ValueError as error:
            raise LabError(f"Line {number}, {quote(line)}, is not numbers with decimal points and spaces.") from error
        if not category.is_integer() or category < 0 or len(values) < 4 or (len(values) > 5 and len(values) % 2):
            raise LabError(f"Line {number}, {quote(line)}, is not a class number followed by a box or a polygon.")
        if any(not -0.5 <= value <= 1.5 for value in values):
            raise LabError(f"Line {number}, {quote(line)}, should hold fractions of the picture, from 0 to 1.")
        name = names[int(category)] if category < len(names) else f"class {int(category)}"
        pixels = [value * size[index % 2] for index, value in enumerate(values)]
        if len(values) > 5:
            things.append(Thing(name, bounds(pixels), outline=[pixels]))
        else:
            x, y, width, height = pixels[:4]
            things.append(Thing(name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2)))
    return tidy(file, *size, things)


def lines(data: bytes) -> list[str]:
    try:
        return data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise LabError("It is not UTF-8 text; save it as UTF-8.") from error
