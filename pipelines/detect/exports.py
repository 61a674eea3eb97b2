"""Detections as files: for one picture, or for several."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pipelines import limits
from pipelines.boxes import Detections
from pipelines.images import drawing, pictures
from pipelines.images.pictures import Picture
from pipelines.labels import layout, writing
from pipelines.labels.detections import as_annotations, model_labelled, of_image
from pipelines.labels.formats import coco, table, yolo
from pipelines.labels.record import Dataset, LabelledImage
from pipelines.uploads import archives


def export(picture: Picture, found: Detections, settings: Mapping[str, Any], kind: str, folder: Path) -> Path:
    """In one of `FORMATS`. A COCO file records the `settings`."""
    if kind == "picture":
        drawing.with_boxes(picture.rgb(None), found).save(path := folder / "detections.png", compress_level=1)
        return path
    image = LabelledImage(picture.path.name, picture.size, as_annotations(found), picture=archives.loose(picture.path))
    return save(model_labelled([image], found.names, settings), kind, folder)


def save(dataset: Dataset, kind: str, folder: Path) -> Path:
    if kind != "csv":
        return writing.save(dataset, kind, folder, "detections")
    (path := folder / "detections.csv").write_text(table.write(dataset), encoding="utf-8", newline="")
    return path


def save_all(dataset: Dataset, skipped: list[str], folder: Path) -> Path:
    """A zip with every format, clean copies of the pictures, and previews with the boxes drawn."""
    return archives.bundle(folder / "detections.zip", _files(dataset, skipped))


def _files(dataset: Dataset, skipped: list[str]) -> Iterator[tuple[str, bytes | str]]:
    images = []
    for image, data in writing.with_clean_copies(replace(each, split=None) for each in dataset.images):
        images.append(image)
        if image.picture and data:
            yield f"images/{image.file}", data
            yield f"previews/{layout.stem(image.file)}.jpg", _preview(image)
    dataset = replace(dataset, images=images)
    yield "detections.json", coco.write(dataset).decode()
    yield "detections.csv", table.write(dataset)
    yield from yolo.write(dataset)
    if skipped:
        yield "skipped.txt", "\n".join(skipped)


def _preview(image: LabelledImage) -> bytes:
    assert image.picture and image.size
    photo, found = pictures.reduced(image.picture, limits.WORKING_SIDE), of_image(image)
    found.boxes.mul_(photo.width / image.size[0])
    return drawing.encoded(drawing.with_boxes(photo, found), "JPEG")
