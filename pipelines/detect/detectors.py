"""Every detector behind one interface. The network runs once per picture; thresholds come afterwards."""

import torch
from PIL import Image

from pipelines import limits
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.detect import owlvit, ssd, suppression, tiling
from pipelines.detect.search import Search
from pipelines.detect.settings import DETECTORS, DetectSettings
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls


def detect(picture: Picture, settings: DetectSettings) -> Detections:
    return kept(candidates(picture, settings), settings)


def detect_frame(frame: Image.Image, settings: DetectSettings) -> Detections:
    """The SSD on a camera frame, which is not remembered."""
    return kept(tiling.combine(ssd.detect([frame]), frame.size), settings)


def candidates(picture: Picture, settings: DetectSettings) -> Detections:
    """Everything that the detector proposes, best first, before any threshold."""
    return _candidates(settings.model, Search(picture, settings.tiles, _prompts(settings)), device.current())


def kept(found: Detections, settings: DetectSettings) -> Detections:
    return suppression.survivors(found, settings.score, settings.iou, settings.method, settings.per_class)


def class_names(settings: DetectSettings) -> tuple[str, ...]:
    """The `names` of the detector's candidates."""
    return _prompts(settings) or DETECTORS[settings.model].module.CLASSES


def load(model: str) -> None:
    for network in DETECTORS[model].module.MODELS:
        network()


def _prompts(settings: DetectSettings) -> tuple[str, ...]:
    return owlvit.parse_prompts(settings.prompts) if DETECTORS[settings.model].takes_prompts else ()


@remembered(limits.CANDIDATE_CACHE_BYTES, weigh=lambda found: 3000 + 32 * len(found), portable=True)
@gpu_calls.one_call(lambda _, search, __: search.gpu_seconds)
def _candidates(model: str, search: Search, _: torch.device) -> Detections:
    load(model)
    return tiling.combine(DETECTORS[model].module.find(search), search.picture.size)
