"""A classifier with its classes: predictions, class-activation maps, and its file."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F
from torchvision.models import ResNet

from pipelines.errors import LabError
from pipelines.finetune import backbones
from pipelines.finetune.settings import BACKBONES
from pipelines.images import tensors
from pipelines.networks import gpu_calls, models, resnet, saved

VERSION = "1"
SCRIPT = models.ASSETS / "scripts" / "predict.py.template"


@dataclass(frozen=True)
class Classifier:
    architecture: str
    classes: tuple[str, ...]
    network: ResNet  # on the CPU

    def save(self, path: Path) -> Path:
        preprocessing = {"side": backbones.SIDE, "mean": tensors.IMAGENET_MEAN, "std": tensors.IMAGENET_STD}
        about = {"classes": json.dumps(self.classes), "preprocessing": json.dumps(preprocessing)}
        about |= {"format": saved.CLASSIFIER, "version": VERSION, "architecture": self.architecture}
        models.write_weights(self.network, path, about, torch.float32)
        return path


@dataclass(frozen=True)
class Prediction:
    probabilities: list[tuple[str, float]]  # every class, likeliest first
    evidence: Tensor  # (7, 7) the likeliest class's activation map (Zhou et al., 2016), over the middle square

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
        return Classifier(about["architecture"], classes, resnet.build(about["architecture"], weights))
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise LabError(saved.NOT_WHOLE) from error


def predict(classifier: Classifier, image: Image.Image) -> Prediction:
    probabilities, evidence = _run(classifier.network, backbones.square(image))
    return Prediction(
        sorted(zip(classifier.classes, probabilities.tolist(), strict=True), key=lambda each: -each[1]), evidence
    )


@gpu_calls.on_cpu
@torch.inference_mode()
def _run(network: ResNet, pixels: Tensor) -> tuple[Tensor, Tensor]:
    """In full precision, so that the downloadable script gives the same figures."""
    features = resnet.stages(network)(tensors.normalise(pixels[None] / 255))
    maps = F.conv2d(features, network.fc.weight[:, :, None, None], network.fc.bias)[0]
    logits = maps.mean((1, 2))
    return logits.softmax(0), maps[logits.argmax()]
