"""Fine-tuning: SGD on a new output layer and on the end of the body. What is frozen is computed once."""

import copy
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines import device, resnet, tensors
from pipelines.augment import gallery
from pipelines.augment.recipes import GallerySettings, Step
from pipelines.errors import LabError
from pipelines.finetune import networks
from pipelines.finetune.classifier import Classifier
from pipelines.finetune.folders import Examples
from pipelines.seeding import Seeded
from pipelines.settings import SEED, Choice, Number, Settings, Switch, setting

BATCH, FEWEST_STEPS, NEW_LAYER_FACTOR, WEIGHT_DECAY = 16, 8, 10, 0.001
DEPTHS = {"head": "New layer only", "block": "Last block", "stage": "Last stage", "all": "Every layer"}
REPORT_SECONDS = 0.3


@dataclass(frozen=True)
class TuneSettings(Settings):
    depth: str = setting(Choice("What trains", "block", DEPTHS))
    epochs: int = setting(Number("Epochs", 8, 1, 40, 1))
    backbone: str = setting(Choice("Backbone", "resnet50", networks.BACKBONES))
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
    """A run so far. `chances` and `weights` are those of the last whole epoch."""

    doing: str
    done: float = 0
    epochs: tuple[Epoch, ...] = ()
    chances: Tensor | None = None  # (held-out pictures, classes)
    weights: dict[str, Tensor] | None = None  # of the layers that train
    scratch: tuple[Epoch, ...] = ()

    def classifier(self, backbone: str, classes: tuple[str, ...]) -> Classifier:
        weights = networks.pretrained(backbone).state_dict() | (self.weights or {})
        return Classifier(backbone, classes, resnet.build(backbone, weights))


def fine_tune(examples: Examples, settings: TuneSettings, recipe: tuple[Step, ...] = ()) -> Iterator[Progress]:
    """Progress until `done` is 1. The last epoch's model is the result: none is picked by its held-out score."""
    networks.pretrained(settings.backbone)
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


def _blocks(stages: nn.Sequential) -> nn.Sequential:
    """The stem, then every residual block."""
    stem, *layers = stages
    return nn.Sequential(stem, *(block for layer in layers for block in layer.children()))


def _train(
    examples: Examples, settings: TuneSettings, recipe: tuple[Step, ...], from_scratch: bool
) -> Iterator[Progress]:
    with Seeded(settings.seed):
        source = (
            torchvision.models.get_model(settings.backbone) if from_scratch else networks.pretrained(settings.backbone)
        )
        network = copy.deepcopy(source)
        network.fc = nn.Linear(network.fc.in_features, len(examples.classes))
    nn.init.zeros_(network.fc.weight)
    blocks = _blocks(resnet.stages(network))
    cut = len(blocks) - {"head": 0, "block": 1, "stage": len(network.layer4), "all": len(blocks)}[settings.depth]
    frozen, body = _blocks(networks.frozen_stages(settings.backbone))[:cut], blocks[cut:]
    if not len(body):
        frozen.append(nn.AdaptiveAvgPool2d(1))
    learner = nn.Sequential(body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), network.fc)
    network.requires_grad_(False)
    learner.requires_grad_(True).to(device.current(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    groups = [{"params": list(body.parameters())}, {"params": list(network.fc.parameters())}]
    optimiser = torch.optim.SGD(groups, settings.rate, weight_decay=WEIGHT_DECAY)
    rates = settings.rate, settings.rate * NEW_LAYER_FACTOR

    labels, random = examples.labels.to(device.current()), torch.Generator().manual_seed(settings.seed)
    training, held_out = (~examples.held_out).nonzero()[:, 0], examples.held_out.nonzero()[:, 0]
    balance = labels[training].bincount().float().rsqrt()  # so that a small class is not simply ignored
    remembered: dict[int, Tensor] = {}
    progress = Progress("Running the frozen layers")
    head_start = 0.5 * bool(cut)
    once = (held_out if recipe else torch.arange(len(labels))).split(256 if device.is_gpu() else BATCH) if cut else ()
    for number, rows in enumerate(once, 1):
        remembered.update(zip(rows.tolist(), networks.through(frozen, examples.pictures[rows]), strict=True))
        yield replace(progress, done=head_start * number / len(once))

    def logits(rows: Tensor, pictures: Tensor | None = None) -> Tensor:
        if pictures is None and cut:
            features = torch.stack([remembered[row] for row in rows.tolist()]).contiguous(
                memory_format=torch.channels_last
            )
        else:
            features = networks.through(frozen, examples.pictures[rows] if pictures is None else pictures)
        with device.autocast():
            return learner(features).float()

    passes = math.ceil(FEWEST_STEPS * BATCH / len(training))  # a tiny set is seen several times an epoch
    steps = math.ceil(passes * len(training) / BATCH)
    for epoch in range(settings.epochs):
        # A pretrained body keeps its batch statistics: a few small batches would only spoil them.
        learner.train(from_scratch)
        order = torch.cat([training[torch.randperm(len(training), generator=random)] for _ in range(passes)])
        losses = []
        for step, rows in enumerate(order.tensor_split(steps), epoch * steps):
            done = step / (steps * settings.epochs)
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(1, 2 - 2 * done)  # it falls over the second half, to settle
            varied = _augmented(examples.pictures[rows], recipe, random) if recipe else None
            loss = F.cross_entropy(logits(rows, varied), labels[rows], balance)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(learner.parameters(), 5)
            optimiser.step()
            losses.append(loss.detach())
            yield replace(
                progress, doing=f"Epoch {epoch + 1} of {settings.epochs}", done=head_start + (1 - head_start) * done
            )
        learner.eval()
        with torch.no_grad():
            scores = torch.cat([logits(rows) for rows in held_out.split(BATCH)]).cpu()
        truth = examples.labels[held_out]
        scored = Epoch(
            float(torch.stack(losses).mean()),
            float(F.cross_entropy(scores, truth)),
            int((scores.argmax(1) == truth).sum()) / len(truth),
        )
        weights = {name: p.detach().to("cpu", copy=True) for name, p in network.named_parameters() if p.requires_grad}
        progress = Progress("Trained", 0, (*progress.epochs, scored), scores.softmax(1), weights)
        yield replace(progress, done=head_start + (1 - head_start) * (epoch + 1) / settings.epochs)


def _augmented(pictures: Tensor, recipe: tuple[Step, ...], random: torch.Generator) -> Tensor:
    varied = []
    for picture in pictures:
        draw = GallerySettings(1, int(torch.randint(2**31, (), generator=random)))
        (sample,) = gallery.samples(gallery.Sample(tensors.as_image(picture / 255)), recipe, draw)
        varied.append(networks.square(sample.image))
    return torch.stack(varied)
