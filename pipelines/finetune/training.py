"""Fine-tuning: SGD on a new output layer and on the end of the body. What is frozen is computed once."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, product, starmap
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from pipelines import host
from pipelines.augment import gallery
from pipelines.augment.recipes import Step
from pipelines.augment.settings import GallerySettings
from pipelines.errors import LabError
from pipelines.finetune import backbones, pace
from pipelines.finetune.folders import Examples
from pipelines.finetune.learner import Learner
from pipelines.finetune.progress import Checkpoint, Epoch, Progress
from pipelines.finetune.settings import BATCH, FEWEST_STEPS, TuneSettings
from pipelines.images import tensors
from pipelines.networks import device, gpu_calls

REPORT_SECONDS = 0.3
ALMOST_DONE = 0.999  # only the last report says 1


class _Lap(NamedTuple):
    from_scratch: bool
    epoch: int


@dataclass(frozen=True)
class _Run:
    examples: Examples
    settings: TuneSettings
    recipe: tuple[Step, ...]
    is_resumable: bool

    @cached_property
    def laps(self) -> list[_Lap]:
        return list(starmap(_Lap, product(pace.networks(self.settings), range(self.settings.epochs))))

    def work(self, from_scratch: bool) -> pace.Work:
        held_out = int(self.examples.held_out.sum())
        return pace.work(pace.networks(self.settings)[from_scratch], len(self.examples.labels) - held_out, held_out)

    def seconds(self, laps: Sequence[_Lap]) -> float:
        counts = Counter(lap.from_scratch for lap in laps)
        return sum(self.work(which).start + count * self.work(which).epoch for which, count in counts.items())


def fine_tune(
    examples: Examples, settings: TuneSettings, recipe: tuple[Step, ...] = (), start: Progress | None = None
) -> Iterator[Progress]:
    """Progress until `done` is 1. The last epoch's model is the result: none is picked by its held-out score.

    With a `start`, which may be empty, every epoch ends with a checkpoint from which a later run can start.
    """
    backbones.pretrained(settings.backbone)
    run = _Run(examples, replace(settings, augment=settings.augment and bool(recipe)), recipe, start is not None)
    progress, began = start or Progress(""), host.current.clock()
    remaining = run.laps[len(progress.epochs) + len(progress.scratch) :]
    for laps in gpu_calls.split(remaining, run.seconds):
        for progress in _train(run, laps, progress):  # noqa: B020  # each call carries on from the last
            if progress.epochs and not math.isfinite(progress.epochs[-1].held_out_loss):
                raise LabError("Training diverged; lower the learning rate or train fewer layers.")
            yield progress
    pace.correct(run.seconds(remaining), host.current.clock() - began)


@gpu_calls.on_gpu(seconds=lambda run, laps, _: run.seconds(laps))
def _train(run: _Run, laps: Sequence[_Lap], progress: Progress) -> Iterator[Progress]:
    shown = -math.inf
    with device.releasing_memory():
        for _, of_one_network in groupby(laps, lambda lap: lap.from_scratch):
            for latest in _train_network(run, list(of_one_network), progress):
                has_scores = (latest.epochs, latest.scratch) != (progress.epochs, progress.scratch)
                if has_scores or host.current.clock() - shown > REPORT_SECONDS:
                    yield latest
                    shown = host.current.clock()
                progress = latest


def _train_network(run: _Run, laps: Sequence[_Lap], progress: Progress) -> Iterator[Progress]:
    examples, from_scratch = run.examples, laps[0].from_scratch
    settings, work = pace.networks(run.settings)[from_scratch], run.work(from_scratch)
    learner = Learner(examples, settings.backbone, settings.depth, settings.seed, from_scratch)
    training, held_out = (~examples.held_out).nonzero()[:, 0], examples.held_out.nonzero()[:, 0]
    random, whole = torch.Generator().manual_seed(settings.seed), run.seconds(run.laps)
    if laps[0].epoch and progress.checkpoint:
        learner.restore(progress.checkpoint.layers)
        random.set_state(progress.checkpoint.random)
    progress = replace(progress, checkpoint=None)

    def advanced(seconds: float, doing: str) -> Progress:
        return replace(progress, doing=doing, done=min(progress.done + seconds / whole, ALMOST_DONE))

    if learner.has_frozen_layers:
        unchanging = held_out if settings.augment else torch.arange(len(examples.labels))
        batches = unchanging.split(256 if device.is_gpu() else BATCH)
        for rows in batches:
            learner.cache_features(rows)
            if not laps[0].epoch:
                yield (progress := advanced(work.start / len(batches), "Running the frozen layers"))
    for lap in laps:
        batches, losses, logits = _shuffled_batches(training, random), [], []
        doing = f"Epoch {lap.epoch + 1} of {settings.epochs}{' from scratch' if from_scratch else ''}"
        for step, rows in enumerate(batches, lap.epoch * len(batches)):
            yield progress
            share = step / (len(batches) * settings.epochs)
            rate = settings.rate * min(1, 2 - 2 * share)  # it falls over the second half, to settle
            varied = _augmented(examples.pictures[rows], run.recipe, random) if settings.augment else None
            losses.append(learner.step(rows, rate, varied))
            progress = advanced(work.training / len(batches), doing)
        for rows in held_out.split(BATCH):
            yield progress
            logits.append(learner.predict(rows))
            progress = advanced(work.scoring * len(rows) / len(held_out), doing)
        scored = _score(torch.stack(losses), torch.cat(logits), examples.labels[held_out])
        if from_scratch:
            progress = replace(progress, scratch=(*progress.scratch, scored))
        else:
            epochs, probabilities = (*progress.epochs, scored), torch.cat(logits).softmax(1)
            progress = replace(progress, epochs=epochs, probabilities=probabilities)
            progress = replace(progress, weights=learner.weights(), likeness=learner.likeness())
        if lap == run.laps[-1]:
            progress = replace(progress, doing="Trained", done=1)
        if lap != run.laps[-1] and (lap == laps[-1] or run.is_resumable):
            yield replace(progress, checkpoint=Checkpoint(learner.state(), random.get_state()))
        else:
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
