"""The detectors, and what a visitor chooses for them. It imports no torch, so that a command's help is quick."""

import importlib
from dataclasses import dataclass
from types import ModuleType

from pipelines.settings import Choice, Number, Settings, Switch, Text, setting


@dataclass(frozen=True)
class Detector:
    title: str
    default_score: float  # each detector's scores have a scale of their own
    module_name: str  # in this package
    takes_prompts: bool = False
    preloaded: bool = True  # or else loaded on first use

    @property
    def module(self) -> ModuleType:
        """It has `MODELS`, `CLASSES` unless it takes prompts, and `find(search)`: each view's normalised candidates."""
        return importlib.import_module(f"{__package__}.{self.module_name}")


DETECTORS = {
    "detr": Detector("DETR", 0.8, "detr"),
    "ssd": Detector("SSD", 0.35, "ssd"),
    "owlvit": Detector("OWL-ViT", 0.1, "owlvit", takes_prompts=True, preloaded=False),
}
METHODS = {"hard": "Hard", "linear": "Soft, linear", "gaussian": "Soft, Gaussian", "diou": "DIoU"}
MODEL = Choice("Detector", "detr", {name: detector.title for name, detector in DETECTORS.items()})
SCORE = Number("Score threshold", DETECTORS[MODEL.default].default_score, 0.01, 1, 0.01)
PREDICTIONS_SCORE = 0.25  # the default for a file of predictions, as in Ultralytics
FORMATS = {"picture": "Picture", "coco": "COCO JSON", "yolo": "YOLO", "csv": "CSV"}


@dataclass(frozen=True)
class DetectSettings(Settings):
    model: str = setting(MODEL)
    score: float = setting(SCORE, derived=True)  # unless given, the detector's own
    iou: float = setting(Number("NMS IoU threshold", 0.5, 0, 1, 0.01))
    method: str = setting(Choice("NMS method", "hard", METHODS))
    per_class: bool = setting(Switch("Suppress only within a class", True))
    prompts: str = setting(Text("What to find", "horse, person, dog, cat, cup"))
    tiles: bool = setting(Switch("Tiles, for small objects", False))

    def __post_init__(self) -> None:
        if self.score is None:
            object.__setattr__(self, "score", DETECTORS[MODEL.check(self.model)].default_score)
        super().__post_init__()
