"""The settings of a fine-tuning run."""

from dataclasses import dataclass

from pipelines.settings import SEED, Choice, Number, Settings, Switch, setting

BACKBONES = {"resnet18": "ResNet-18", "resnet50": "ResNet-50"}
DEPTHS = {"head": "New layer only", "block": "Last block", "stage": "Last stage", "all": "Every layer"}
BATCH = 16
FEWEST_STEPS = 8  # in an epoch


@dataclass(frozen=True)
class TuneSettings(Settings):
    depth: str = setting(Choice("What trains", "block", DEPTHS))
    epochs: int = setting(Number("Epochs", 8, 1, 40, 1))
    backbone: str = setting(Choice("Backbone", "resnet50", BACKBONES))
    rate: float = setting(Number("Learning rate (the new layer's is ten times this)", 0.01, 0.001, 0.1, 0.001))
    seed: int = setting(SEED)
    augment: bool = setting(Switch("Apply the Augment tab's recipe", False))
    scratch: bool = setting(Switch("Also train from scratch, to compare", False))
