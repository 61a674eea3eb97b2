"""A teaching run, in laps. Each ends with a score and a model, from which a later call can carry on."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch

from pipelines import host
from pipelines.augment.recipes import Step
from pipelines.detect import detr
from pipelines.errors import LabError
from pipelines.finetune import backbones
from pipelines.networks import device, gpu_calls, optimising
from pipelines.networks.seeding import Seeded
from pipelines.teach import detector, features, learner, network, pace, second_look
from pipelines.teach.detector import About, TaughtDetector
from pipelines.teach.held_out import HeldOut
from pipelines.teach.learner import Example, Learner
from pipelines.teach.run import Run
from pipelines.teach.scoring import Scores
from pipelines.teach.second_look import SecondLook
from pipelines.teach.settings import TeachSettings
from pipelines.teach.splitting import Split

REPORT_SECONDS = 0.6
ALMOST_DONE = 0.999  # only the last report says 1
CONFUSED = 0.04  # from this share of wrongly named objects on, a second look is tried
LEAST_LOOK_GAIN = 0.01  # in AP50, which must repay its time on every picture
LOOK_RATE, MOST_CROPS = 2e-3, 2000
LOSS_POINTS = 80  # over a run


@dataclass(frozen=True)
class Progress:
    doing: str = ""
    done: float = 0
    laps: int = 0
    losses: tuple[tuple[int, float, float], ...] = ()  # a step, and the mean class and box losses up to it
    curve: tuple[tuple[int, float], ...] = ()  # a step, and the held-out AP50 after it
    scores: Scores = Scores()
    detector: TaughtDetector | None = None


def teach(
    split: Split, settings: TeachSettings, recipe: tuple[Step, ...] = (), start: Progress | None = None
) -> Iterator[Progress]:
    """Progress until `done` is 1. The last lap's model is the result: none is picked by its held-out score."""
    run = Run(split, pace.plan_for(settings.quality), recipe if settings.augment else (), settings.seed)
    detr.backbone()
    if run.may_look_twice:
        backbones.pretrained("resnet18")
    every, progress = range(run.plan.laps + run.may_look_twice), start or Progress()
    remaining = every[progress.laps :]
    progress = replace(progress, done=1 - run.seconds(remaining) / run.seconds(every))
    for laps in gpu_calls.split(remaining, run.seconds):
        for progress in _train(run, laps, progress):  # noqa: B020  # each call carries on from the last
            yield progress
    yield replace(progress, doing="Trained", done=1)


@gpu_calls.on_gpu(seconds=lambda run, laps, _: run.seconds(laps))
def _train(run: Run, laps: Sequence[int], progress: Progress) -> Iterator[Progress]:
    shown = -math.inf
    with device.releasing_memory():
        for latest in _Laps(run, progress).run(laps):
            host.current.give_way()
            if latest.laps > progress.laps or host.current.clock() - shown > REPORT_SECONDS:
                yield (progress := latest)
                shown = host.current.clock()


