"""The detectors, and what a visitor chooses for them. It imports no torch, so that a command's help is quick."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pipelines.settings import Choice, File, Number, Settings, Switch, Text, setting

if TYPE_CHECKING:
    from pipelines.teach.detector import TaughtDetector


@dataclass(frozen=True)
class Detector:
    title: str
    default_score: float  # each detector's scores have a scale of their own
    module_name: str  # in this package
    takes_prompts: bool = False
    preloaded: bool = True  # or else loaded on first use
    use: str = ""  # what it is for, which the page says first

    @property
    def label(self) -> str:
        return f"{self.use} ({self.title})" if self.use else self.title

    @property
    def module(self) -> ModuleType:
        """It has `MODELS`, `CLASSES` unless it takes prompts, and `find(search)`: each view's normalised candidates."""
        return importlib.import_module(f"{__package__}.{self.module_name}")


class DetectorFile(File):
    def check(self, value: Any) -> "TaughtDetector | None":
        """A path is opened, and a detector that is open already stays."""
        if not isinstance(value, str | Path):
            return value
        from pipelines.teach import detector

        return detector.load(Path(value))


DETECTORS = {
    "detr": Detector("DETR", 0.8, "detr", use="Everyday objects"),
    "ssd": Detector("SSD", 0.35, "ssd", use="Quick, 20 kinds"),
    "owlvit": Detector("OWL-ViT", 0.1, "owlvit", takes_prompts=True, preloaded=False, use="Find by name"),
}
METHODS = {"hard": "Hard", "linear": "Soft, linear", "gaussian": "Soft, Gaussian", "diou": "DIoU"}
MODEL = Choice("Detector", "detr", {name: detector.label for name, detector in DETECTORS.items()})
SCORE = Number("Least confidence (score)", DETECTORS[MODEL.default].default_score, 0.01, 1, 0.01)
WEIGHTS = DetectorFile("A detector that you taught, in place of the built-in ones", required=False)
PREDICTIONS_SCORE = 0.25  # the default for a file of predictions, as in Ultralytics
FORMATS = {"picture": "Picture", "coco": "COCO JSON", "yolo": "YOLO", "csv": "CSV"}


@dataclass(frozen=True)
class DetectSettings(Settings):
    model: str = setting(MODEL)
    score: float = setting(SCORE, derived=True)  # unless given, the detector's own
    iou: float = setting(Number("Overlap allowed (NMS IoU)", 0.5, 0, 1, 0.01))
    method: str = setting(Choice("NMS method", "hard", METHODS))
    per_class: bool = setting(Switch("Suppress only within a class", True))
    prompts: str = setting(Text("What to find", "horse, person, dog, cat, cup"))
    tiles: bool = setting(Switch("Tiles, for small objects", False))
    weights: "TaughtDetector | None" = setting(WEIGHTS)

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", WEIGHTS.check(self.weights))
        if self.score is None:
            object.__setattr__(self, "score", self.default_score)
        super().__post_init__()

    @property
    def default_score(self) -> float:
        return self.weights.about.score if self.weights else DETECTORS[MODEL.check(self.model)].default_score

    @property
    def detector(self) -> Any:
        """A `Detector`'s module, or the taught detector, which has the same interface."""
        return self.weights or DETECTORS[self.model].module

    @property
    def takes_prompts(self) -> bool:
        return not self.weights and DETECTORS[self.model].takes_prompts

    @property
    def is_tiled(self) -> bool:
        return self.tiles or bool(self.weights and self.weights.about.tiled)
