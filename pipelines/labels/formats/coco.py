"""COCO's instances file, and its list of results."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw, Struct

from pipelines.errors import LabError
from pipelines.labels import layout, masks
from pipelines.labels.record import Annotation, Dataset, LabelFile, LabelledImage, class_name, stated_size
from pipelines.uploads.notes import Notes

NAME, RESULTS = "COCO", "COCO results"
Id = int | float | str


class _Image(Struct, gc=False):
    id: Id
    file_name: str | None = None
    width: float | None = None
    height: float | None = None
    split: Any = None


class _Category(Struct):
    id: Id
    name: Id | None = None


class _Entry(Struct, gc=False):
    image_id: Id
    category_id: Id | None = None
    bbox: list[float | None] | None = None
    segmentation: Raw = Raw()
    area: float | None = None
    score: float | None = None
    iscrowd: bool | float | None = False
    difficult: bool | float | None = False
    attributes: Raw = Raw()  # only CVAT's exports have them
    keypoints: Raw = Raw()
    file_name: str | None = None  # in Ultralytics' results


def read_instances(document: Mapping[str, Raw], notes: Notes) -> LabelFile:
    listed = _section(document, "categories", _Category)
    names = {_key(each.id): class_name(each.id if each.name is None else each.name) for each in listed}
    entries = _section(document, "annotations", _Entry)
    if entries and all(entry.category_id is None for entry in entries):
        raise LabError("Its annotations have no “category_id”: it holds captions or panoptic segments, not boxes.")
    _unmark_brush_masks(entries, notes)
    by_image = _annotations(entries, names, notes)
    images = {
        _key(image.id): LabelledImage(
            image.file_name or str(image.id),
            stated_size(image.width, image.height),
            by_image.get(_key(image.id), []),
            _key(image.id),
            layout.split_of_name(image.split) if isinstance(image.split, str) else None,
        )
        for image in _section(document, "images", _Image)
    }
    stray = sum(len(annotations) for key, annotations in by_image.items() if key not in images)
    if stray and not any(image.annotations for image in images.values()):
        raise LabError("Its annotations name pictures that its “images” list lacks.")
    notes.count("Boxes left out because the “images” list lacks their picture", stray)
    info = msgspec.json.decode(document["info"]) if "info" in document else None
    classes = {key: name for key, name in names.items() if isinstance(key, int)}
    return LabelFile(NAME, list(images.values()), classes, info if isinstance(info, dict) else {})


def read_results(document: Raw, instances: Sequence[LabelFile], notes: Notes) -> LabelFile:
    """Results name pictures and classes by id alone. `instances` are the files that may say what the ids mean."""
    entries = _section({"results": document}, "results", _Entry)
    classes = {id: name for file in instances for id, name in file.classes.items()}
    known = {image.id: image for file in instances for image in file.images}
    files = {_key(entry.image_id): entry.file_name for entry in entries}
    images = [
        msgspec.structs.replace(known[key], annotations=annotations)
        if key in known
        else LabelledImage(files[key] or str(key), None, annotations, key, aliases=(str(key).zfill(12),))
        for key, annotations in _annotations(entries, classes, notes).items()
    ]
    return LabelFile(RESULTS, images, classes)


def _section[Parsed](document: Mapping[str, Raw], name: str, kind: type[Parsed]) -> list[Parsed]:
    try:
        return msgspec.json.decode(document.get(name, b"[]"), type=list[kind] | None, strict=False) or []  # type: ignore[valid-type]
    except msgspec.ValidationError as error:
        place = re.search(r"`\$\[(\d+)\](?:\.(\w+))?", str(error))
        missing = re.search(r"missing required field `(\w+)`", str(error))
        if not place:
            raise LabError(f"Its “{name}” is not a list.") from error
        fault = f"lacks “{missing[1]}”" if missing else f"has the wrong kind of value in “{place[2] or name}”"
        raise LabError(f"Entry {int(place[1]) + 1:,} of its “{name}” {fault}.") from error


def _key(id: Id) -> int | str:
    """7, 7.0 and "7" are one id."""
    if isinstance(id, str):
        return int(id) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", id) else id
    return int(id) if id == int(id) else str(id)


def _unmark_brush_masks(entries: list[_Entry], notes: Notes) -> None:
    """CVAT sets `iscrowd` on every brush mask, since COCO keeps run lengths for crowds."""
    crowds = [entry for entry in entries if entry.iscrowd]
    for entry in crowds:
        if masks.is_run_lengths(entry.segmentation) and (entry.attributes or len(crowds) == len(entries)):
            entry.iscrowd = False
            notes.count("Brush masks that are marked as crowds, as CVAT marks them all, and were read as objects")
        else:
            notes.count("Crowd regions, which are kept but not counted as objects")


def _annotations(
    entries: Iterable[_Entry], names: Mapping[Any, str], notes: Notes
) -> dict[int | str, list[Annotation]]:
    by_image: dict[int | str, list[Annotation]] = defaultdict(list)
    classes: dict[Id, tuple[str, int | None]] = {}
    for entry in entries:
        mask = entry.segmentation if len(entry.segmentation) > 4 and not masks.is_empty(entry.segmentation) else None
        try:
            x, y, width, height = entry.bbox  # type: ignore[misc]
            box = x, y, x + width, y + height  # type: ignore[operator]
        except (TypeError, ValueError):
            box = None
        if mask and (not box or box[0] == box[2]):
            box = masks.box_of(mask)
        if box is None or entry.category_id is None:
            notes.count("Annotations left out for lacking a “category_id”, or a “bbox” of four numbers")
            continue
        if entry.keypoints:
            notes.say("Keypoints were left out.")
        if entry.category_id not in classes:
            classes[entry.category_id] = _class_of(_key(entry.category_id), names)
        name, class_id = classes[entry.category_id]
        crowd, difficult = entry.iscrowd == 1, entry.difficult == 1
        annotation = Annotation(name, box, class_id, entry.score, mask, entry.area, crowd, difficult)  # type: ignore[arg-type]
        by_image[entry.image_id if type(entry.image_id) is int else _key(entry.image_id)].append(annotation)
    return by_image


def _class_of(key: int | str, names: Mapping[Any, str]) -> tuple[str, int | None]:
    if isinstance(key, int):
        return names.get(key) or f"class {key}", key
    return names.get(key) or class_name(key), None


class _Written(Struct, omit_defaults=True, gc=False):
    id: int
    image_id: int | str
    category_id: int | None
    bbox: tuple[float, ...]
    area: float
    segmentation: Raw
    iscrowd: int
    score: float | None = None
    difficult: bool = False


_NO_MASK = Raw(b"[]")


def write(dataset: Dataset, run_lengths: bool = False) -> bytes:
    """An instances file. Objects' masks become polygons, unless `run_lengths` may stay. Crowds' always stay."""
    annotations, image_ids = list(dataset.annotations()), _image_ids(dataset.images)
    corners = np.fromiter(chain.from_iterable([each.box for each in annotations]), float).reshape(-1, 4).round(2)
    sizes = (corners[:, 2:] - corners[:, :2]).round(2)
    boxes = zip(*corners.T[:2].tolist(), *sizes.T.tolist(), strict=True)
    rows = zip(count(1), boxes, sizes.prod(1).round(2).tolist())
    images, entries = [], []
    for image_id, image in zip(image_ids, dataset.images, strict=True):
        size = {"width": image.size[0], "height": image.size[1]} if image.size else {}
        split = {"split": image.split} if image.split else {}
        images.append({"id": image_id, "file_name": image.file, **size, **split})
        for each, (number, box, box_area) in zip(image.annotations, rows, strict=False):
            mask, area = _mask_and_area(each, image, run_lengths) if each.mask else (_NO_MASK, each.area)
            entries.append(
                _Written(
                    number,
                    image_id,
                    each.class_id,
                    box,
                    area or box_area,
                    mask,
                    +each.crowd,
                    each.score,
                    each.difficult,
                )
            )
    categories = [{"id": id, "name": name} for id, name in sorted(dataset.classes.items())]
    info = dataset.info or {"description": "Converted by Vision Lab"}
    return msgspec.json.encode({"info": info, "images": images, "annotations": entries, "categories": categories})


def _mask_and_area(annotation: Annotation, image: LabelledImage, run_lengths: bool) -> tuple[Raw, float | None]:
    mask, area = annotation.mask or _NO_MASK, annotation.area
    if area is None and image.size:
        area = masks.area_of(mask, image.size)
    stays = (run_lengths or annotation.crowd) if masks.is_run_lengths(mask) else masks.is_plain(mask)
    return mask if stays else masks.of_polygons(masks.to_polygons(mask)), area


def _image_ids(images: Sequence[LabelledImage]) -> list[int | str]:
    """The source's id, or else a name that is a number, as COCO's are. The rest, and repeats, take free numbers."""
    stems = (layout.stem(image.file) for image in images)
    wanted = [
        int(stem) if image.id is None and re.fullmatch(r"[0-9]{1,15}", stem) else image.id
        for image, stem in zip(images, stems, strict=True)
    ]
    unclaimed = set(wanted) - {None}
    reserved = frozenset(unclaimed)
    free = (number for number in count(1) if number not in reserved)
    ids = []
    for id in wanted:
        ids.append(id if id is not None and id in unclaimed else next(free))
        unclaimed.discard(id)
    return ids
