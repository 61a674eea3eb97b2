"""VOC's average precision."""

from collections.abc import Sequence

import numpy as np
import torch

from pipelines import boxes
from pipelines.boxes import Detections
from pipelines.labels.record import LabelledImage


def average_precision(found: Sequence[Detections], truth: Sequence[LabelledImage], name: str) -> float:
    """One class's area under the precision envelope at IoU 0.5 (VOC 2010 on). Difficult objects count neither way."""
    outcomes, wanted = [], 0
    for detections, labels in zip(found, truth, strict=True):
        objects = [each for each in labels.objects if each.name == name]
        wanted += sum(not each.difficult for each in objects)
        mine = detections[torch.tensor([label == name for label in detections.labels], dtype=torch.bool)]
        mine, taken = mine.best(len(mine)), set()
        overlaps = boxes.iou(mine.boxes, torch.tensor([each.box for each in objects]).reshape(-1, 4))
        for score, row in zip(mine.scores.tolist(), overlaps, strict=True):
            best = int(row.argmax()) if objects and row.max() > 0.5 else None
            if best is None or not objects[best].difficult:
                outcomes.append((score, best is not None and best not in taken))
                taken.add(best)
    hits = np.array([hit for _, hit in sorted(outcomes, key=lambda outcome: -outcome[0])], dtype=bool)
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][hits].sum() / wanted) if wanted else float("nan")
