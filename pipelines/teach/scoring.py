"""A detector's figures on its held-out pictures, counted as /evaluate counts them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pipelines.boxes import Detections
from pipelines.detect import sliders
from pipelines.detect.settings import DetectSettings
from pipelines.detect.suppression import survivors
from pipelines.evaluation import evaluating
from pipelines.evaluation.figures import Figures
from pipelines.evaluation.finding import Findings, Found
from pipelines.evaluation.sets import PictureSet
from pipelines.labels.record import Dataset, LabelledImage
from pipelines.labels.tasks import Summary
from pipelines.teach.splitting import Split

USUAL_SCORE = 0.35  # the threshold, when nothing is held out to choose it by
FEW_PICTURES = 20


@dataclass(frozen=True)
class Scores:
    ap50: float | None = None
    by_class: tuple[tuple[str, float], ...] = ()
    score: float = USUAL_SCORE  # the threshold with the best F1
    confused: float = 0  # boxes of the wrong class at that threshold, for each object
    found: tuple[Detections, ...] = ()  # in each picture, at that threshold


def score(held_out: Sequence[LabelledImage], candidates: Sequence[Detections]) -> Scores:
    if not held_out:
        return Scores()
    settings, names = DetectSettings(), candidates[0].names
    kept = [survivors(each, sliders.LEAST_SCORE, settings.iou) for each in candidates]
    classes = dict(enumerate(sorted({*names, *(each.name for image in held_out for each in image.annotations)})))
    pictures = PictureSet(held_out, len(held_out), classes, Summary.of(Dataset(held_out, classes)))
    found = tuple(Found(index, held_out[index].size, each) for index, each in enumerate(kept))
    evaluation = evaluating.evaluate(Findings(pictures, names, found, total=len(found)), settings, {})
    if evaluation.f1 is None:
        return Scores(found=tuple(each[each.scores >= USUAL_SCORE] for each in kept))

    f1 = evaluation.f1[sliders.step_of(settings.iou)]
    best = np.flatnonzero(f1 == f1.max())
    threshold = (int(best[len(best) // 2]) + 1) / sliders.STEPS if f1.any() else USUAL_SCORE
    summary = Figures(evaluation, replace(settings, score=threshold)).summary()
    scored = {name: row for name, row in summary["classes"].items() if row["objects"]}
    return Scores(
        summary["ap50"],
        tuple((name, row["ap50"]) for name, row in scored.items()),
        threshold,
        summary["errors"]["wrong class"] / sum(row["objects"] for row in scored.values()),
        tuple(each[each.scores.double() >= threshold] for each in kept),
    )


def summary(split: Split, scores: Scores, notes: Sequence[str]) -> dict[str, Any]:
    """For the API and the command, with the `notes` on reading the set."""
    return {
        "ap50": scores.ap50,
        "score": scores.score,
        "classes": dict.fromkeys(split.classes) | dict(scores.by_class),
        "trained_on": len(split.training),
        "held_out": [image.file for image in split.held_out],
        "notes": list(filter(None, (caveat(split.held_out, scores), *notes, *split.notes))),
    }


def caveat(held_out: Sequence[LabelledImage], scores: Scores) -> str | None:
    """How little the figure means, if it means little."""
    if scores.ap50 is None:
        return "No picture with objects could be held out, so there is no score. Label a few more."
    if len(held_out) < FEW_PICTURES:
        rest = f"{len(held_out)} held-out pictures" if len(held_out) > 1 else "one held-out picture"
        return f"The score rests on {rest}, so it is only a rough guide: others could give a very different one."
    return None
