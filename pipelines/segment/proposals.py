"""Where the object DeconvNet looks: the detectors' boxes, or those of a typed prompt."""

import math

import torch

from pipelines import boxes, limits
from pipelines.boxes import Detections
from pipelines.classes import VOC
from pipelines.detect.detectors import candidates
from pipelines.detect.settings import DetectSettings
from pipelines.detect.suppression import survivors
from pipelines.images.pictures import Picture
from pipelines.labels.drawn import read_boxes
from pipelines.segment.settings import SegmentSettings
from pipelines.teach.detector import TaughtDetector

SECOND_OPINION = 0.4  # the SSD's share of a score
SSD_SCALE = 1.5  # its scores estimate IoU, so a sure one is near 2/3
LEAST_AGREED, LEAST_ALONE, SURE = 0.65, 0.85, 0.97
SMALLEST_FOR_SSD = 0.06  # of the picture's side
SAME_BOX = 0.9  # an IoU
WITHIN = 0.7  # of a box that lies in another


def propose(picture: Picture, settings: SegmentSettings) -> Detections:
    if settings.prompts.strip():
        proposed = _prompted(picture, settings.prompts, settings.score)
    elif settings.detector:
        proposed = _of_taught(picture, settings.weights) if settings.weights else _detected(picture)
    else:
        return Detections.of([], [])
    is_removed = (boxes.iou(proposed.boxes, read_boxes(settings.removed, picture.size).boxes) > SAME_BOX).any(1)
    return proposed[(boxes.sizes(proposed.boxes) >= 2).all(1) & ~is_removed].best(limits.PROPOSALS)


def _detected(picture: Picture) -> Detections:
    """DETR's boxes. Where the SSD knows the class it gives a second opinion, which weeds out confident mistakes."""
    found = survivors(candidates(picture, DetectSettings()), score=0.4, iou=0.5)
    second = candidates(picture, DetectSettings(model="ssd"))
    as_voc = torch.tensor([VOC.index(label) if label in VOC else -1 for label in found.labels], dtype=torch.long)
    agrees = (boxes.iou(found.boxes, second.boxes) > 0.5) & (as_voc[:, None] == second.classes)
    support = (SSD_SCALE * second.scores * agrees).amax(1).clamp(max=1)
    asked = (as_voc >= 0) & (boxes.sizes(found.boxes).prod(1) > SMALLEST_FOR_SSD**2 * math.prod(picture.size))
    agreed = found.scores.lerp(support, SECOND_OPINION) >= LEAST_AGREED
    return found[torch.where(asked, agreed | (found.scores >= SURE), found.scores >= LEAST_ALONE)]


def _of_taught(picture: Picture, taught: TaughtDetector) -> Detections:
    """An object gets one mask, so its likeliest class alone is kept."""
    found = survivors(candidates(picture, DetectSettings(weights=taught)), taught.about.score, iou=0.5)
    return survivors(found, 0, iou=0.8, per_class=False)


def _prompted(picture: Picture, prompts: str, score: float) -> Detections:
    """OWL-ViT also boxes an object's parts, and groups of it. Of two boxes within each other, the better stays."""
    settings = DetectSettings(model="owlvit", prompts=prompts)
    found = survivors(candidates(picture, settings), score, iou=0.4, per_class=False)
    inside = boxes.share_inside(found.boxes, found.boxes) > WITHIN
    are_nested = (inside | inside.T) & (found.classes[:, None] == found.classes)
    kept: list[int] = []
    for index in found.scores.argsort(descending=True, stable=True).tolist():
        if not are_nested[index, kept].any():
            kept.append(index)
    return found[torch.tensor(kept, dtype=torch.long)]
