"""The best thresholds, and how far to trust them.

The best of 10,100 settings looks good by chance alone. So the choice is made again on resamples of the pictures, and
judged each time on the pictures that the resample left out.
"""

from dataclasses import dataclass

import numpy as np

from pipelines.detect.sliders import STEPS
from pipelines.evaluation.pairing import Tables
from pipelines.evaluation.sweeping import Outcomes

PRECISIONS = (50, 60, 70, 75, 80, 85, 90, 95, 98, 99)
GOALS = {"f1": "The best F1"} | {str(each): f"Most recall at {each}% precision" for each in PRECISIONS}
RATES = ("precision", "recall", "f1")
RESAMPLES, MOST_GROUPS, FEWEST_PICTURES = 200, 200, 10
SHAPE = STEPS + 1, STEPS  # IoU steps from 0, and score steps from 1


@dataclass(frozen=True)
class Spread:
    """The median, and the range that nine resamples in ten fall in."""

    low: float
    middle: float
    high: float


@dataclass(frozen=True)
class Trust:
    score: Spread  # that is chosen
    iou: Spread
    gain: Spread  # in F1 over the default thresholds, on the pictures left out
    precision: Spread  # on those too
    recall: Spread


@dataclass(frozen=True)
class Advice:
    score: float
    iou: float
    precision: float
    recall: float
    f1: float
    trust: Trust | None  # None with too few pictures


@dataclass(frozen=True)
class Counts:
    """A row for each group of pictures, and in `hits` and `boxes` a column for each pair of thresholds."""

    hits: np.ndarray
    boxes: np.ndarray
    objects: np.ndarray

    def pooled(self, weights: np.ndarray) -> "Counts":
        return Counts(weights @ self.hits, weights @ self.boxes, weights @ self.objects)

    def rates(self) -> np.ndarray:
        return rates(self.hits, self.boxes, self.objects[:, None])


def rates(hits: np.ndarray | int, boxes: np.ndarray | int, objects: np.ndarray | int) -> np.ndarray:
    """Precision, recall and F1, stacked. Each is 0 where it would be 0 / 0."""
    return np.stack(
        [hits / np.maximum(boxes, 1), hits / np.maximum(objects, 1), 2 * hits / np.maximum(boxes + objects, 1)]
    )


def count(tables: Tables, outcomes: Outcomes, is_labelled: np.ndarray) -> Counts:
    """Of the labelled pictures. Each is a group, unless there are so many that they must be dealt into groups."""
    groups = min(MOST_GROUPS, int(is_labelled.sum()))
    group_of = np.full(len(is_labelled), -1)
    group_of[is_labelled] = np.random.default_rng(0).permutation(int(is_labelled.sum())) % groups
    group = group_of[tables.candidates.picture[outcomes.candidate]]

    def grid(rows: np.ndarray) -> np.ndarray:
        """An outcome covers a rectangle of it, so its corners are marked, and then summed."""
        corners = np.zeros((groups, STEPS + 2, STEPS), np.int32)
        for steps, change in ((outcomes.first, 1), (outcomes.last + 1, -1)):
            np.add.at(corners, (group[rows], steps[rows], outcomes.score[rows] - 1), change)
        return corners.cumsum(1)[:, :-1, ::-1].cumsum(2)[:, :, ::-1].reshape(groups, -1).astype(float)

    objects = np.bincount(group_of[tables.objects.picture[~tables.objects.ignored]], minlength=groups)
    return Counts(grid((group >= 0) & (outcomes.object >= 0)), grid(group >= 0), objects)


def overall(counts: Counts) -> np.ndarray:
    """(3, thresholds) rates over all the pictures."""
    return counts.pooled(np.ones((1, len(counts.objects)))).rates()[:, 0]


def advise(counts: Counts, default_steps: tuple[int, int]) -> dict[str, Advice | None]:
    """For each of `GOALS`, or None if no thresholds reach it. Among equals, the nearest to the defaults is chosen."""
    iou_steps, score_steps = np.indices(SHAPE).reshape(2, -1) + [[0], [1]]
    order = np.argsort(np.abs(score_steps - default_steps[0]) + np.abs(iou_steps - default_steps[1]), kind="stable")
    counts = Counts(counts.hits[:, order], counts.boxes[:, order], counts.objects)  # so the defaults are column 0
    scores, ious, draws = score_steps[order] / STEPS, iou_steps[order] / STEPS, _resamples(counts)
    whole = counts.pooled(np.ones((1, len(counts.objects))))
    best, chosen, overall_rates = _choices(whole), _choices(counts.pooled(draws)), whole.rates()[:, 0]

    def left_out(columns: np.ndarray) -> np.ndarray:
        """Each resample's rates at its own column, on the pictures that it lacks."""
        hits, boxes = (((draws == 0) * table[:, columns].T).sum(1) for table in (counts.hits, counts.boxes))
        return rates(hits, boxes, (draws == 0) @ counts.objects)

    def trust(columns: np.ndarray) -> Trust:
        precision, recall, f1 = left_out(columns)
        gain = f1 - left_out(np.zeros_like(columns))[2]
        return Trust(*map(_spread, (scores[columns], ious[columns], gain, precision, recall)))

    def advice(goal: str) -> Advice | None:
        (column,) = best[goal]
        precision, recall, f1 = overall_rates[:, column].tolist()
        if not f1 or (goal != "f1" and precision < int(goal) / 100):
            return None
        how_sure = trust(chosen[goal]) if len(draws) else None
        return Advice(float(scores[column]), float(ious[column]), precision, recall, f1, how_sure)

    return {goal: advice(goal) for goal in GOALS}


def _resamples(counts: Counts) -> np.ndarray:
    """How often each group is drawn, for each resample that leaves some objects out to judge by."""
    groups = len(counts.objects)
    draws = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES).astype(float)
    return draws[(draws == 0) @ counts.objects > 0] if groups >= FEWEST_PICTURES else draws[:0]


def _choices(counts: Counts) -> dict[str, np.ndarray]:
    """Each row's first best column, for each goal. Short of a precision, that is the most precise."""
    precision, _, f1 = counts.rates()
    merit = (counts.hits + precision / 2).astype(np.float32)  # the most hits, and then the fewest false boxes
    most_precise, highest = precision.argmax(1), precision.max(1)
    return {"f1": f1.argmax(1)} | {
        str(goal): np.where(highest >= goal / 100, (merit * (precision >= goal / 100)).argmax(1), most_precise)
        for goal in PRECISIONS
    }


def _spread(values: np.ndarray) -> Spread:
    return Spread(*np.percentile(values, [5, 50, 95]).round(4).tolist())
