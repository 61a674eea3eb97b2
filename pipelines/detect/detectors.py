"""Three detectors behind one interface. The network runs once per picture; thresholds come afterwards."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image

from pipelines import limits
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.detect import detr, owlvit, ssd, suppression, tiling
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls
from pipelines.networks.models import Model
from pipelines.settings import Choice, Number, Settings, Switch, Text, setting

VIEW_SECONDS = 0.2  # of a GPU for one pass of any detector, with room to spare


@dataclass(frozen=True)
class Search:
    """All that a detector's candidates depend on, other than the detector."""

    picture: Picture
    tiles: bool = False
    prompts: tuple[str, ...] = ()
    short_side: int | None = None  # in place of the detector's own, if it can change that


@dataclass(frozen=True)
class Detector:
    title: str
    default_score: float  # each detector's scores have a scale of their own
    models: tuple[Model[Any], ...]
    find: Callable[[Search], list[Detections]]  # normalised candidates for each of `tiling.views`
    takes_prompts: bool = False
    preloaded: bool = True  # or else loaded on first use


@gpu_calls.on_gpu(seconds=lambda images, _: VIEW_SECONDS * len(images))
def _run_detr(images: Sequence[Image.Image], short_side: int | None) -> list[Detections]:
    return [detr.detect(image, short_side) for image in images]


@gpu_calls.on_gpu(seconds=lambda images: VIEW_SECONDS * len(images))
def _run_ssd(images: Sequence[Image.Image]) -> list[Detections]:
    return [ssd.detect(image) for image in images]


def _find_by_detr(search: Search) -> list[Detections]:
    return _run_detr(tiling.views(search.picture, search.tiles), search.short_side)


def _find_by_ssd(search: Search) -> list[Detections]:
    return _run_ssd(tiling.views(search.picture, search.tiles))


def _find_by_owlvit(search: Search) -> list[Detections]:
    queries = owlvit.embed(search.prompts)
    views = _patches(search.picture, search.tiles, device.current())
    return [owlvit.score(patches, queries, search.prompts) for patches in views]


@remembered(100 * limits.MB, weigh=lambda views: sum(patches.embeddings.nbytes for patches in views), portable=True)
def _patches(picture: Picture, tiles: bool, _: torch.device) -> list[owlvit.Patches]:
    return owlvit.encode(tiling.views(picture, tiles))


DETECTORS = {
    "detr": Detector("DETR", 0.8, (detr.backbone, detr.transformer), _find_by_detr),
    "ssd": Detector("SSD", 0.35, (detr.backbone, ssd.head), _find_by_ssd),
    "owlvit": Detector(
        "OWL-ViT", 0.1, (owlvit.tokenizer, owlvit.network), _find_by_owlvit, takes_prompts=True, preloaded=False
    ),
}
MODEL = Choice("Detector", "detr", {name: detector.title for name, detector in DETECTORS.items()})
SCORE = Number("Score threshold", DETECTORS[MODEL.default].default_score, 0.01, 1, 0.01)


@dataclass(frozen=True)
class DetectSettings(Settings):
    model: str = setting(MODEL)
    score: float = setting(SCORE, derived=True)  # unless given, the detector's own
    iou: float = setting(Number("NMS IoU threshold", 0.5, 0, 1, 0.01))
    method: str = setting(Choice("NMS method", "hard", suppression.METHODS))
    per_class: bool = setting(Switch("Suppress only within a class", True))
    prompts: str = setting(Text("What to find", "horse, person, dog, cat, cup"))
    tiles: bool = setting(Switch("Tiles, for small objects", False))

    def __post_init__(self) -> None:
        if self.score is None:
            object.__setattr__(self, "score", DETECTORS[MODEL.check(self.model)].default_score)
        super().__post_init__()


def detect(picture: Picture, settings: DetectSettings) -> Detections:
    return _kept(candidates(picture, settings), settings)


def detect_each(pictures: Sequence[Picture], settings: DetectSettings) -> Iterator[Detections]:
    """In as few GPU calls as will each end in time."""
    most = max((gpu_seconds(picture, settings.tiles) for picture in pictures), default=1)
    at_once = max(1, int(gpu_calls.LONGEST_SECONDS / most))
    for start in range(0, len(pictures), at_once):
        yield from _detect_some(pictures[start : start + at_once], settings)


@gpu_calls.one_call(lambda pictures, settings: sum(gpu_seconds(picture, settings.tiles) for picture in pictures))
def _detect_some(pictures: Sequence[Picture], settings: DetectSettings) -> Iterator[Detections]:
    for picture in pictures:
        yield detect(picture, settings)


def detect_frame(frame: Image.Image, settings: DetectSettings) -> Detections:
    """The SSD on a camera frame, which is not remembered."""
    return _kept(tiling.combine(_run_ssd([frame]), frame.size), settings)


def candidates(picture: Picture, settings: DetectSettings, short_side: int | None = None) -> Detections:
    """Everything that the detector proposes, best first, before any threshold."""
    detector = DETECTORS[settings.model]
    prompts = owlvit.parse_prompts(settings.prompts) if detector.takes_prompts else ()
    return _candidates(settings.model, Search(picture, settings.tiles, prompts, short_side), device.current())


def gpu_seconds(picture: Picture, tiles: bool) -> float:
    return VIEW_SECONDS * (len(tiling.windows(picture.size)) if tiles else 1)


def _kept(found: Detections, settings: DetectSettings) -> Detections:
    return suppression.survivors(found, settings.score, settings.iou, settings.method, settings.per_class)


@remembered(500, portable=True)
@gpu_calls.one_call(lambda _, search, __: gpu_seconds(search.picture, search.tiles))
def _candidates(name: str, search: Search, _: torch.device) -> Detections:
    detector = DETECTORS[name]
    for model in detector.models:
        model()
    return tiling.combine(detector.find(search), search.picture.size)
