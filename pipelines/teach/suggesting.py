"""Boxes to offer to someone who is labelling: one for each object."""

from pipelines import boxes
from pipelines.boxes import Detections
from pipelines.detect import detectors, sliders
from pipelines.detect.settings import DetectSettings
from pipelines.images.pictures import Picture
from pipelines.teach.detector import TaughtDetector

SHARE_OF_BEST = 0.4
PART = 0.9  # a box with this much of it inside another of its class is a part of that object


def by_model(picture: Picture, taught: TaughtDetector | None) -> Detections:
    """Until a detector has been taught, DETR's."""
    return detectors.detect(picture, DetectSettings(weights=taught, per_class=False))


def by_name(picture: Picture, names: str) -> Detections:
    """OWL-ViT scores unusual things low though it finds them, so its boxes are judged against its best."""
    settings = DetectSettings("owlvit", score=sliders.LEAST_SCORE, iou=0.3, per_class=False, prompts=names)
    found = detectors.detect(picture, settings)
    found = found[found.scores >= SHARE_OF_BEST * found.scores[:1].sum()]
    in_a_better_one = (boxes.share_inside(found.boxes, found.boxes) > PART) & (found.classes[:, None] == found.classes)
    return found[~in_a_better_one.tril(-1).any(1)]
