"""A set's findings, scored."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipelines import classes
from pipelines.detect import sliders
from pipelines.detect.settings import PREDICTIONS_SCORE, DetectSettings
from pipelines.errors import LabError
from pipelines.evaluation import advice, class_matching, pairing, sweeping
from pipelines.evaluation.advice import Advice
from pipelines.evaluation.finding import Findings
from pipelines.evaluation.pairing import Tables
from pipelines.evaluation.sweeping import Sweep
from pipelines.networks import gpu_calls
from pipelines.settings import listed


@dataclass(frozen=True)
class Evaluation:
    findings: Findings
    classes: tuple[str, ...]  # that are scored, under the set's names; without labels, the detector's
    matching: dict[str, str]  # the detector's name for each of the set's, or ""
    lacking: tuple[str, ...]  # the set's classes that have objects and are not scored
    is_labelled: np.ndarray  # for each of the findings
    tables: Tables
    sweep: Sweep
    default_score: float
    f1: np.ndarray | None  # of `advice.SHAPE`, if there is anything to score
    advice: dict[str, Advice | None]
    notes: tuple[str, ...]

    @property
    def memory(self) -> int:
        return 80 * len(self.tables.candidates.score) + 60 * len(self.sweep.outcomes.score)


def settings_for(given: Mapping[str, Any], is_predicted: bool) -> DetectSettings:
    """Predictions have a default score of their own, as each detector has."""
    unset = is_predicted and given.get("score") is None
    return DetectSettings(**{**given, "score": PREDICTIONS_SCORE} if unset else given)


@gpu_calls.on_cpu
def evaluate(findings: Findings, settings: DetectSettings, chosen: Mapping[str, str]) -> Evaluation:
    """Of `settings`, only the NMS method matters here. `chosen` are the visitor's own matches of classes."""
    if not findings.found:
        raise LabError(" ".join(["None of the pictures could be read.", *findings.notes()[:1]]))
    pictures, known = findings.pictures, classes.real(findings.names)
    matching = class_matching.match(dict.fromkeys(name for _, name in sorted(pictures.classes.items())), known, chosen)
    if findings.is_predicted:  # a file need not list a class that its model never found
        matching = {name: found or ("" if chosen.get(name) == "" else name) for name, found in matching.items()}
    scored = list(dict.fromkeys(filter(None, matching.values()))) if pictures.labelled else known
    found_labels = {name: index for index, name in enumerate(scored)}
    true_labels = {name: found_labels[found] for name, found in matching.items() if found}
    titles = tuple(" + ".join(name for name, found in matching.items() if found == each) or each for each in scored)

    tables = pairing.tabulate(findings, settings, true_labels, found_labels)
    sweep = sweeping.sweep(tables, len(scored))
    is_labelled = np.array([each.index < pictures.labelled for each in findings.found])
    score = PREDICTIONS_SCORE if findings.is_predicted else settings.default_score
    f1, advised = None, {}
    if (~tables.objects.ignored).any():
        counts = advice.count(tables, sweep.outcomes, is_labelled)
        f1 = advice.overall(counts)[2].reshape(advice.SHAPE)
        advised = advice.advise(counts, (sliders.step_of(score), sliders.step_of(DetectSettings.iou)))
    lacking = tuple(name for name in pictures.summary.classes if not matching[name])
    notes = (*_class_notes(findings, matching, lacking, score), *findings.notes())
    return Evaluation(findings, titles, matching, lacking, is_labelled, tables, sweep, score, f1, advised, notes)


def _class_notes(findings: Findings, matching: Mapping[str, str], lacking: tuple[str, ...], score: float) -> list[str]:
    if not findings.pictures.labelled:
        return []
    seen: Counter[str] = Counter()
    sure: Counter[str] = Counter()
    for each in findings.found:
        seen.update(set(each.candidates.labels))
        sure.update(each.candidates[each.candidates.scores >= score].labels)
    unfound = [name for name in findings.pictures.summary.classes if matching[name] and matching[name] not in seen]
    unlabelled = [name for name, _ in sure.most_common() if name not in matching.values()]
    sentences = {
        "Not scored, for matching no class of the detector": lacking,
        "Scored as zero, since no prediction is of that class": unfound if findings.is_predicted else (),
        "Found but left out, since the set does not label them": unlabelled,
    }
    return [f"{sentence}: {listed(names)}." for sentence, names in sentences.items() if names]
