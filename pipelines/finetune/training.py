"""Fine-tuning: SGD on a new output layer and on the end of the body. What is frozen is computed once."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from pipelines.augment import gallery
from pipelines.augment.recipes import GallerySettings, Step
from pipelines.errors import LabError
from pipelines.finetune import backbones
from pipelines.finetune.classifier import Classifier
from pipelines.finetune.folders import Examples
from pipelines.finetune.learner import BATCH, Learner
from pipelines.images import tensors
from pipelines.networks import device, resnet
from pipelines.settings import SEED, Choice, Number, Settings, Switch, setting

FEWEST_STEPS = 8  # in an epoch
DEPTHS = {"head": "New layer only", "block": "Last block", "stage": "Last stage", "all": "Every layer"}
REPORT_SECONDS = 0.3


@dataclass(frozen=True)
class TuneSettings(Settings):
    depth: str = setting(Choice("What trains", "block", DEPTHS))
    epochs: int = setting(Number("Epochs", 8, 1, 40, 1))
    backbone: str = setting(Choice("Backbone", "resnet50", backbones.BACKBONES))
    rate: float = setting(Number("Learning rate (the new layer's is ten times this)", 0.01, 0.001, 0.1, 0.001))
    seed: int = setting(SEED)
    augment: bool = setting(Switch("Apply the Augment tab's recipe", False))
    scratch: bool = setting(Switch("Also train from scratch, to compare", False))


@dataclass(frozen=True)
class Epoch:
    loss: float
    held_out_loss: float
    accuracy: float  # on the held-out pictures


@dataclass(frozen=True)
class Progress:
    """A run so far. `probabilities` and `weights` are those of the last whole epoch."""

    doing: str
    done: float = 0
    epochs: tuple[Epoch, ...] = ()
    probabilities: Tensor | None = None  # (held-out pictures, classes)
    weights: dict[str, Tensor] | None = None  # of the layers that train
    scratch: tuple[Epoch, ...] = ()

    def classifier(self, backbone: str, classes: tuple[str, ...]) -> Classifier:
        weights = backbones.pretrained(backbone).state_dict() | (self.weights or {})
        return Classifier(backbone, classes, resnet.build(backbone, weights))


def fine_tune(examples: Examples, settings: TuneSettings, recipe: tuple[Step, ...] = ()) -> Iterator[Progress]:
    """Progress until `done` is 1. The last epoch's model is the result: none is picked by its held-out score."""
    backbones.pretrained(settings.backbone)
    for progress in _runs(examples, settings, recipe if settings.augment else ()):
        if progress.epochs and not math.isfinite(progress.epochs[-1].held_out_loss):
            raise LabError("Training diverged; lower the learning rate or train fewer layers.")
        yield progress


@device.on_gpu(seconds=45)
def _runs(examples: Examples, settings: TuneSettings, recipe: tuple[Step, ...]) -> Iterator[Progress]:
    share, shown, epochs = 0.25 if settings.scratch else 1, 0.0, 0

    def due(count: int) -> bool:
        nonlocal shown, epochs
        if wanted := (count != epochs or time.perf_counter() - shown > REPORT_SECONDS):
            shown, epochs = time.perf_counter(), count
        return wanted

    with device.releasing_memory():
        for tuned in _train(examples, settings, recipe, from_scratch=False):
            if due(len(tuned.epochs)):
                yield replace(tuned, done=tuned.done * share)
        for plain in _train(examples, replace(settings, depth="all"), recipe, True) if settings.scratch else ():
            if due(len(plain.epochs)):
                yield replace(
                    tuned, doing="Training from scratch", done=share + plain.done * (1 - share), scratch=plain.epochs
                )


def _train(
    examples: Examples, settings: TuneSettings, recipe: tuple[Step, ...], from_scratch: bool
) -> Iterator[Progress]:
    learner = Learner(examples, settings.backbone, settings.depth, settings.seed, from_scratch)
    training, held_out = (~examples.held_out).nonzero()[:, 0], examples.held_out.nonzero()[:, 0]
    progress, begun = Progress("Running the frozen layers"), 0.5 * learner.has_frozen_layers
    if learner.has_frozen_layers:
        unchanging = held_out if recipe else torch.arange(len(examples.labels))
        batches = unchanging.split(256 if device.is_gpu() else BATCH)
        for number, rows in enumerate(batches, 1):
            learner.cache_features(rows)
            yield replace(progress, done=begun * number / len(batches))
    random = torch.Generator().manual_seed(settings.seed)
    for epoch in range(settings.epochs):
        batches, losses = _shuffled_batches(training, random), []
        progress = replace(progress, doing=f"Epoch {epoch + 1} of {settings.epochs}")
        for step, rows in enumerate(batches, epoch * len(batches)):
            share = step / (len(batches) * settings.epochs)
            rate = settings.rate * min(1, 2 - 2 * share)  # it falls over the second half, to settle
            losses.append(
                learner.step(rows, rate, _augmented(examples.pictures[rows], recipe, random) if recipe else None)
            )
            progress = replace(progress, done=begun + (1 - begun) * share)
            yield progress
        logits = []
        for rows in held_out.split(BATCH):
            logits.append(learner.predict(rows))
            yield progress
        scored = _score(torch.stack(losses), torch.cat(logits), examples.labels[held_out])
        done = begun + (1 - begun) * (epoch + 1) / settings.epochs
        progress = Progress(
            "Trained", done, (*progress.epochs, scored), torch.cat(logits).softmax(1), learner.weights()
        )
        yield progress


def _shuffled_batches(rows: Tensor, random: torch.Generator) -> tuple[Tensor, ...]:
    """An epoch's. A tiny set is seen several times in one."""
    passes = math.ceil(FEWEST_STEPS * BATCH / len(rows))
    order = torch.cat([rows[torch.randperm(len(rows), generator=random)] for _ in range(passes)])
    return order.tensor_split(math.ceil(len(order) / BATCH))


def _score(losses: Tensor, logits: Tensor, truth: Tensor) -> Epoch:
    accuracy = int((logits.argmax(1) == truth).sum()) / len(truth)
    return Epoch(float(losses.mean()), float(F.cross_entropy(logits, truth)), accuracy)


def _augmented(pictures: Tensor, recipe: tuple[Step, ...], random: torch.Generator) -> Tensor:
    varied = []
    for picture in pictures:
        draw = GallerySettings(1, int(torch.randint(2**31, (), generator=random)))
        (sample,) = gallery.samples(gallery.Sample(tensors.as_image(picture / 255)), recipe, draw)
        varied.append(backbones.square(sample.image))
    return torch.stack(varied)
