"""The pretrained classifiers, and the preprocessing that every classifier here shares."""

import copy

import torch
from PIL import Image, ImageOps
from torch import Tensor, nn
from torchvision.models import ResNet, ResNet18_Weights

from pipelines import host
from pipelines.finetune.settings import BACKBONES
from pipelines.images import tensors
from pipelines.networks import device, models, resnet

SIDE = 224
IMAGENET: tuple[str, ...] = tuple(ResNet18_Weights.IMAGENET1K_V1.meta["categories"])


def _load(name: str) -> tuple[ResNet, nn.Sequential]:
    network = resnet.build(name, models.pretrained(f"timm/{name}.a1_in1k"))
    return network, device.frozen(resnet.folded_stages(copy.deepcopy(network)))


MODELS = {name: models.Model(title, lambda name=name: _load(name)) for name, title in BACKBONES.items()}  # type: ignore[misc]


def pretrained(name: str) -> ResNet:
    """On the CPU in full precision. Copy it before training it."""
    return MODELS[name]()[0]


def frozen_stages(name: str) -> nn.Sequential:
    return MODELS[name]()[1]


def square(image: Image.Image) -> Tensor:
    """The middle square, as (3, 224, 224) bytes."""
    return tensors.as_bytes(ImageOps.fit(image, (SIDE, SIDE), Image.Resampling.BICUBIC))


@torch.no_grad()
def through(stages: nn.Module, pictures: Tensor) -> Tensor:
    """(N, 3, H, W) bytes through some frozen stages."""
    outputs = []
    for batch in pictures.split(256 if device.is_gpu() else 8):
        host.current.give_way()
        outputs.append(stages(device.place(tensors.normalise(batch.to(device.current()) / 255))))
    return torch.cat(outputs)
