"""Between a detector's `Detections` and a data set's labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipelines import classes
from pipelines.boxes import Detections
from pipelines.labels import masks
from pipelines.labels.record import Annotation, Dataset, LabelledImage

MODEL_LABELLED = {"description": "Model-labelled by Vision Lab"}


def of_image(image: LabelledImage) -> Detections:
    objects = image.objects
    scores = [1.0 if each.score is None else each.score for each in objects]
    return Detections.of([each.box for each in objects], [each.name for each in objects], scores)


def as_records(detections: Detections) -> list[dict[str, Any]]:
    return [
        {"box": [round(value, 2) for value in box], "label": label, "score": score}
        for box, label, score in detections.rows()
    ]


def detector_classes(detections: Detections) -> dict[int, str]:
    """All that the detector can find, whether it did or not, under COCO's ids."""
    names = [name for name in detections.names if detections.names != classes.COCO or name not in ("background", "N/A")]
    return {id: name for name, id in classes.numbers(names).items()}


def as_annotations(detections: Detections, instances: np.ndarray | None = None) -> list[Annotation]:
    """`instances` is an (H, W) map in which detection i is i + 1."""
    ids = {name: id for id, name in detector_classes(detections).items()}
    return [
        Annotation(
            label, (x1, y1, x2, y2), ids[label], score, None if instances is None else masks.of_pixels(instances == n)
        )
        for n, ((x1, y1, x2, y2), label, score) in enumerate(detections.rows(), 1)
    ]


def model_labelled(
    images: list[LabelledImage], detections: Detections, settings: Mapping[str, Any] | None = None
) -> Dataset:
    """`detections` are any of the detector's, for its classes."""
    return Dataset(images, detector_classes(detections), info={**MODEL_LABELLED, **(settings or {})})
