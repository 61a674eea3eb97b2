"""The pictures with instance masks that the object DeconvNet and FCN learn from."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipelines.images.pictures import read_label_map
from pipelines.labels.record import Annotation
from pipelines.segment import crops
from training import datasets


@dataclass(frozen=True)
class Masked:
    path: Path
    instances: np.ndarray  # object i is i + 1
    objects: Sequence[Annotation]
    source: int  # the hint that says who drew the masks; 0 for VOC's annotators


def add_arguments(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("voc", type=Path, help="a VOCdevkit year folder")
    parser.add_argument("--coco", type=Path, help="a COCO 2017 folder, for more classes")
    parser.add_argument("--masks", type=Path, help="model-labelled masks from training.sam")
    return parser


def gather(options: argparse.Namespace) -> list[Masked]:
    found = [Masked(s.path, *datasets.voc_instances(s), 0) for s in datasets.voc(options.voc, "Segmentation", "train")]
    for sample in datasets.voc(options.voc, "Main", "train") if options.masks else []:
        if (path := options.masks / f"{sample.path.stem}.png").exists():
            found.append(Masked(sample.path, read_label_map(path), sample.labels.objects, crops.MODEL_LABELLED))
    for sample in datasets.coco(options.coco, "train") if options.coco else []:
        found.append(Masked(sample.path, datasets.coco_instances(sample), sample.labels.objects, crops.POLYGON))
    return found
