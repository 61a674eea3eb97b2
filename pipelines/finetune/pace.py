"""The time and memory that a fine-tuning run needs."""

import math
from dataclasses import dataclass, replace

import torch

from pipelines import host, limits
from pipelines.finetune import backbones
from pipelines.finetune.folders import HELD_OUT_SHARE
from pipelines.finetune.settings import BATCH, FEWEST_STEPS, TuneSettings
from pipelines.networks import device, gpu_calls

# For one picture: the frozen layers, a training step and a prediction, in passes through the frozen ResNet-50.
PASSES = {
    "resnet50": {"head": (1, 0, 0), "block": (0.9, 0.2, 0.07), "stage": (0.75, 0.75, 0.22), "all": (0, 3.5, 1)},
    "resnet18": {"head": (0.4, 0, 0), "block": (0.35, 0.16, 0.05), "stage": (0.3, 0.35, 0.1), "all": (0, 1.4, 0.4)},
}
FEATURES = {"head": 2048, "block": 2048 * 7 * 7, "stage": 1024 * 14 * 14, "all": 0}  # kept for each picture
ACTIVATIONS = {"head": 0, "block": 20e6, "stage": 60e6, "all": 450e6}  # of a step of ResNet-50, with what is freed late
STEP_SECONDS, AUGMENT_SECONDS = 0.002, 0.0065  # of Python, for a step and for a picture
USUAL_CPU_PASS, USUAL_GPU_PASS = 0.011, 0.0005
TELLING_SECONDS = 6  # a shorter run is largely set-up, so it corrects the estimates only in part

_pass_seconds: float | None = None


@dataclass(frozen=True)
class Work:
    """Seconds, on an idle machine, to train one network."""

    start: float  # the frozen layers
    training: float  # in each epoch
    scoring: float

    @property
    def epoch(self) -> float:
        return self.training + self.scoring


def calibrate() -> None:
    """Time this machine. On ZeroGPU that would need a visitor's quota."""
    global _pass_seconds
    if not device.ZERO_GPU:
        _pass_seconds = min(_time_a_pass() for _ in range(3))  # the first also compiles kernels


def correct(foreseen: float, spent: float) -> None:
    """By a whole run's time, since the machine may have been busier or idler when it was timed."""
    global _pass_seconds
    if _pass_seconds:
        _pass_seconds *= (spent / foreseen) ** min(1, spent / TELLING_SECONDS)


@gpu_calls.on_cpu
def _time_a_pass() -> float:
    pictures = torch.zeros(BATCH // 2, 3, backbones.SIDE, backbones.SIDE, dtype=torch.uint8)
    began = host.current.clock()
    backbones.through(backbones.frozen_stages("resnet50"), pictures).cpu()
    return (host.current.clock() - began) / len(pictures)


def pass_seconds() -> float:
    """For one picture through the frozen ResNet-50."""
    return _pass_seconds or (USUAL_GPU_PASS if device.is_gpu() else USUAL_CPU_PASS)


def networks(settings: TuneSettings) -> dict[bool, TuneSettings]:
    """What is trained, by whether it is from scratch."""
    return {False: settings} | ({True: replace(settings, depth="all")} if settings.scratch else {})


def work(settings: TuneSettings, training: int, held_out: int) -> Work:
    frozen, step, prediction = (pass_seconds() * passes for passes in PASSES[settings.backbone][settings.depth])
    seen = training * math.ceil(FEWEST_STEPS * BATCH / max(training, 1))
    each = step + STEP_SECONDS / BATCH + (frozen + AUGMENT_SECONDS if settings.augment else 0)
    return Work(frozen * (held_out if settings.augment else training + held_out), seen * each, held_out * prediction)


def seconds(settings: TuneSettings, pictures: int) -> float:
    held_out = round(HELD_OUT_SHARE * pictures)
    works = (work(each, pictures - held_out, held_out) for each in networks(settings).values())
    return sum(each.start + settings.epochs * each.epoch for each in works)


def memory(settings: TuneSettings, pictures: int) -> int:
    """Bytes: copies of the weights, the pictures, their features, and a step that has given way half done."""
    numbers = max(pictures * FEATURES[each.depth] + ACTIVATIONS[each.depth] for each in networks(settings).values())
    return 300 * limits.MB + pictures * 2 * 3 * backbones.SIDE**2 + round(numbers * device.precision().itemsize)
