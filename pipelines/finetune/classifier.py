"""A classifier with its classes: predictions, class-activation maps, and its file."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor
from torchvision.models import ResNet

from pipelines.errors import LabError
from pipelines.finetune import backbones
from pipelines.finetune.likeness import Likeness
from pipelines.finetune.settings import BACKBONES
from pipelines.images import tensors
from pipelines.networks import gpu_calls, models, resnet, saved

VERSION = "1"
SURE = 0.5  # the probability that stands in for a `Likeness`
SCRIPT = models.ASSETS / "scripts" / "predict.py.template"


@dataclass(frozen=True)
class Classifier:
    architecture: str
    classes: tuple[str, ...]
    network: ResNet  # on the CPU
    likeness: Likeness | None = None  # ImageNet's has none, nor have the files of release 0.1

    def save(self, path: Path) -> Path:
        preprocessing = {"side": backbones.SIDE, "mean": tensors.IMAGENET_MEAN, "std": tensors.IMAGENET_STD}
        about = {"classes": json.dumps(self.classes), "preprocessing": json.dumps(preprocessing)}
        about |= {"format": saved.CLASSIFIER, "version": VERSION, "architecture": self.architecture}
        about |= {"likeness": self.likeness.text()} if self.likeness else {}
        models.write_weights(self.network, path, about, torch.float32)
        return path


@dataclass(frozen=True)
class Prediction:
    probabilities: list[tuple[str, float]]  # every class, likeliest first
    evidence: Tensor  # (7, 7) the likeliest class's activation map (Zhou et al., 2016), over the middle square
    is_like_a_class: bool

    def top(self) -> dict[str, float]:
        return dict(self.probabilities[:5])


def imagenet(name: str = "resnet50") -> Classifier:
    return Classifier(name, backbones.IMAGENET, backbones.pretrained(name))


def load(path: Path) -> Classifier:
    weights, about = saved.read(path, saved.CLASSIFIER, VERSION)
    try:
        classes = tuple(map(str, json.loads(about["classes"])))
        if about["architecture"] not in BACKBONES or len(classes) != len(weights["fc.weight"]):
            raise ValueError(about)
        likeness = Likeness.parse(about["likeness"], weights["fc.weight"].shape) if "likeness" in about else None
        return Classifier(about["architecture"], classes, resnet.build(about["architecture"], weights), likeness)
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise LabError(saved.NOT_WHOLE) from error


def predict(classifier: Classifier, image: Image.Image) -> Prediction:
    features, last = activations(classifier, image)[-1], classifier.network.fc
    maps = torch.einsum("kc,chw->khw", last.weight.detach(), features) + last.bias.detach()[:, None, None]
    probabilities = maps.mean((1, 2)).softmax(0)
    ranked = sorted(zip(classifier.classes, probabilities.tolist(), strict=True), key=lambda each: -each[1])
    is_like = classifier.likeness.admits(features.mean((1, 2))) if classifier.likeness else ranked[0][1] >= SURE
    return Prediction(ranked, maps[probabilities.argmax()], is_like)


@gpu_calls.on_cpu
@torch.no_grad()
def activations(classifier: Classifier, image: Image.Image) -> list[Tensor]:
    """(C, H, W) after the stem and each stage. In full precision, so that the downloadable script agrees."""
    x, found = tensors.normalise(backbones.square(image)[None] / 255), []
    for stage in resnet.stages(classifier.network):
        found.append((x := stage(x))[0])
    return found
