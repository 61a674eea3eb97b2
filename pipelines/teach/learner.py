"""The network in training: the shipped SSD's head with a new class layer, on the frozen backbone's maps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pipelines.anchors import grid
from pipelines.detect import detr, ssd
from pipelines.detect.loss import detection_loss
from pipelines.networks import device, models, optimising
from pipelines.networks.convolution import fold_batch_norms
from pipelines.teach import anchors, features
from pipelines.teach.features import Features
from pipelines.teach.network import Learned
from pipelines.teach.settings import Plan

BATCH = 2  # for a given number of pictures seen, more and smaller steps learn more
# Adam moves every weight by about its rate. The layers that read the backbone's faint maps have large ones.
RATES = {
    "from8": 1e-2, "from16": 2.4e-2, "from32": 6e-3, "to64": 6e-4, "to128": 6e-4, "tower": 6e-4,
    "classify": 3.6e-3, "regress": 2.4e-3,
}  # fmt: skip
LAST_STAGE_RATE, BETAS = 1e-4, (0.8, 0.95)
RATES_STEPS = 130  # of the run that these suit. A longer one gains by less, in proportion to the root of its steps
WARM_UP = 0.1  # of the steps
BALANCE = 0.25  # a class's weight is its rarity to this power


@dataclass(frozen=True)
class Example:
    features: Features
    boxes: Tensor  # (N, 4) normalised corners
    classes: Tensor


def untaught(classes: int, plan: Plan) -> Learned:
    """Its new layers start at zero, so it begins by placing boxes as the SSD does, and is sure of none."""
    last_stage = detr.plain_stages()[-1] if plan.trains_last_stage else None
    with torch.device("meta"):
        learned = Learned(classes, last_stage)
    shipped = models.read_weights(models.WEIGHTS / "ssd.safetensors")[0]
    weights = {
        name: torch.zeros(empty.shape) if name.startswith(("classify", "from8")) else shipped[name]
        for name, empty in learned.head.state_dict().items()
    }
    weights["classify.bias"] += ssd.BACKGROUND_LOGIT
    fold_batch_norms(models.fill(learned.head, weights))
    return learned


class Learner:
    def __init__(self, learned: Learned, levels: Sequence[grid.Level], counts: Tensor, plan: Plan) -> None:
        """`counts` are the training boxes of each class."""
        self.learned = learned.eval().to(device.current(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.anchors = grid.multiscale(levels, ssd.PRESET).to(device.current())
        self._weights, self._steps = ((counts.max() / counts) ** BALANCE).to(device.current()), plan.steps
        rates = {learned.head.get_submodule(name): rate for name, rate in RATES.items()}
        if learned.last_stage:
            rates[learned.last_stage] = LAST_STAGE_RATE
        calm = min(1, (RATES_STEPS / plan.steps) ** 0.5)
        self._optimiser = optimising.adamw({part: calm * rate for part, rate in rates.items()}, BETAS)

    def train(self, examples: Sequence[Example], steps: range, draws: torch.Generator) -> Iterator[Tensor]:
        """Each step's class and box losses."""
        order: list[int] = []

        def batch_loss() -> Tensor:
            while len(order) < BATCH:
                order.extend(torch.randperm(len(examples), generator=draws).tolist())
            return self._loss([examples[order.pop(0)] for _ in range(BATCH)], draws)

        shares = (optimising.rate_share(step, WARM_UP * self._steps, step / self._steps) for step in steps)
        return optimising.descend(self._optimiser, batch_loss, shares)

    def _loss(self, batch: Sequence[Example], draws: torch.Generator) -> Tensor:
        with device.autocast():
            logits, offsets = self.learned(*features.batch([each.features for each in batch], draws))
        # One empty box pads them, since a batch may have no objects at all.
        truth = pad_sequence([*(each.boxes for each in batch), torch.zeros(1, 4)], True)[:-1]
        classes = pad_sequence([*(each.classes for each in batch), torch.zeros(1, dtype=torch.long)], True)[:-1]
        found = ssd.placed(self.anchors, offsets.detach())
        targets = anchors.aligned(self.anchors, found, logits, truth.to(logits.device), classes.to(logits.device))
        return detection_loss(logits, offsets, self.anchors, targets, self._weights)
