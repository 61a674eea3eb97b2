"""Which of the objects in a picture it is a picture of."""

import numpy as np

from pipelines.cutout.steps import Boxed
from pipelines.images import pictures
from pipelines.segment import objects
from pipelines.segment.merging import Masks

SETTING = {"dining table", "bed", "couch", "chair", "bench", "potted plant", "tv"}  # which subjects sit on, or before
SETTING_WEIGHT, SPREAD = 0.1, 0.3  # a pixel's weight falls off from the middle, with this share of the sides
COMPANION = 0.25  # of the subject's weight, from which another of its class belongs with it
LEAST_WEIGHT = 0.004  # of the whole picture's
MARGIN = 0.04


def main_subject(masks: Masks) -> tuple[Boxed, ...]:
    """Large, central and sure. If nothing found is, it is whatever stands out in the whole picture."""
    instances, rows = masks.instances(pictures.fit(masks.size, 128)), masks.proposals.rows()
    central = np.outer(*(np.exp(-((np.linspace(-0.5, 0.5, side) / SPREAD) ** 2) / 2) for side in instances.shape))
    areas = np.bincount(instances.ravel(), (central / central.sum()).ravel(), len(rows) + 1)[1:]
    weights = areas * [score * (SETTING_WEIGHT if label in SETTING else 1) for _, label, score in rows]
    if weights.max(initial=0) < LEAST_WEIGHT:
        inner = np.multiply(masks.size * 2, (MARGIN, MARGIN, 1 - MARGIN, 1 - MARGIN))
        return (Boxed(True, objects.rounded(inner.tolist())),)
    return tuple(
        Boxed(True, objects.rounded(box), label)
        for (box, label, _), weight in zip(rows, weights, strict=True)
        if label == rows[weights.argmax()][1] and weight >= COMPANION * weights.max()
    )