class _Laps:
    def __init__(self, run: Run, progress: Progress) -> None:
        self._run, self._progress, self._cost = run, progress, pace.costs()
        self._whole = run.seconds(range(run.plan.laps + run.may_look_twice))
        classes, earlier = run.split.classes, progress.detector
        self._levels = earlier.about.levels if earlier else run.levels()
        counts = Counter(each.name for image in run.split.training for each in image.annotations)
        learned = earlier.learned() if earlier else learner.untaught(len(classes), run.plan)
        self._learner = Learner(learned, self._levels, torch.tensor([counts[name] for name in classes]), run.plan)
        self._marks = tuple(detector.mark_of(image.picture) for image in run.split.training if image.picture)
        self._examples: list[Example] = []
        self._held_out = HeldOut(run.split)

    def run(self, laps: Sequence[int]) -> Iterator[Progress]:
        for _ in self._held_out.look():
            yield self._advanced(self._cost.view, "Looking at the pictures")
        for lap in laps:
            draws = torch.Generator().manual_seed(1000 * self._run.seed + lap)
            if lap == self._run.plan.laps:
                yield from self._look_twice(draws)
                continue
            if lap == laps[0] or self._run.pool_of(lap) != self._run.pool_of(lap - 1):
                yield from self._fill_pool(self._run.pool_of(lap))
            yield from self._train_head(self._run.steps_of(lap), draws)
            yield self._ended(self._held_out.score(self._learner), self._run.steps_of(lap).stop)

    def _advanced(self, seconds: float, doing: str) -> Progress:
        done = min(self._progress.done + seconds / self._whole, ALMOST_DONE)
        self._progress = replace(self._progress, doing=doing, done=done)
        return self._progress

    def _empty_pool(self) -> None:
        """Its features lie scattered among freed activations, which the allocator would otherwise keep."""
        self._examples = []
        host.current.return_freed_memory()

    def _fill_pool(self, pool: int) -> Iterator[Progress]:
        self._empty_pool()
        for image, numbers in self._run.pools[pool]:
            for view in self._run.variants_of(image, numbers):
                self._examples.append(Example(features.of_view(view.image), view.boxes, self._run.classes(view)))
                yield self._advanced(self._cost.view, "Looking at the pictures")

    def _train_head(self, steps: range, draws: torch.Generator) -> Iterator[Progress]:
        total, recent, began = self._run.plan.steps, [], host.current.clock()
        for step, loss in enumerate(self._learner.train(self._examples, steps, draws), steps.start + 1):
            recent.append(loss)
            if len(recent) >= total / LOSS_POINTS or step == steps.stop:
                of_class, of_box = torch.stack(recent).mean(0).tolist()
                if not math.isfinite(of_class + of_box):
                    raise LabError("Training diverged; try another seed, or a milder recipe.")
                self._progress = replace(self._progress, losses=(*self._progress.losses, (step, of_class, of_box)))
                recent = []
            yield self._advanced(self._cost.step, f"Step {step:,} of {total:,}")
        pace.correct(len(steps), host.current.clock() - began)

    def _look_twice(self, draws: torch.Generator) -> Iterator[Progress]:
        """Only if the classes are confused, and it is kept only if it helps."""
        before, steps = self._progress.scores, self._run.plan.second_look
        if before.ap50 is None or before.confused < CONFUSED:
            return
        self._empty_pool()
        doing, crops, classes = "Learning to tell the classes apart", [], torch.zeros(0, dtype=torch.long)
        for image in self._run.split.training:
            (view,) = self._run.variants_of(image, range(1))
            crops.append(second_look.kept_crops(network.as_batch(network.as_input(view.image)), view.boxes))
            classes = torch.cat([classes, self._run.classes(view)])
            yield self._advanced(0, doing)
            if len(classes) >= MOST_CROPS:
                break
        with Seeded(self._run.seed):
            look = SecondLook.pretrained(len(self._run.split.classes))
        look.to(device.current(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        loss = partial(second_look.batch_loss, look, torch.cat(crops), classes, draws)
        shares = (optimising.rate_share(step, learner.WARM_UP * steps, step / steps) for step in range(steps))
        for _ in optimising.descend(optimising.adamw({look: LOOK_RATE}), loss, shares):
            yield self._advanced(self._cost.look_step, doing)
        self._learner.learned.second_look = look.eval()
        after = self._held_out.score(self._learner)
        if (after.ap50 or 0) >= before.ap50 + LEAST_LOOK_GAIN:
            yield self._ended(after, self._run.plan.steps + steps)

    def _ended(self, scores: Scores, step: int) -> Progress:
        split = self._run.split
        earlier = self._advanced(self._cost.scoring * len(split.held_out), self._progress.doing)
        about = About(split.classes, self._levels, split.tiled, scores.score, scores.ap50, self._marks)
        curve = earlier.curve if scores.ap50 is None else (*earlier.curve, (step, scores.ap50))
        taught = TaughtDetector(about, detector.halved(self._learner.learned))
        self._progress = replace(earlier, laps=earlier.laps + 1, curve=curve, scores=scores, detector=taught)
        return self._progress
