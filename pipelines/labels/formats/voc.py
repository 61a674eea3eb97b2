"""PASCAL VOC's XML, a file for each picture. Its corners count pixels from 1, and include the last."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from pipelines.errors import LabError
from pipelines.labels import layout
from pipelines.labels.record import Annotation, Dataset, LabelFile, LabelledImage, class_name, stated_size
from pipelines.settings import quote

NAME = "VOC"
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read(root: Element, file: str) -> LabelFile:
    """`file` is the XML's own name, which is surer than its <filename>: tools leave that behind when they rename."""
    annotations = []
    for element in root.findall("object"):
        corners = element.find("bndbox")
        if corners is None:
            raise LabError("One of its objects has no <bndbox>.")
        x1, y1, x2, y2 = [_number(corners, tag) for tag in _CORNERS]
        score = element.findtext("confidence") or element.findtext("score")
        annotations.append(
            Annotation(
                class_name(element.findtext("name", "")),
                (min(x1, x2) - 1, min(y1, y2) - 1, max(x1, x2), max(y1, y2)),
                score=float(score) if score and re.fullmatch(r"[01]?\.\d+", score) else None,
                difficult=element.findtext("difficult", "").strip().lower() in ("1", "true"),
            )
        )
    size = root.find("size")
    stated = None if size is None else stated_size(_number(size, "width", "0"), _number(size, "height", "0"))
    own, named = layout.stem(file), root.findtext("filename", "").strip()
    if layout.stem(named) == own:
        return LabelFile(NAME, [LabelledImage(named, stated, annotations)])
    return LabelFile(NAME, [LabelledImage(file, stated, annotations, aliases=(named,) if named else ())])


def _number(parent: Element, tag: str, default: str = "") -> float:
    text = parent.findtext(tag, "").strip() or default
    try:
        return float(text)
    except ValueError as error:
        raise LabError(f"Its <{tag}> should be a number with a decimal point, not {quote(text)}.") from error


def write(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """The annotations and the splits' lists. Corners are whole pixels, since many readers take nothing else."""
    splits = defaultdict(list)
    for image in dataset.images:
        width, height = image.size or (0, 0)
        yield (
            f"Annotations/{layout.stem(image.file)}.xml",
            f"<annotation>\n  <filename>{_escaped(image.file)}</filename>\n"
            f"  <size><width>{width}</width><height>{height}</height><depth>3</depth></size>\n"
            f"{''.join(map(_object, image.objects))}</annotation>\n",
        )
        splits[image.split].append(layout.stem(image.file))
    for split, stems in splits.items():
        if split:
            yield f"ImageSets/Main/{split}.txt", "".join(f"{stem}\n" for stem in stems)


def _object(annotation: Annotation) -> str:
    left, top, right, bottom = map(round, annotation.box)
    xmax, ymax = max(right, 1), max(bottom, 1)
    score = "" if annotation.score is None else f"    <confidence>{annotation.score:.4f}</confidence>\n"
    return (
        f"  <object>\n    <name>{_escaped(annotation.name)}</name>\n    <pose>Unspecified</pose>\n"
        f"    <truncated>0</truncated>\n    <difficult>{annotation.difficult:d}</difficult>\n{score}"
        f"    <bndbox><xmin>{min(left + 1, xmax)}</xmin><ymin>{min(top + 1, ymax)}</ymin>"
        f"<xmax>{xmax}</xmax><ymax>{ymax}</ymax></bndbox>\n  </object>\n"
    )


def _escaped(text: str) -> str:
    return escape(_NOT_IN_XML.sub("", text))
