"""The work that a run does on this device, and the time and memory that it needs."""

from dataclasses import dataclass, replace

from pipelines import limits
from pipelines.finetune import pace
from pipelines.networks import device
from pipelines.teach import features, views
from pipelines.teach.settings import PLANS, Plan

POOL = 200  # views that are held at once
# In passes of a 224 px picture through ResNet-50, by which this machine was timed.
VIEW, STEP, SCORING, LOOK_STEP = 6, 5.2, 1.5, 6
GPU_STEP_SECONDS, GPU_VIEW_SECONDS = 0.02, 0.03  # Python and decoding, which a GPU does not speed up


def plan_for(quality: str) -> Plan:
    """A GPU has the time to train the backbone's last stage too, and a second look at every quality."""
    plan = PLANS[quality]
    return replace(plan, trains_last_stage=True, second_look=max(plan.second_look, 160)) if device.is_gpu() else plan


def variants(plan: Plan, pictures: int, is_augmented: bool = False) -> int:
    """Of each training picture."""
    return min(views.MOST_VARIANTS, max(2 if is_augmented else 1, plan.views // max(1, pictures)))


@dataclass(frozen=True)
class Costs:
    """In seconds, on an idle machine."""

    view: float
    step: float
    scoring: float  # of one view
    look_step: float


def costs() -> Costs:
    if device.is_gpu():
        return Costs(GPU_VIEW_SECONDS, GPU_STEP_SECONDS, GPU_STEP_SECONDS / 2, GPU_STEP_SECONDS)
    return Costs(*(passes * pace.pass_seconds() for passes in (VIEW, STEP, SCORING, LOOK_STEP)))


def correct(steps: int, spent: float) -> None:
    """By the time that some steps took, since the machine may have been busier or idler when it was timed."""
    if not device.is_gpu():
        pace.correct(steps * costs().step, spent)


def seconds(quality: str, pictures: int) -> float:
    """For this many labelled pictures, without a second look."""
    plan, cost = plan_for(quality), costs()
    held_out = min(plan.held_out, pictures // 5)
    training = min(plan.views, pictures - held_out)
    seen = training * variants(plan, training) + held_out
    return seen * cost.view + plan.steps * cost.step + plan.laps * held_out * cost.scoring


def memory(quality: str, pictures: int) -> int:
    plan = plan_for(quality)
    held = min(POOL, plan.views, pictures * views.MOST_VARIANTS) + min(plan.held_out, pictures)
    return 300 * limits.MB + held * features.BYTES
