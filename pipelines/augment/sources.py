"""The sample that a gallery starts from: the picture at its working size, with labels if they are wanted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from PIL import Image

from pipelines.augment.gallery import Sample
from pipelines.boxes import Detections
from pipelines.detect.detectors import DetectSettings, detect
from pipelines.errors import LabError
from pipelines.labels import uploads
from pipelines.pictures import Picture
from pipelines.segment import objects
from pipelines.settings import Choice

LABELS = Choice("Labels", "none", {"none": "None", "boxes": "Boxes", "masks": "Masks", "upload": "Uploaded"})


def original(picture: Picture, side: int | None, labels: str = "none", files: Sequence[str] = ()) -> Sample:
    image = picture.rgb(side)

    def scaled(detections: Detections, size: tuple[int, int]) -> Detections:
        return replace(detections, boxes=detections.boxes * torch.tensor(image.size * 2) / torch.tensor(size * 2))

    if LABELS.check(labels) == "none":
        return Sample(image)
    if labels == "boxes":
        return Sample(image, scaled(detect(picture, DetectSettings()), picture.size))
    if labels == "masks":
        masks = objects.segment(picture)
        return Sample(image, scaled(masks.proposals, picture.size), masks.instances(image.size))
    if not files:
        raise LabError("Upload a COCO, VOC or YOLO label file for this picture first.")
    labelled = uploads.for_picture(files, picture)[0]
    found = Detections.of([thing.box for thing in labelled.things], [thing.name for thing in labelled.things])
    instances = None
    if any(thing.outline for thing in labelled.things):
        instances = np.array(Image.fromarray(labelled.instance_map()).resize(image.size, Image.Resampling.NEAREST))
    return Sample(image, scaled(found, (labelled.width, labelled.height)), instances)
