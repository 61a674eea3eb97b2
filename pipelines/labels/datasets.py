"""The public data sets, in their standard folder layouts, for training and scoring."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pipelines.classes import STREET, VOC, VOC_SPELLINGS, VOID
from pipelines.labels.formats import read_coco, read_voc
from pipelines.labels.record import Labelled, Thing
from pipelines.pictures import read_label_map


@dataclass(frozen=True)
class Sample:
    path: Path
    labels: Labelled


def voc(folder: Path, task: str, split: str) -> list[Sample]:
    """The pictures of ImageSets/<task>/<split>.txt, with their classes under COCO's names."""
    samples = []
    for name in (folder / "ImageSets" / task / f"{split}.txt").read_text().split():
        labels = read_voc((folder / "Annotations" / f"{name}.xml").read_bytes(), name)
        things = tuple(replace(thing, name=VOC_SPELLINGS.get(thing.name, thing.name)) for thing in labels.things)
        samples.append(Sample(folder / "JPEGImages" / f"{name}.jpg", replace(labels, things=things)))
    return samples


def voc_classes(sample: Sample) -> np.ndarray:
    """(H, W): 0 is background, then VOC's classes from 1, and 255 void."""
    return read_label_map(sample.path.parent.parent / "SegmentationClass" / f"{sample.path.stem}.png")


def voc_instances(sample: Sample) -> tuple[np.ndarray, tuple[Thing, ...]]:
    """The true instance map, and its things. They are read from the masks, whose order need not be the XML's."""
    stored = read_label_map(sample.path.parent.parent / "SegmentationObject" / f"{sample.path.stem}.png")
    classes, instances, things = voc_classes(sample), np.where(stored == VOID, VOID, 0).astype(np.uint8), []
    for number in np.setdiff1d(stored, [0, VOID]):
        rows, columns = np.nonzero(stored == number)
        name = VOC[np.bincount(classes[rows, columns], minlength=256)[1:VOID].argmax()]
        things.append(Thing(name, (int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)))
        instances[rows, columns] = len(things)
    return instances, tuple(things)


def coco_annotations(folder: Path, split: str) -> Path:
    return folder / "annotations" / f"instances_{split}2017.json"


def coco(folder: Path, split: str) -> list[Sample]:
    labelled = read_coco(coco_annotations(folder, split).read_bytes())
    return [Sample(folder / f"{split}2017" / labels.file, labels) for labels in labelled]


def camvid(folder: Path, split: str) -> list[tuple[Path, np.ndarray]]:
    """Each frame, JPEG or PNG, with its (H, W) class numbers. Void is the last of `STREET`."""
    frames = sorted(path for path in (folder / split).iterdir() if path.suffix in (".jpg", ".png"))
    maps = (read_label_map(folder / f"{split}annot" / f"{frame.stem}.png") for frame in frames)
    return [(frame, labels.clip(max=len(STREET) - 1)) for frame, labels in zip(frames, maps, strict=True)]
