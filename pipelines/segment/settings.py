"""What a visitor chooses for segmentation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipelines.detect.settings import DETECTORS, WEIGHTS
from pipelines.settings import Choice, Number, Settings, Switch, Text, setting

if TYPE_CHECKING:
    from pipelines.teach.detector import TaughtDetector

FORMATS = {"overlay": "Overlay", "labels": "Label PNG", "cutouts": "Cut-outs", "coco": "COCO JSON"}


@dataclass(frozen=True)
class SegmentSettings(Settings):
    model: str = setting(Choice("Model", "objects", {"objects": "Objects", "street": "Street"}))
    prompts: str = setting(Text("Find by name instead", ""))
    boxes: str = setting(Text("Drawn boxes", "[]", 20_000))
    detector: bool = setting(Switch("Use the detector's proposals", True))
    weights: "TaughtDetector | None" = setting(WEIGHTS)
    score: float = setting(Number("Least score for a name", DETECTORS["owlvit"].default_score, 0.01, 1, 0.01))
    removed: str = setting(Text("Boxes of found objects to leave out", "[]", 20_000))


@dataclass(frozen=True)
class OverlayStyle(Settings):
    """How masks are shown, on the page and in the exported overlay."""

    opacity: float = setting(Number("Opacity", 0.55, 0, 1, 0.01))
    colour_by: str = setting(Choice("Colour by", "class", {"class": "Class", "instance": "Instance"}))
    outlines: bool = setting(Switch("Outlines", True))
