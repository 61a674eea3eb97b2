"""Intersection over union per class, against true masks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from pipelines import classes, limits
from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.segment import label_maps
from pipelines.segment.merging import Masks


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
    numbering: str  # how the mask's numbers were understood
    iou: dict[str, float]
    missed: np.ndarray  # (H, W) masks, at most the working size
    extra: np.ndarray
    confused: np.ndarray


def judge(masks: Masks, path: Path, numbering: str) -> Verdict:
    true_mask = label_maps.read(path, numbering, street=not masks.background, known=masks.numbers)
    if true_mask.labels.shape[::-1] != masks.size:
        raise LabError(
            "The mask is {}x{} and the picture {}x{}; they must match.".format(
                *true_mask.labels.shape[::-1], *masks.size
            )
        )
    truth, names, void = true_mask.labels, dict(true_mask.names), classes.VOID
    if true_mask.is_voc:
        found = as_voc(masks, masks.instances())
    else:
        # Classes are compared by name: a drawn or typed one has its number only in the file that lists it.
        free = (number for number in range(void - 1, 0, -1) if number not in names)
        names |= {next(free): name for name in sorted({*masks.proposals.labels} - {*names.values(), "void"})}
        numbers = {name: number for number, name in names.items()} | {"void": void}
        found = replace(masks, numbers=numbers).labels(masks.instances())
    iou = class_iou(confusion(truth, found, void), names)
    size = pictures.fit(masks.size, min(max(masks.size), limits.WORKING_SIDE))
    truth, found = (np.asarray(Image.fromarray(each).resize(size, Image.Resampling.NEAREST)) for each in (truth, found))
    wrong = (truth != found) & (truth != void)
    missed, extra = (wrong & (each == 0) & masks.background for each in (found, truth))
    return Verdict(true_mask.numbering, iou, missed, extra, wrong & ~missed & ~extra)
