"""Intersection over union per class, against true masks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from pipelines import classes, limits, pictures
from pipelines.errors import LabError
from pipelines.segment.merging import Masks
from pipelines.settings import Choice

NUMBERING = Choice("The mask's class numbers", "ours", {"ours": "As exported here", "voc": "PASCAL VOC"})
VOC_NAMES = dict(enumerate(("background", *classes.VOC)))


def confusion(truth: np.ndarray, found: np.ndarray, void: int = classes.VOID) -> np.ndarray:
    """(256, 256) pixel counts, true class by found class."""
    scored = truth != void
    return np.bincount(truth[scored].astype(np.int32) * 256 + found[scored], minlength=256**2).reshape(256, 256)


def class_iou(counts: np.ndarray, names: Mapping[int, str]) -> dict[str, float]:
    """For those of `names` that are in the truth or were found."""
    union = counts.sum(0) + counts.sum(1) - counts.diagonal()
    return {name: float(counts[number, number] / union[number]) for number, name in names.items() if union[number]}


def as_voc(masks: Masks, instances: np.ndarray) -> np.ndarray:
    """In VOC's numbers. Other classes are its background."""
    table = [0, *(classes.VOC.index(label) + 1 if label in classes.VOC else 0 for label in masks.proposals.labels)]
    return np.array(table, np.uint8)[instances]


@dataclass(frozen=True)
class Verdict:
    iou: dict[str, float]
    missed: np.ndarray  # (H, W) masks, at most the working size
    extra: np.ndarray
    confused: np.ndarray


def judge(masks: Masks, path: Path, numbering: str) -> Verdict:
    truth = pictures.read_label_map(path)
    if truth.shape[::-1] != masks.size:
        raise LabError(
            "The mask is {}x{} and the picture {}x{}; they must match.".format(*truth.shape[::-1], *masks.size)
        )
    instances, void = masks.instances(), classes.VOID
    if not masks.background:
        found, names, void = masks.labels(instances), dict(enumerate(classes.STREET[:-1])), len(classes.STREET) - 1
        truth = np.where(truth == classes.VOID, void, truth)
    elif NUMBERING.check(numbering) == "voc":
        found, names = as_voc(masks, instances), VOC_NAMES
    else:
        known = {name: number for number, name in enumerate(classes.COCO) if name != "N/A"} | dict(masks.numbers)
        found, names = masks.labels(instances), {number: name for name, number in known.items()}
    used = set(np.unique(truth).tolist())
    if stray := used - {*names, void}:
        raise LabError(f"The mask holds the value {min(stray)}, which is no class's number; check its numbering.")
    if used == {0, classes.VOID}:
        raise LabError("The mask is black and white, and 255 means “not scored”; give each object its class's number.")
    truth = truth.astype(np.uint8)
    iou = class_iou(confusion(truth, found, void), names)
    size = pictures.fit(masks.size, min(max(masks.size), limits.WORKING_SIDE))
    truth, found = (np.asarray(Image.fromarray(each).resize(size, Image.Resampling.NEAREST)) for each in (truth, found))
    wrong = (truth != found) & (truth != void)
    missed, extra = (wrong & (each == 0) & masks.background for each in (found, truth))
    return Verdict(iou, missed, extra, wrong & ~missed & ~extra)
