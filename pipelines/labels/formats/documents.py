"""Telling JSON and XML files apart by what they hold."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

import msgspec
from msgspec import Raw

from pipelines.errors import LabError
from pipelines.labels.formats import coco, cvat, label_studio, labelme, voc
from pipelines.labels.record import LabelFile
from pipelines.uploads.notes import Notes

_OUTLINE = msgspec.json.Decoder(dict[str, Raw] | list[Raw])
_NOT_FINITE = re.compile(r"(?<=[\s:,\[])-?(?:NaN|Infinity)(?=\s*[,\]}])")  # Python writes these, though JSON has none
_UNKNOWN_JSON = "It is not a COCO, LabelMe or Label Studio file: it has no “images”, “shapes” or tasks."


def is_list(text: str) -> bool:
    """A list may be of results, which are read after the files that name their pictures and classes."""
    return bool(re.match(r"\s*\[", text))


def read_json(text: str, file: str, earlier: Sequence[LabelFile], notes: Notes) -> LabelFile:
    if not text.strip():
        raise LabError("It is empty.")
    if "NaN" in text or "Infinity" in text:
        text = _NOT_FINITE.sub("null", text)
    try:
        outline = _OUTLINE.decode(text)
        if isinstance(outline, list):
            first = msgspec.json.decode(outline[0], type=dict[str, Raw]) if outline else {}
            if "image_id" in first:
                instances = [each for each in earlier if each.format == coco.NAME]
                return coco.read_results(Raw(text), instances, notes)
            if first.keys() & {"data", "annotation_id"}:
                return label_studio.read(msgspec.json.decode(text), notes)
        elif "shapes" in outline:
            return labelme.read({key: raw for key, raw in outline.items() if key != "imageData"}, file, notes)
        elif outline.keys() & {"images", "categories"}:
            return coco.read_instances(outline, notes)
    except msgspec.ValidationError as error:
        raise LabError(_UNKNOWN_JSON) from error
    except msgspec.DecodeError as error:
        offset = re.search(r"byte (\d+)", str(error))
        line = text.encode().count(b"\n", 0, int(offset[1])) + 1 if offset else None
        raise LabError(f"It is not valid JSON: {f'see line {line:,}' if line else 'it is cut short'}.") from error
    except RecursionError as error:
        raise LabError("It is nested too deeply to be a label file.") from error
    raise LabError(_UNKNOWN_JSON)


def read_xml(text: str, file: str, notes: Notes) -> LabelFile:
    try:
        root = ElementTree.fromstring(text.lstrip())  # expat caps entity expansion and fetches nothing
    except ElementTree.ParseError as error:
        raise LabError(f"It is not valid XML: see line {error.position[0]:,}.") from error
    if root.tag == "annotation":
        return voc.read(root, file)
    if root.tag == "annotations":
        return cvat.read(root, notes)
    raise LabError("It is not a VOC or CVAT file: its root element is neither <annotation> nor <annotations>.")
