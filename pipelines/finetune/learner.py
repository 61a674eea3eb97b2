"""The part of a ResNet that trains, over a frozen part whose features are computed once."""

import copy

import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines import host
from pipelines.finetune import backbones
from pipelines.finetune.folders import Examples
from pipelines.finetune.likeness import Likeness
from pipelines.networks import device, resnet
from pipelines.networks.seeding import Seeded

NEW_LAYER_FACTOR, WEIGHT_DECAY = 10, 0.001


class Learner:
    def __init__(self, examples: Examples, backbone: str, depth: str, seed: int, from_scratch: bool) -> None:
        with Seeded(seed):
            source = torchvision.models.get_model(backbone) if from_scratch else backbones.pretrained(backbone)
            network = copy.deepcopy(source)
            network.fc = nn.Linear(network.fc.in_features, len(examples.classes))
        nn.init.zeros_(network.fc.weight)
        blocks = _blocks(resnet.stages(network))
        cut = len(blocks) - {"head": 0, "block": 1, "stage": len(network.layer4), "all": len(blocks)}[depth]
        self._frozen, body = _blocks(backbones.frozen_stages(backbone))[:cut], blocks[cut:]
        if not len(body):
            self._frozen.append(nn.AdaptiveAvgPool2d(1))
        self._trained = nn.Sequential(body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), network.fc)
        for block in body:
            block.register_forward_hook(_give_way)
        network.requires_grad_(False)
        self._trained.requires_grad_(True).to(device.current(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        groups = [{"params": list(body.parameters())}, {"params": list(network.fc.parameters())}]
        self._optimiser = torch.optim.SGD(groups, weight_decay=WEIGHT_DECAY)
        self._network, self._examples, self._from_scratch = network, examples, from_scratch
        self._labels = examples.labels.to(device.current())
        self._balance = self._labels[~examples.held_out].bincount().float().rsqrt()  # so that no class is ignored
        self._features: dict[int, Tensor] = {}
        self._pooled = torch.zeros(len(examples.labels), network.fc.in_features, device=device.current())  # the latest

    @property
    def has_frozen_layers(self) -> bool:
        return len(self._frozen) > 0

    def cache_features(self, rows: Tensor) -> None:
        features = backbones.through(self._frozen, self._examples.pictures[rows])
        self._features.update(zip(rows.tolist(), features, strict=True))

    def step(self, rows: Tensor, rate: float, augmented: Tensor | None) -> Tensor:
        """One step of SGD on these examples, or on their `augmented` pictures. Returns the loss."""
        # A pretrained body keeps its batch statistics: a few small batches would only spoil them.
        self._trained.train(self._from_scratch)
        for group, factor in zip(self._optimiser.param_groups, (1, NEW_LAYER_FACTOR), strict=True):
            group["lr"] = rate * factor
        loss = F.cross_entropy(self._logits(rows, augmented), self._labels[rows], self._balance)
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._trained.parameters(), 5)
        self._optimiser.step()
        return loss.detach()

    @torch.no_grad()
    def predict(self, rows: Tensor) -> Tensor:
        """Logits, on the CPU."""
        self._trained.eval()
        return self._logits(rows).cpu()

    def likeness(self) -> Likeness:
        """Once an epoch has seen every example."""
        return Likeness.of(self._pooled.cpu(), self._examples.labels, self._examples.held_out)

    def weights(self) -> dict[str, Tensor]:
        """A copy of those that train."""
        trained = ((name, each) for name, each in self._network.named_parameters() if each.requires_grad)
        return {name: each.detach().to("cpu", copy=True) for name, each in trained}

    def state(self) -> dict[str, Tensor]:
        return {name: each.to("cpu", copy=True) for name, each in self._trained.state_dict().items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        self._trained.load_state_dict(state)

    def _logits(self, rows: Tensor, pictures: Tensor | None = None) -> Tensor:
        if pictures is None and self.has_frozen_layers:
            features = torch.stack([self._features[row] for row in rows.tolist()])
            features = features.contiguous(memory_format=torch.channels_last)
        else:
            features = backbones.through(self._frozen, self._examples.pictures[rows] if pictures is None else pictures)
        with device.autocast():
            pooled = self._trained[:-1](features)
            self._pooled[rows] = pooled.detach().float()
            return self._trained[-1](pooled).float()


def _give_way(_block: nn.Module, _inputs: object, output: Tensor) -> None:
    """After each block, forwards and backwards: a whole step can take seconds."""
    host.current.give_way()
    if output.requires_grad:
        output.register_hook(lambda _: host.current.give_way())


def _blocks(stages: nn.Sequential) -> nn.Sequential:
    """The stem, then every residual block."""
    stem, *layers = stages
    return nn.Sequential(stem, *(block for layer in layers for block in layer.children()))
