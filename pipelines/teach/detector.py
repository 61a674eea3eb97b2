"""A taught detector, and its file. It has the interface of the built-in detectors' modules."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import safetensors.torch
import torch
from PIL import Image
from safetensors import SafetensorError
from torch import Tensor, nn

from pipelines import limits
from pipelines.anchors.grid import Level
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.detect import detr, ssd
from pipelines.detect.search import VIEW_SECONDS, Search
from pipelines.detect.settings import SCORE
from pipelines.errors import LabError
from pipelines.networks import device, gpu_calls, models, resnet, saved
from pipelines.networks.convolution import fold_batch_norms
from pipelines.teach import network
from pipelines.teach.network import Learned, Network
from pipelines.teach.second_look import SecondLook
from pipelines.uploads.archives import Member

VERSION = "1"


@dataclass(frozen=True)
class About:
    """What a file says beside its weights."""

    classes: tuple[str, ...]
    levels: tuple[Level, ...]
    tiled: bool
    score: float  # the default threshold
    ap50: float | None  # on held-out pictures, if there were any
    trained_on: tuple[str, ...]  # each picture's `mark_of`


def mark_of(picture: Member) -> str:
    """Enough to know a file again, and too little to tell its name."""
    return hashlib.sha256(f"{picture.name} {picture.size}".encode(errors="replace")).hexdigest()[:8]


class TaughtDetector:
    """Equal when its weights are, and what it says of them."""

    MODELS = (detr.exact_backbone,)

    def __init__(self, about: About, weights: Mapping[str, Tensor]) -> None:
        self.about, self.weights, self.CLASSES = about, dict(weights), about.classes
        digest = hashlib.sha256(msgspec.json.encode(about))
        for name in sorted(weights):
            digest.update(weights[name].numpy().tobytes())
        self._digest = digest.hexdigest()

    def __str__(self) -> str:
        return f"taught detector {self._digest[:16]}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TaughtDetector) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in self.weights.values())

    @property
    def looks_twice(self) -> bool:
        return self._has("second_look")

    def _has(self, part: str) -> bool:
        return any(name.startswith(f"{part}.") for name in self.weights)

    def count_seen(self, pictures: Iterable[Member]) -> int:
        """How many of them it was trained on."""
        marks = set(self.about.trained_on)
        return sum(mark_of(each) in marks for each in pictures)

    def find(self, search: Search) -> list[Detections]:
        return self.detect(search.views())

    def detect(self, images: Sequence[Image.Image]) -> list[Detections]:
        return _detect(self, images)

    def learned(self) -> Learned:
        """A new copy, on the CPU in full precision."""
        count = len(self.CLASSES)
        with torch.device("meta"):
            last_stage = resnet.empty_last_stage() if self._has("last_stage") else None
            learned = Learned(count, last_stage, SecondLook(count) if self.looks_twice else None)
            fold_batch_norms(learned.head)
        return models.fill(learned, self.weights)

    def save(self, path: Path) -> Path:
        about = {name: json.dumps(value) for name, value in msgspec.to_builtins(self.about).items()}
        heading = {"format": saved.DETECTOR, "version": VERSION, "backbone": detr.REPO}
        safetensors.torch.save_file(self.weights, path, heading | about)
        return path


def halved(learned: nn.Module) -> dict[str, Tensor]:
    """Its weights as a file holds them, so that a model finds the same before and after it is saved."""
    return {
        name: (value.half() if value.is_floating_point() else value.clone()).cpu().contiguous()
        for name, value in learned.state_dict().items()
    }


def load(path: Path) -> TaughtDetector:
    weights, metadata = saved.read(path, saved.DETECTOR, VERSION)
    try:
        about = msgspec.convert({name: json.loads(metadata[name]) for name in About.__annotations__}, About)
        (detector := TaughtDetector(about, weights)).learned()
        if not (_has_the_ssds_layout(about.levels) and 0 < len(set(about.classes)) == len(about.classes)):
            raise ValueError(about)
        SCORE.check(about.score)
    except (SafetensorError, KeyError, ValueError, TypeError, RuntimeError, LabError) as error:
        raise LabError(saved.NOT_WHOLE) from error
    return detector


def _has_the_ssds_layout(levels: Sequence[Level]) -> bool:
    layout = [
        replace(level, sizes=own.sizes, ratios=own.ratios)
        for level, own in zip(levels, ssd.LEVELS, strict=True)
        if (len(level.sizes), len(level.ratios)) == (len(own.sizes), len(own.ratios))
        and all(1e-4 < each < 1e4 for each in level.sizes + level.ratios)
    ]
    return tuple(layout) == ssd.LEVELS


@remembered(limits.TAUGHT_NETWORKS, key=lambda detector: (str(detector), device.current()))
def _network(detector: TaughtDetector) -> Network:
    """In full precision, so that the ONNX file finds the same boxes."""
    with torch.inference_mode(False):
        return device.frozen(Network(detr.exact_backbone(), detector.learned(), detector.about.levels), torch.float32)


@gpu_calls.on_gpu(seconds=lambda _, images: 1 + VIEW_SECONDS * len(images))
@torch.inference_mode()
def _detect(detector: TaughtDetector, images: Sequence[Image.Image]) -> list[Detections]:
    inputs = (network.as_input(image).to(device.current()) for image in images)
    return [ssd.as_detections(_network(detector)(pixels), detector.CLASSES) for pixels in inputs]
