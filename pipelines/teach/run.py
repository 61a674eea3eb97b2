"""What a teaching run has to do, lap by lap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from pipelines.anchors.grid import Level
from pipelines.augment.recipes import Step
from pipelines.detect import tiling
from pipelines.labels.record import LabelledImage
from pipelines.labels.tasks import box_sizes
from pipelines.teach import anchors, pace, views
from pipelines.teach.settings import Plan
from pipelines.teach.splitting import Split


@dataclass(frozen=True)
class Run:
    split: Split
    plan: Plan
    recipe: tuple[Step, ...]
    seed: int

    @cached_property
    def variants(self) -> int:
        return pace.variants(self.plan, len(self.split.training), bool(self.recipe))

    @cached_property
    def pools(self) -> list[list[tuple[LabelledImage, range]]]:
        """The views that are held together, as each picture's variants. Every pool has some laps to itself."""
        pictures = self.split.training
        count = math.ceil(len(pictures) * self.variants / pace.POOL)
        if count <= self.variants:  # then each pool has every picture
            parts = (range(index, self.variants, count) for index in range(count))
            return [[(image, numbers) for image in pictures] for numbers in parts]
        return [[(image, range(self.variants)) for image in pictures[index::count]] for index in range(count)]

    def pool_of(self, lap: int) -> int:
        return lap * len(self.pools) // self.plan.laps

    def steps_of(self, lap: int) -> range:
        """The first laps are shorter, so that boxes show soon, unless that would slight their pool."""
        bend = 1.5 if len(self.pools) == 1 else 1
        return range(*(round(self.plan.steps * (each / self.plan.laps) ** bend) for each in (lap, lap + 1)))

    @property
    def may_look_twice(self) -> bool:
        return bool(self.plan.second_look and self.split.held_out and len(self.split.classes) > 1)

    def seconds(self, laps: Sequence[int]) -> float:
        """The lap after the plan's last is the second look's."""
        cost, own = pace.costs(), [lap for lap in laps if lap < self.plan.laps]
        pooled = sum(len(numbers) for pool in set(map(self.pool_of, own)) for _, numbers in self.pools[pool])
        steps = sum(len(self.steps_of(lap)) for lap in own)
        held_out = len(self.split.held_out) * (cost.view + len(laps) * cost.scoring)
        looking = self.plan.second_look * cost.look_step if len(own) < len(laps) else 0
        return pooled * cost.view + steps * cost.step + held_out + looking

    def variants_of(self, image: LabelledImage, numbers: range) -> Iterator[views.View]:
        return views.variants(image, numbers, self.split.tiled, self.recipe, self.seed)

    def classes(self, view: views.View) -> Tensor:
        return torch.tensor([self.split.classes.index(label) for label in view.labels], dtype=torch.long)

    def levels(self) -> tuple[Level, ...]:
        sizes = box_sizes(self.split.training)
        windows = [tiling.windows(size)[-1][2:] if self.split.tiled else (1, 1) for size in sizes[:, 2:].tolist()]
        return anchors.fitted(sizes[:, :2] / sizes[:, 2:] / np.array(windows))
