"""How far a fine-tuning run has come."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
from safetensors.torch import save_file
from torch import Tensor

from pipelines.finetune import backbones
from pipelines.finetune.classifier import Classifier
from pipelines.finetune.likeness import Likeness
from pipelines.networks import models, resnet


@dataclass(frozen=True)
class Epoch:
    loss: float
    held_out_loss: float
    accuracy: float  # on the held-out pictures


@dataclass(frozen=True)
class Checkpoint:
    """What a later GPU call or run needs to carry on exactly. SGD without momentum has no state."""

    layers: dict[str, Tensor]
    random: Tensor


@dataclass(frozen=True)
class Progress:
    """A run so far. `probabilities` and `weights` are those of the last whole epoch."""

    doing: str
    done: float = 0
    epochs: tuple[Epoch, ...] = ()
    probabilities: Tensor | None = None  # (held-out pictures, classes)
    weights: dict[str, Tensor] | None = None  # of the layers that train
    scratch: tuple[Epoch, ...] = ()
    checkpoint: Checkpoint | None = None
    likeness: Likeness | None = None

    def classifier(self, backbone: str, classes: tuple[str, ...]) -> Classifier:
        weights = backbones.pretrained(backbone).state_dict() | (self.weights or {})
        return Classifier(backbone, classes, resnet.build(backbone, weights), self.likeness)

    def save(self, path: Path) -> Path:
        """One that has a checkpoint, for `load`."""
        assert self.checkpoint and self.weights and self.probabilities is not None
        tensors = {"random": self.checkpoint.random, "probabilities": self.probabilities}
        for group, layers in (("layers", self.checkpoint.layers), ("weights", self.weights)):
            tensors |= {f"{group}.{name}": value for name, value in layers.items()}
        figures = msgspec.json.encode((self.done, self.epochs, self.scratch)).decode()
        about = {"figures": figures} | ({"likeness": self.likeness.text()} if self.likeness else {})
        save_file({name: value.contiguous().clone() for name, value in tensors.items()}, path, about)
        return path

    @staticmethod
    def load(path: Path) -> "Progress":
        tensors, about = models.read_weights(path)
        layers, weights = (models.read_weights(path, f"{group}.")[0] for group in ("layers", "weights"))
        figures = tuple[float, tuple[Epoch, ...], tuple[Epoch, ...]]
        done, epochs, scratch = msgspec.json.decode(about["figures"], type=figures)
        checkpoint = Checkpoint(layers, tensors["random"])
        likeness = Likeness.parse(about["likeness"], weights["fc.weight"].shape) if "likeness" in about else None
        return Progress("", done, epochs, tensors["probabilities"], weights, scratch, checkpoint, likeness)
