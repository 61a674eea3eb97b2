"""Detections as files: for one picture, or a zip for several."""

import dataclasses
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import torch

from pipelines import archives, drawing, limits
from pipelines.detect.detectors import DetectSettings, detect
from pipelines.errors import LabError
from pipelines.labels import writing
from pipelines.labels.writing import Annotated
from pipelines.pictures import Picture, open_picture

FORMATS = {"picture": "Picture", "coco": "COCO JSON", "yolo": "YOLO", "csv": "CSV"}


def export(picture: Picture, settings: DetectSettings, hidden: Collection[str], kind: str, folder: Path) -> Path:
    """What is on screen, less the `hidden` classes, in one of `FORMATS`."""
    shown = _annotated(picture, picture.path.name, settings, hidden)
    if kind == "picture":
        drawing.with_boxes(picture.rgb(None), shown.detections).save(
            path := folder / "detections.png", compress_level=1
        )
    elif kind == "yolo":
        path = archives.bundle(folder / "detections-yolo.zip", _yolo_files([shown]))
    elif kind == "coco":
        (path := folder / "detections.json").write_text(writing.as_coco([shown], **dataclasses.asdict(settings)))
    else:
        (path := folder / "detections.csv").write_text(writing.as_csv([shown]), encoding="utf-8-sig", newline="")
    return path


def export_many(
    paths: Sequence[str], settings: DetectSettings, hidden: Collection[str], folder: Path
) -> Iterator[tuple[int, list[str], Path | None]]:
    """After each picture: how many are done, the notes on skipped ones and, last, a zip in every format."""
    if not 1 <= len(paths) <= limits.BATCH_PICTURES:
        raise LabError(f"Choose 1 to {limits.BATCH_PICTURES} pictures at a time.")
    done: list[Annotated] = []
    skipped: list[str] = []
    archive = folder / "detections.zip"
    for count, path in enumerate(map(Path, paths), 1):
        try:
            picture = open_picture(path)
        except LabError as error:
            skipped.append(f"{path.name}: {error}")
            continue
        taken = {_stem(each.file) for each in done}
        done.append(
            _annotated(picture, f"{count}-{path.name}" if _stem(path.name) in taken else path.name, settings, hidden)
        )
        drawn = drawing.encoded(drawing.with_boxes(picture.rgb(None), done[-1].detections), "JPEG")
        archives.bundle(archive, [(f"pictures/{_stem(done[-1].file)}.jpg", drawn)])
        yield count, skipped, None
    if not done:
        raise LabError(f"None of the files could be read. {skipped[0]}")
    files = [
        ("detections.json", writing.as_coco(done, **dataclasses.asdict(settings))),
        ("detections.csv", "\ufeff" + writing.as_csv(done)),
        *_yolo_files(done),
        *([("skipped.txt", "\n".join(skipped))] if skipped else []),
    ]
    yield len(paths), skipped, archives.bundle(archive, files)


def _annotated(picture: Picture, file: str, settings: DetectSettings, hidden: Collection[str]) -> Annotated:
    found = detect(picture, settings)
    return Annotated(
        file, picture.size, found[torch.tensor([label not in hidden for label in found.labels], dtype=torch.bool)]
    )


def _yolo_files(pictures: Sequence[Annotated]) -> Iterator[tuple[str, str]]:
    yield "classes.txt", "".join(f"{name}\n" for name in writing.yolo_names(pictures[0].detections))
    for picture in pictures:
        yield f"labels/{_stem(picture.file)}.txt", writing.as_yolo(picture)


def _stem(file: str) -> str:
    return re.sub(r'[\\/:*?"<>|]', "_", Path(file).stem)
