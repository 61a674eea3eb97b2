"""What becomes of every box at every step of the IoU slider.

Boxes are suppressed and matched best first, so a score threshold can be applied afterwards. One pass for each IoU step
therefore answers for both sliders.
"""

from dataclasses import dataclass

import numpy as np

from pipelines import host, limits
from pipelines.detect import sliders
from pipelines.detect.sliders import STEPS
from pipelines.errors import LabError
from pipelines.evaluation.assigning import Assigner
from pipelines.evaluation.pairing import HIT_IOU, Tables


@dataclass(frozen=True)
class Outcomes:
    """A row holds from its `first` IoU step to its `last`, and up to its `score` step. An ignored box has none."""

    candidate: np.ndarray
    first: np.ndarray
    last: np.ndarray
    score: np.ndarray
    object: np.ndarray  # that it hits, or -1 if it is false

    def at(self, score_step: int, iou_step: int) -> np.ndarray:
        return np.flatnonzero((self.score >= score_step) & (self.first <= iou_step) & (iou_step <= self.last))


@dataclass(frozen=True)
class Sweep:
    outcomes: Outcomes
    ap: np.ndarray  # (IoU steps, classes)
    ap50: np.ndarray
    without_nms: np.ndarray  # the score step up to which each object would be hit, were there no NMS


def sweep(tables: Tables, classes: int) -> Sweep:
    assigner, changes, candidates = Assigner(tables, classes), tables.changes, tables.candidates
    by_step = np.argsort(changes.step, kind="stable")
    bounds = np.searchsorted(changes.step[by_step], np.arange(STEPS + 2))
    excused = candidates.excuse >= HIT_IOU
    scores, steps = np.zeros(len(excused)), np.zeros(len(excused), np.uint8)
    shown, objects = np.zeros_like(steps), np.full(len(excused), -1)
    beginnings, aps = [], []
    for step in range(STEPS + 1):
        rows = by_step[bounds[step] : bounds[step + 1]]
        if len(rows) or not step:
            scores[changes.candidate[rows]] = changes.score[rows]
            steps[changes.candidate[rows]] = sliders.in_units(changes.score[rows], STEPS)
            assignment = assigner.assign(scores)
            counted = steps * ((assignment.object >= 0) | ~excused)
            (changed,) = ((counted != shown) | (assignment.object != objects)).nonzero()
            shown, objects = counted, assignment.object
            beginnings.append(np.column_stack([changed, np.full(len(changed), step), shown[changed], objects[changed]]))
            _refuse_if_large(sum(map(len, beginnings)))
        aps.append(assignment.ap)
        host.current.give_way()
    unsuppressed = assigner.assign(candidates.score).object
    without_nms = np.zeros(len(tables.objects.label), int)
    without_nms[unsuppressed[unsuppressed >= 0]] = sliders.in_units(candidates.score[unsuppressed >= 0], STEPS)
    return Sweep(_with_ends(np.concatenate(beginnings)), np.mean(aps, axis=1), np.array(aps)[:, 0], without_nms)


def _with_ends(beginnings: np.ndarray) -> Outcomes:
    """Each lasts until its candidate's next begins."""
    candidate, first, score, objects = beginnings[np.argsort(beginnings[:, 0], kind="stable")].T
    last = np.where(np.diff(candidate, append=-1) == 0, np.roll(first, -1) - 1, STEPS)
    return Outcomes(*(column[score > 0] for column in (candidate, first, last, score, objects)))


def _refuse_if_large(outcomes: int) -> None:
    if outcomes > limits.SET_OUTCOMES:
        raise LabError(
            "The set has too many boxes to follow over every threshold; choose hard NMS or fewer pictures, "
            "or use the command “visionlab evaluate”."
        )
