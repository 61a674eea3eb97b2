"""Three detectors behind one interface. The network runs once per picture; thresholds come afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from PIL import Image

from pipelines import device, limits
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.detect import detr, owlvit, ssd, suppression, tiling
from pipelines.pictures import Picture
from pipelines.settings import Choice, Number, Settings, Switch, Text, setting

DETECTORS = {"detr": "DETR", "ssd": "SSD", "owlvit": "OWL-ViT"}
DEFAULT_SCORES = {"detr": 0.8, "ssd": 0.35, "owlvit": 0.1}  # each detector's scores have a scale of their own
COARSE_SIDE = 640
PROMPTS = Text("What to find", "horse, person, dog, cat, cup")


@dataclass(frozen=True)
class DetectSettings(Settings):
    model: str = setting(Choice("Detector", "detr", DETECTORS))
    score: float = setting(Number("Score threshold", DEFAULT_SCORES["detr"], 0.01, 1, 0.01))
    iou: float = setting(Number("NMS IoU threshold", 0.5, 0, 1, 0.01))
    method: str = setting(Choice("NMS method", "hard", suppression.METHODS))
    per_class: bool = setting(Switch("Suppress only within a class", True))
    prompts: str = setting(PROMPTS)
    tiles: bool = setting(Switch("Tiles, for small objects", False))


def detect(picture: Picture, settings: DetectSettings) -> Detections:
    return _kept(candidates(picture, settings), settings)


def detect_frame(frame: Image.Image, settings: DetectSettings) -> Detections:
    """The SSD on a camera frame, which is not remembered."""
    return _kept(_run("ssd", [frame])[0].placed(0, 0, *frame.size), settings)


def candidates(picture: Picture, settings: DetectSettings) -> Detections:
    """Everything that the detector proposes, best first, before any threshold."""
    prompts = owlvit.parse_prompts(settings.prompts) if settings.model == "owlvit" else ()
    return _candidates(picture, settings.model, prompts, settings.tiles, device.current())


def large_candidates(picture: Picture) -> Detections:
    """DETR's at a lower resolution, which loses small objects but is surer of those that fill a photo."""
    return _candidates(picture, "detr, coarse", (), False, device.current())


def _kept(found: Detections, settings: DetectSettings) -> Detections:
    return suppression.survivors(found, settings.score, settings.iou, settings.method, settings.per_class)


@remembered(500)
def _candidates(picture: Picture, model: str, prompts: tuple[str, ...], tiles: bool, where: torch.device) -> Detections:
    if model == "owlvit":
        owlvit.network()
        queries = owlvit.embed(prompts)
        found = [owlvit.score(patches, queries, prompts) for patches in _patches(picture, tiles, where)]
    else:
        found = _run(model, tiling.views(picture, tiles))
    return tiling.combine(found, picture.size)


@remembered(100 * limits.MB, weigh=lambda views: sum(patches.embeddings.nbytes for patches in views))
def _patches(picture: Picture, tiles: bool, _: torch.device) -> list[owlvit.Patches]:
    return owlvit.encode(tiling.views(picture, tiles))


@device.on_gpu(seconds=10)
def _run(model: str, images: Sequence[Image.Image]) -> list[Detections]:
    if model == "ssd":
        return [ssd.detect(image) for image in images]
    return [detr.detect(image, None if model == "detr" else COARSE_SIDE) for image in images]
