"""Boxes to offer to someone who is labelling: one for each object."""

from pipelines.boxes import Detections
from pipelines.detect import detectors, sliders
from pipelines.detect.settings import DetectSettings
from pipelines.images.pictures import Picture
from pipelines.teach.detector import TaughtDetector

SHARE_OF_BEST = 0.4


def by_model(picture: Picture, taught: TaughtDetector | None) -> Detections:
    """Until a detector has been taught, DETR's."""
    return detectors.detect(picture, DetectSettings(weights=taught, per_class=False))


def by_name(picture: Picture, names: str) -> Detections:
    """OWL-ViT scores unusual things low though it finds them, so its boxes are judged against its best."""
    settings = DetectSettings("owlvit", score=sliders.LEAST_SCORE, iou=0.3, per_class=False, prompts=names)
    found = detectors.detect(picture, settings)
    return found[found.scores >= SHARE_OF_BEST * found.scores[:1].sum()]
