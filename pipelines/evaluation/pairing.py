"""Every candidate and true object of a set in flat tables, with all about them that no threshold changes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch

from pipelines import boxes, host
from pipelines.detect import sliders
from pipelines.detect.settings import DetectSettings
from pipelines.evaluation.finding import Findings, Found
from pipelines.labels.record import Annotation

HIT_IOU, NEAR_IOU = 0.5, 0.1  # as in TIDE (Bolya et al., 2020)
KINDS = ("duplicate", "wrong class", "badly placed", "background")  # of false box
SIZES = ("small", "medium", "large")
SIZE_LIMITS = 32**2, 96**2  # COCO's


@dataclass(frozen=True)
class Candidates:
    picture: np.ndarray  # index among the findings
    box: np.ndarray
    label: np.ndarray  # index among the scored classes
    score: np.ndarray
    kind: np.ndarray  # what it is if it is false
    target: np.ndarray  # the object that makes it that kind, or -1
    excuse: np.ndarray  # its greatest overlap with a crowd or a difficult object of its class


@dataclass(frozen=True)
class Objects:
    picture: np.ndarray
    box: np.ndarray
    label: np.ndarray
    ignored: np.ndarray


@dataclass(frozen=True)
class Pairs:
    """A candidate and an object that it could hit. Each candidate's are in its order of preference."""

    candidate: np.ndarray
    object: np.ndarray
    iou: np.ndarray


@dataclass(frozen=True)
class Changes:
    """From this step of the IoU slider on, NMS leaves a candidate this score."""

    step: np.ndarray
    candidate: np.ndarray
    score: np.ndarray


@dataclass(frozen=True)
class Tables:
    candidates: Candidates
    objects: Objects
    pairs: Pairs
    changes: Changes


def tabulate(
    findings: Findings, settings: DetectSettings, true_labels: Mapping[str, int], found_labels: Mapping[str, int]
) -> Tables:
    """The two maps number the classes that are scored. Any other is left out, but only after NMS."""
    labels = np.array([found_labels.get(name, -1) for name in findings.names], int)
    parts, candidates, objects = [], 0, 0
    for number, found in enumerate(findings.found):
        truth = [each for each in findings.pictures.images[found.index].annotations if each.name in true_labels]
        left = sliders.sweep(found.candidates, settings, findings.floor).scores
        parts.append(_of_picture(number, found, labels, left, truth, true_labels, candidates, objects))
        candidates += len(parts[-1].candidates.score)
        objects += len(truth)
        host.current.give_way()
    return Tables(*(_joined([getattr(part, field.name) for part in parts]) for field in fields(Tables)))


def size_of(corners: np.ndarray) -> np.ndarray:
    """Indices into `SIZES`."""
    return np.searchsorted(SIZE_LIMITS, (corners[:, 2:] - corners[:, :2]).prod(1), side="right")


def _of_picture(
    number: int,
    found: Found,
    labels: np.ndarray,
    left: np.ndarray,
    truth: Sequence[Annotation],
    true_labels: Mapping[str, int],
    first_candidate: int,
    first_object: int,
) -> Tables:
    label = labels[found.candidates.classes.numpy()]
    scored = label >= 0
    label, left = label[scored], left[:, scored]
    box, score = (column.numpy()[scored].astype(float) for column in (found.candidates.boxes, found.candidates.scores))
    objects = Objects(
        np.full(len(truth), number),
        np.array([each.box for each in truth], float).reshape(-1, 4),
        _integers(true_labels[each.name] for each in truth),
        np.array([each.crowd or each.difficult for each in truth], bool),
    )
    overlaps = _overlaps(box, objects.box, np.array([each.crowd for each in truth], bool))
    same = label[:, None] == objects.label
    own, other = overlaps * (same & ~objects.ignored), overlaps * (~same & ~objects.ignored)
    kind, target = _kinds(own, other)
    excuse = (overlaps * (same & objects.ignored)).max(1, initial=0)
    rows, columns = np.nonzero(own >= HIT_IOU)
    preferred = np.lexsort((-columns, -own[rows, columns], rows))  # pycocotools gives a tie to the later object
    rows, columns = rows[preferred], columns[preferred]
    steps, changed = np.nonzero(np.diff(left, axis=0, prepend=0))
    return Tables(
        Candidates(
            np.full(len(box), number), box, label, score, kind, np.where(target < 0, -1, target + first_object), excuse
        ),
        objects,
        Pairs(rows + first_candidate, columns + first_object, own[rows, columns]),
        Changes(steps.astype(np.uint8), changed + first_candidate, left[steps, changed].astype(float)),
    )


def _overlaps(found: np.ndarray, truth: np.ndarray, is_crowd: np.ndarray) -> np.ndarray:
    """IoU, but for a crowd the share of the candidate that lies in it."""
    first, second = torch.from_numpy(found), torch.from_numpy(truth)
    overlaps = boxes.iou(first, second).numpy()
    if is_crowd.any():
        overlaps[:, is_crowd] = boxes.share_inside(first, second[is_crowd]).numpy()
    return overlaps


def _kinds(own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the overlaps with objects of the candidate's class and of others. The first of `KINDS` that fits holds."""
    if not own.shape[1]:
        return np.full(len(own), KINDS.index("background")), np.full(len(own), -1)
    nearest = own.max(1)
    fits = [nearest >= HIT_IOU, other.max(1) >= HIT_IOU, nearest >= NEAR_IOU, np.ones(len(own), bool)]
    kind = np.argmax(fits, axis=0)
    return kind, np.choose(kind, [own.argmax(1), other.argmax(1), own.argmax(1), -1])


def _integers(values: Iterable[int]) -> np.ndarray:
    return np.fromiter(values, int)


def _joined[Table: (Candidates, Objects, Pairs, Changes)](parts: Sequence[Table]) -> Table:
    kind = type(parts[0])
    return kind(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(kind)))
