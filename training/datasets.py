"""The public data sets, in their standard folder layouts, for training and scoring."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from pipelines.classes import STREET, VOC, VOC_SPELLINGS, VOID
from pipelines.images.pictures import read_label_map
from pipelines.labels import layout, masks, reading
from pipelines.labels.record import Annotation, Dataset, LabelledImage


@dataclass(frozen=True)
class Sample:
    path: Path
    labels: LabelledImage


@functools.cache
def _read(folder: Path) -> Dataset:
    return reading.read_labels([folder])


def voc(folder: Path, task: str, split: str) -> list[Sample]:
    """The pictures of ImageSets/<task>/<split>.txt, with their classes under COCO's names."""
    images = {layout.stem(image.file): image for image in _read(folder).renamed(VOC_SPELLINGS).images}
    listed = (folder / "ImageSets" / task / f"{split}.txt").read_text().split()
    return [Sample(folder / str(images[name].picture), images[name]) for name in listed]


def voc_classes(sample: Sample) -> np.ndarray:
    """(H, W): 0 is background, then VOC's classes from 1, and 255 void."""
    return read_label_map(sample.path.parent.parent / "SegmentationClass" / f"{sample.path.stem}.png")


def voc_instances(sample: Sample) -> tuple[np.ndarray, tuple[Annotation, ...]]:
    """The true instance map, and its objects. They are read from the masks, whose order need not be the XML's."""
    stored = read_label_map(sample.path.parent.parent / "SegmentationObject" / f"{sample.path.stem}.png")
    classes, instances, objects = voc_classes(sample), np.where(stored == VOID, VOID, 0).astype(np.uint8), []
    for number in np.setdiff1d(stored, [0, VOID]):
        rows, columns = np.nonzero(stored == number)
        name = VOC[np.bincount(classes[rows, columns], minlength=256)[1:VOID].argmax()]
        objects.append(
            Annotation(name, (int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1))
        )
        instances[rows, columns] = len(objects)
    return instances, tuple(objects)


def coco_annotations(folder: Path, split: str) -> Path:
    return folder / "annotations" / f"instances_{split}2017.json"


def coco(folder: Path, split: str) -> list[Sample]:
    return [Sample(folder / str(image.picture), image) for image in _read(folder).images if image.split == split]


def coco_instances(sample: Sample) -> np.ndarray:
    """(H, W), in which object i's mask is filled with i + 1. Smaller objects lie on top."""
    assert sample.labels.size
    instances = np.zeros(sample.labels.size[::-1], np.uint8)
    for index, each in sorted(enumerate(sample.labels.objects), key=lambda pair: -(pair[1].area or 0)):
        if each.mask:
            instances[masks.to_pixels(each.mask, sample.labels.size)] = index + 1
    return instances


def coco_as_voc(sample: Sample) -> tuple[np.ndarray, tuple[Annotation, ...]]:
    """As `voc_instances`, of the objects of VOC's classes. Their crowds are void."""
    assert sample.labels.size
    known = [each for each in sample.labels.annotations if each.name in VOC and each.mask]
    labels = replace(sample.labels, annotations=known)
    instances = coco_instances(Sample(sample.path, labels))
    for crowd in (each for each in known if each not in labels.objects and each.mask):
        instances[masks.to_pixels(crowd.mask, sample.labels.size) & (instances == 0)] = VOID  # type: ignore[arg-type]
    return instances, tuple(labels.objects)


def camvid(folder: Path, split: str) -> list[tuple[Path, np.ndarray]]:
    """Each frame, JPEG or PNG, with its (H, W) class numbers. Void is the last of `STREET`."""
    frames = sorted(path for path in (folder / split).iterdir() if path.suffix in (".jpg", ".png"))
    maps = (read_label_map(folder / f"{split}annot" / f"{frame.stem}.png") for frame in frames)
    return [(frame, labels.clip(max=len(STREET) - 1)) for frame, labels in zip(frames, maps, strict=True)]
