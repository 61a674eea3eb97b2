"""Between a detector's `Detections` and a data set's labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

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


def as_annotations(detections: Detections, instances: np.ndarray | None = None) -> list[Annotation]:
    """`model_labelled` gives them ids. `instances` is an (H, W) map in which detection i is i + 1."""
    return [
        Annotation(label, (x1, y1, x2, y2), None, score, None if instances is None else masks.of_pixels(instances == n))
        for n, ((x1, y1, x2, y2), label, score) in enumerate(detections.rows(), 1)
    ]


def model_labelled(
    images: Sequence[LabelledImage], names: Sequence[str], settings: Mapping[str, Any] | None = None
) -> Dataset:
    """Under COCO's ids. `names` are all that the model can find, whether it did or not."""
    ids = classes.numbers([*classes.real(names), *{each.name for image in images for each in image.annotations}])
    numbered = [
        replace(image, annotations=[replace(each, class_id=ids[each.name]) for each in image.annotations])
        for image in images
    ]
    return Dataset(numbered, {id: name for name, id in ids.items()}, info={**MODEL_LABELLED, **(settings or {})})
