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
    groups, (iou_steps, score_steps) = len(counts.objects), np.indices(SHAPE).reshape(2, -1) + [[0], [1]]
    distance = np.abs(score_steps - default_steps[0]) + np.abs(iou_steps - default_steps[1])
    draws = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES).astype(float)
    draws = draws[(draws == 0) @ counts.objects > 0] if groups >= FEWEST_PICTURES else draws[:0]
    whole, drawn, left_out = overall(counts), counts.pooled(draws).rates(), counts.pooled(1.0 * (draws == 0)).rates()

    def advice(goal: str) -> Advice | None:
        best = (_merit(whole, goal) - 1e-12 * distance).argmax()
        if _merit(whole[:, best], goal) <= 0:
            return None
        chosen = (_merit(drawn, goal) - 1e-12 * distance).argmax(-1)
        precision, recall, f1 = left_out[:, np.arange(len(draws)), chosen]
        gain = f1 - left_out[2, :, distance.argmin()]
        figures = score_steps[chosen] / STEPS, iou_steps[chosen] / STEPS, gain, precision, recall
        trust = Trust(*map(_spread, figures)) if len(draws) else None
        return Advice(
            int(score_steps[best]) / STEPS,
            int(iou_steps[best]) / STEPS,
            **dict(zip(RATES, whole[:, best].tolist(), strict=True)),
            trust=trust,
        )

    return {goal: advice(goal) for goal in GOALS}


def _merit(rates: np.ndarray, goal: str) -> np.ndarray:
    """Above 0 only if the goal is met. Short of a precision, the nearest miss is the best."""
    precision, recall, f1 = rates
    if goal == "f1":
        return f1
    return np.where(precision >= int(goal) / 100, recall + 1e-7 * precision, precision - 1)


def _spread(values: np.ndarray) -> Spread:
    return Spread(*np.percentile(values, [5, 50, 95]).round(4).tolist())
