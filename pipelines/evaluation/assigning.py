"""COCO's greedy matching and its AP, for a whole set at once."""

from dataclasses import dataclass

import numpy as np

from pipelines.evaluation.pairing import Tables

LEVELS = np.linspace(0.5, 0.95, 10)  # of IoU
RECALLS = np.linspace(0, 1, 101)
MOST_FOR_AP = 100  # boxes of one class in one picture


@dataclass(frozen=True)
class Assignment:
    object: np.ndarray  # that each candidate hits at IoU 0.5, or -1
    ap: np.ndarray  # (levels, classes), NaN for a class without objects


class Assigner:
    def __init__(self, tables: Tables, classes: int) -> None:
        self._candidates, self._pairs, self._classes = tables.candidates, tables.pairs, classes
        self._objects = len(tables.objects.label)
        self._wanted = np.bincount(tables.objects.label[~tables.objects.ignored], minlength=classes)
        # For each class, the hit with which its recall reaches each of `RECALLS`.
        reaching = [np.searchsorted(np.arange(1, count + 1) / count, RECALLS) for count in self._wanted]
        self._reaching = np.reshape(reaching, (classes, len(RECALLS))).astype(int)
        # Sorting is nearly free from this order, which only Soft-NMS disturbs.
        self._presorted = np.lexsort((-self._candidates.score, self._candidates.label))
        self._group = self._candidates.picture * classes + self._candidates.label
        self._is_crowded = np.bincount(self._group)[self._group] > MOST_FOR_AP

    def assign(self, scores: np.ndarray) -> Assignment:
        """`scores` are what NMS left of each candidate's."""
        label, pairs = self._candidates.label, self._pairs
        order = self._presorted[scores[self._presorted] > 0]
        order = order[np.argsort(2 * label[order] - scores[order], kind="stable")]  # by class, best first
        rank = np.empty(len(scores), int)
        rank[order] = np.arange(len(order))
        (live,) = scores[pairs.candidate].nonzero()
        live = live[np.argsort(rank[pairs.candidate[live]], kind="stable")]
        ranks, objects, ious = rank[pairs.candidate[live]], pairs.object[live], pairs.iou[live]

        excuse = self._candidates.excuse[order]
        (excusable,) = (excuse >= LEVELS[0]).nonzero()
        counts = self._counts_for_ap(order)
        places, starts = np.r_[0, counts.cumsum()], np.searchsorted(label[order], np.arange(self._classes))
        hit_objects, ap = np.full(len(scores), -1), []
        for level in LEVELS:
            (close,) = (ious >= level).nonzero()
            chosen = close[_greedy(ranks[close], objects[close], len(order), self._objects)]
            hits = ranks[chosen]
            if level == LEVELS[0]:
                hit_objects[order[hits]] = objects[chosen]
            ignored = excusable[(excuse[excusable] >= level) & counts[excusable]]
            ignored = ignored[~np.isin(ignored, hits, kind="table")]
            hits = hits[counts[hits]]
            classes = label[order[hits]]
            # How many boxes of its class count, up to and with each hit.
            so_far = places[hits + 1] - np.searchsorted(ignored, hits)
            so_far -= (places[starts] - np.searchsorted(ignored, starts))[classes]
            ap.append(self._average_precision(classes, so_far))
        return Assignment(hit_objects, np.array(ap))

    def _counts_for_ap(self, order: np.ndarray) -> np.ndarray:
        """By rank: whether a box is among the best `MOST_FOR_AP` of its class in its picture."""
        (crowded,) = self._is_crowded[order].nonzero()
        crowded = crowded[np.argsort(self._group[order[crowded]], kind="stable")]
        groups, counts = self._group[order[crowded]], np.ones(len(order), bool)
        counts[crowded[MOST_FOR_AP:]] = groups[MOST_FOR_AP:] != groups[:-MOST_FOR_AP]
        return counts

    def _average_precision(self, classes: np.ndarray, so_far: np.ndarray) -> np.ndarray:
        """From each hit's class, in rank order. Precision peaks at hits, so no other box matters."""
        hits = np.bincount(classes, minlength=self._classes)
        starts = hits.cumsum() - hits
        precision = (np.arange(1, len(classes) + 1) - starts[classes]) / so_far
        # The best precision from each hit on. The offset keeps a later class's out of it.
        envelope = np.maximum.accumulate((precision - 2 * classes)[::-1])[::-1] + 2 * classes
        at_recalls = np.where(self._reaching < hits[:, None], starts[:, None] + self._reaching, len(envelope))
        return np.where(self._wanted > 0, np.r_[envelope, 0][at_recalls].mean(1), np.nan)


def _greedy(ranks: np.ndarray, objects: np.ndarray, rank_count: int, object_count: int) -> np.ndarray:
    """The pairs that are taken if each in turn is, unless its box or its object already has been. `ranks` are sorted.

    A pair that comes first for both its box and its object is sure to be taken, so each round takes all of those.
    """
    waiting, taken = np.arange(len(ranks)), np.zeros(len(ranks), bool)
    box_is_taken, object_is_taken = np.zeros(rank_count, bool), np.zeros(object_count, bool)
    while len(waiting):
        own_ranks, own_objects, first = ranks[waiting], objects[waiting], np.full(object_count, len(ranks))
        np.minimum.at(first, own_objects, waiting)
        sure = (first[own_objects] == waiting) & (np.diff(own_ranks, prepend=-1) != 0)
        taken[waiting[sure]] = box_is_taken[own_ranks[sure]] = object_is_taken[own_objects[sure]] = True
        waiting = waiting[~(box_is_taken[own_ranks] | object_is_taken[own_objects])]
    return np.flatnonzero(taken)
