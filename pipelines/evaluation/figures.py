"""An evaluation's figures at one pair of thresholds, as the API gives them and as tables."""

import dataclasses
import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from pipelines.detect import sliders
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.evaluation import advice
from pipelines.evaluation.advice import RATES
from pipelines.evaluation.evaluating import Evaluation
from pipelines.evaluation.pairing import KINDS, SIZES, size_of
from pipelines.evaluation.sets import NO_LABELS
from pipelines.labels.formats.table import spreadsheet


class Figures:
    """assets/js/tabs/detect/tally.js counts the same outcomes for the page."""

    def __init__(self, evaluation: Evaluation, settings: DetectSettings) -> None:
        if evaluation.f1 is None:
            raise LabError(evaluation.notes[0] if evaluation.lacking else NO_LABELS)
        self._evaluation, self._settings = evaluation, sliders.snapped(settings)
        self._candidates, self._objects = evaluation.tables.candidates, evaluation.tables.objects
        score_step, self._step = sliders.step_of(settings.score), sliders.step_of(settings.iou)
        outcomes = evaluation.sweep.outcomes
        rows = outcomes.at(score_step, self._step)
        pictures = self._candidates.picture[outcomes.candidate[rows]]
        rows = rows[evaluation.is_labelled[pictures]]
        hit = outcomes.object[rows]
        self._false, self._found = outcomes.candidate[rows][hit < 0], hit[hit >= 0]
        self._missed = np.setdiff1d(np.flatnonzero(~self._objects.ignored), self._found)
        self._suppressed = self._missed[evaluation.sweep.without_nms[self._missed] >= score_step]

    def summary(self) -> dict[str, Any]:
        evaluation = self._evaluation
        best = evaluation.advice["f1"] or advice.Advice(evaluation.default_score, DetectSettings.iou, 0, 0, 0, None)
        kinds = np.bincount(self._candidates.kind[self._false], minlength=len(KINDS)).tolist()
        return {
            "ap": float(np.nanmean(evaluation.sweep.ap[self._step])),
            "ap50": float(np.nanmean(evaluation.sweep.ap50[self._step])),
            **_rates(len(self._found), len(self._false), len(self._missed)),
            "score": self._settings.score,
            "iou": self._settings.iou,
            "best": dataclasses.asdict(best),
            "pictures": int(evaluation.is_labelled.sum()),
            "errors": {"missed": len(self._missed), **dict(zip(KINDS, kinds, strict=True))},
            "removed_by_nms": len(self._suppressed),
            "classes": self._classes(),
            "matching": evaluation.matching,
            "notes": list(evaluation.notes),
        }

    def files(self) -> Iterator[tuple[str, str]]:
        evaluation, summary = self._evaluation, self.summary()
        yield "summary.json", json.dumps(summary, indent=2, ensure_ascii=False)
        yield "thresholds.json", self.thresholds()
        columns = ["objects", "hits", "false", "missed", *RATES, "ap", "ap50"]
        classes = ([name, *map(row.get, columns)] for name, row in summary["classes"].items())
        yield "classes.csv", spreadsheet(["class", *columns], classes)
        yield "errors.csv", spreadsheet(["kind", *SIZES], self._by_size())
        confusion = zip([*evaluation.classes, "(no object)"], self._confusion().tolist(), strict=True)
        headings = ["true class", *evaluation.classes, "(missed)"]
        yield "confusion.csv", spreadsheet(headings, ([name, *row] for name, row in confusion))
        yield "pictures.csv", spreadsheet(["picture", "hits", "false", "missed", "removed by NMS"], self._pictures())
        assert evaluation.f1 is not None
        scores = np.arange(1, sliders.STEPS + 1) / sliders.STEPS
        grid = ([step / sliders.STEPS, *row] for step, row in enumerate(evaluation.f1.tolist()))
        yield "f1.csv", spreadsheet(["iou \\ score", *scores.tolist()], grid)

    def thresholds(self) -> str:
        """Those on screen, under `/detect`'s names, and the best for each goal."""
        evaluation, chosen = self._evaluation, self._settings.as_record()
        if evaluation.findings.is_predicted:
            chosen = {name: chosen[name] for name in ("score", "iou", "method", "per_class")}
        best = {advice.GOALS[goal]: each and dataclasses.asdict(each) for goal, each in evaluation.advice.items()}
        rates = _rates(len(self._found), len(self._false), len(self._missed))
        return json.dumps({"version": 1, "settings": chosen, **rates, "best": best}, indent=2, ensure_ascii=False)

    def _classes(self) -> dict[str, dict[str, float | None]]:
        evaluation, rows = self._evaluation, {}
        counts = self._counted("label", len(evaluation.classes))
        for index, (hits, false, missed, _) in enumerate(counts):
            if hits + false + missed:
                ap, ap50 = (float(each[self._step, index]) for each in (evaluation.sweep.ap, evaluation.sweep.ap50))
                rows[evaluation.classes[index]] = {
                    **{"objects": hits + missed, "hits": hits, "false": false, "missed": missed},
                    **_rates(hits, false, missed),
                    **({"ap": ap, "ap50": ap50} if hits + missed else {"ap": None, "ap50": None}),
                }
        return rows

    def worst_first(self) -> list[int]:
        """The labelled ones among the findings, by their false boxes and missed objects."""
        return sorted(
            np.flatnonzero(self._evaluation.is_labelled).tolist(), key=lambda each: -sum(self._by_picture[each][1:3])
        )

    @cached_property
    def _by_picture(self) -> list[list[int]]:
        return self._counted("picture", len(self._evaluation.is_labelled))

    def _pictures(self) -> Iterator[list[Any]]:
        findings = self._evaluation.findings
        for each in self.worst_first():
            yield [findings.pictures.path_of(findings.found[each].index), *self._by_picture[each]]

    def _counted(self, column: str, length: int) -> list[list[int]]:
        """Hits, false boxes, missed objects and those that NMS removed, for each value of that column."""
        of_objects, of_candidates = getattr(self._objects, column), getattr(self._candidates, column)
        parts = (
            of_objects[self._found],
            of_candidates[self._false],
            of_objects[self._missed],
            of_objects[self._suppressed],
        )
        return np.column_stack([np.bincount(part, minlength=length) for part in parts]).tolist()

    def _by_size(self) -> Iterator[list[Any]]:
        objects, kinds = self._objects.box, self._candidates.kind[self._false]
        groups = {
            "hit": objects[self._found],
            "missed": objects[self._missed],
            "missed, removed by NMS": objects[self._suppressed],
            **{kind: self._candidates.box[self._false[kinds == index]] for index, kind in enumerate(KINDS)},
        }
        for name, corners in groups.items():
            yield [name, *np.bincount(size_of(corners), minlength=len(SIZES)).tolist()]

    def _confusion(self) -> np.ndarray:
        """Each object and each box counts once: a missed object takes the class of the best wrong box on it."""
        candidates, labels, none = self._candidates, self._objects.label, len(self._evaluation.classes)
        wrong = self._false[candidates.kind[self._false] == KINDS.index("wrong class")]
        wrong = wrong[np.isin(candidates.target[wrong], self._missed)]
        confused, best = np.unique(candidates.target[wrong], return_index=True)  # a picture's best come first
        matrix = np.zeros((none + 1, none + 1), int)
        np.add.at(matrix, (labels[self._found], labels[self._found]), 1)
        np.add.at(matrix, (labels[confused], candidates.label[wrong[best]]), 1)
        np.add.at(matrix[:, none], labels[np.setdiff1d(self._missed, confused)], 1)
        np.add.at(matrix[none], candidates.label[np.setdiff1d(self._false, wrong[best])], 1)
        return matrix


def _rates(hits: int, false: int, missed: int) -> dict[str, float]:
    return dict(zip(RATES, advice.rates(hits, hits + false, hits + missed).tolist(), strict=True))
