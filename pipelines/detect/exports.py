"""Detections as files: for one picture, or a zip for several."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import torch

from pipelines import limits
from pipelines.boxes import Detections
from pipelines.detect.detectors import detect
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.images import drawing, pictures
from pipelines.images.pictures import Picture, open_picture
from pipelines.labels import writing
from pipelines.labels.detections import as_annotations, model_labelled
from pipelines.labels.formats import coco, table, yolo
from pipelines.labels.record import Dataset, LabelledImage
from pipelines.uploads import archives
from pipelines.uploads.notes import Notes


def export(picture: Picture, settings: DetectSettings, hidden: Collection[str], kind: str, folder: Path) -> Path:
    """What is on screen, less the `hidden` classes, in one of `FORMATS`."""
    found = detect(picture, settings)
    found = found[torch.tensor([label not in hidden for label in found.labels], dtype=torch.bool)]
    if kind == "picture":
        drawing.with_boxes(picture.rgb(None), found).save(path := folder / "detections.png", compress_level=1)
        return path
    if kind == "yolo":
        name, data = _clean_copy(picture, writing.FileNames())
        files = yolo.write(_dataset([_labelled(name, picture, found)], found, settings))
        return archives.bundle(folder / "detections-yolo.zip", [(f"images/{name}", data), *files])
    dataset = _dataset([_labelled(picture.path.name, picture, found)], found, settings)
    if kind == "coco":
        return writing.save(dataset, "coco", folder, "detections")
    (path := folder / "detections.csv").write_text(table.write(dataset), encoding="utf-8", newline="")
    return path


def export_many(
    paths: Sequence[str | Path], settings: DetectSettings, folder: Path
) -> Iterator[tuple[int, list[str], Path | None]]:
    """After each picture: how many are done, the notes on skipped ones and, last, a zip in every format."""
    if not 1 <= len(paths) <= limits.BATCH_PICTURES:
        raise LabError(f"Choose 1 to {limits.BATCH_PICTURES} pictures at a time.")
    done, notes, names, archive = [], Notes(), writing.FileNames(), folder / "detections.zip"
    opened = []
    for path in map(Path, paths):
        try:
            opened.append(open_picture(path))
        except LabError as error:
            notes.skip(path.name, error)
    for count, (picture, found) in enumerate(zip(opened, (detect(each, settings) for each in opened), strict=True), 1):
        name, data = _clean_copy(picture, names)
        done.append(_labelled(name, picture, found))
        preview = drawing.encoded(drawing.with_boxes(picture.rgb(None), found), "JPEG")
        archives.bundle(archive, [(f"images/{name}", data), (f"previews/{Path(name).stem}.jpg", preview)])
        yield count, notes.skips(), None
    if not done:
        raise LabError(f"None of the files could be read. {notes.skips()[0]}")
    dataset, skipped = _dataset(done, found, settings), notes.skips()
    files = [
        ("detections.json", coco.write(dataset).decode()),
        ("detections.csv", table.write(dataset)),
        *yolo.write(dataset),
        *([("skipped.txt", "\n".join(skipped))] if skipped else []),
    ]
    yield len(paths), skipped, archives.bundle(archive, files)


def _clean_copy(picture: Picture, names: writing.FileNames) -> tuple[str, bytes]:
    suffix, data = pictures.clean_copy(picture.path)
    return names.stem_for(picture.path.name) + suffix, data


def _labelled(file: str, picture: Picture, found: Detections) -> LabelledImage:
    return LabelledImage(file, picture.size, as_annotations(found))


def _dataset(images: list[LabelledImage], found: Detections, settings: DetectSettings) -> Dataset:
    return model_labelled(images, found, dataclasses.asdict(settings))
