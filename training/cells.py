"""Make the labelled example: some of BCCD's pictures, and a taught detector's predictions on the held-out ones."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from pipelines.detect import detectors
from pipelines.detect.settings import DetectSettings
from pipelines.images.pictures import opened
from pipelines.labels.detections import MODEL_LABELLED, as_annotations
from pipelines.labels.formats import coco
from pipelines.labels.record import Dataset
from pipelines.networks.models import ASSETS
from pipelines.teach import collection, pace, splitting
from pipelines.teach.settings import TeachSettings
from pipelines.teach.training import teach
from pipelines.uploads import archives

PICTURES = {"train": 52, "val": 20}  # the first of each split
LEAST_SCORE, LOOSE_IOU = 0.2, 0.75  # which leave the sliders something to do


def write_set(bccd: Path, path: Path) -> None:
    files: dict[str, bytes | str] = {"LICENSE": (bccd / "LICENSE").read_text()}
    for split, count in PICTURES.items():
        names = (bccd / f"ImageSets/Main/{split}.txt").read_text().split()[:count]
        files[f"ImageSets/Main/{split}.txt"] = "\n".join(names)
        files |= {f"JPEGImages/{name}.jpg": (bccd / f"JPEGImages/{name}.jpg").read_bytes() for name in names}
        files |= {f"Annotations/{name}.xml": (bccd / f"Annotations/{name}.xml").read_text() for name in names}
    path.unlink(missing_ok=True)
    archives.bundle(path, files.items())


def write_predictions(labelled: Path, path: Path) -> None:
    dataset, settings = collection.labelled(collection.read([labelled]), {}, {}), TeachSettings()
    split = splitting.split(dataset.images, pace.plan_for(settings.quality), settings.seed)
    *_, last = teach(split, settings)
    loose, images = DetectSettings(score=LEAST_SCORE, iou=LOOSE_IOU, weights=last.detector), []
    ids = {name: id for id, name in dataset.classes.items()}
    for image in sorted(split.held_out, key=lambda each: each.file):
        assert image.picture
        with opened(image.picture) as picture:
            found = as_annotations(detectors.detect(picture, loose))
        rounded = [replace(each, class_id=ids[each.name], score=round(each.score or 0, 3)) for each in found]
        images.append(replace(image, annotations=rounded))
    path.write_bytes(coco.write(Dataset(images, dataset.classes, info=MODEL_LABELLED)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bccd", type=Path, help="the BCCD folder, in VOC's layout")
    write_set(parser.parse_args().bccd, labelled := ASSETS / "blood-cells.zip")
    write_predictions(labelled, ASSETS / "blood-cells-predictions.json")


if __name__ == "__main__":
    main()
