"""What a visitor chooses in teaching a detector, and how much work each choice stands for."""

from dataclasses import dataclass

from pipelines.settings import SEED, Choice, Settings, Switch, setting


@dataclass(frozen=True)
class Plan:
    views: int  # of the training pictures, each of which goes through the backbone once
    held_out: int  # the most views that are scored
    steps: int
    laps: int  # each ends with a score, and with a model that Stop keeps
    second_look: int  # its steps, if the classes are confused
    trains_last_stage: bool = False  # of the backbone


PLANS = {
    "quick": Plan(64, 20, 126, 3, 0),
    "standard": Plan(200, 48, 540, 6, 120),
    "thorough": Plan(1000, 96, 1600, 10, 600),
}


@dataclass(frozen=True)
class TeachSettings(Settings):
    seed: int = setting(SEED)
    quality: str = setting(Choice("Quality", "standard", {name: name.title() for name in PLANS}))
    augment: bool = setting(Switch("Apply the Augment tab's recipe", False))
