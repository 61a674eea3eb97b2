"""ResNets from pretrained weights: DETR's backbone and the classifiers."""

import torch
import torchvision
from torch import Tensor, nn
from torchvision.models.resnet import Bottleneck

from pipelines.networks import models
from pipelines.networks.convolution import conv_relu, fold_batch_norms


def build(name: str, weights: dict[str, Tensor]) -> torchvision.models.ResNet:
    """torchvision's `name` (resnet18, resnet50) with these weights, which need not include the last layer."""
    with torch.device("meta"):
        network = torchvision.models.get_model(name)
        network.fc = (
            nn.Linear(network.fc.in_features, len(weights["fc.weight"])) if "fc.weight" in weights else nn.Identity()
        )
    counters = {key: torch.tensor(0) for key in network.state_dict() if key.endswith("num_batches_tracked")}
    return models.fill(network, counters | weights)


def stages(network: torchvision.models.ResNet) -> nn.Sequential:
    """The stem and the four layers, at strides 4, 4, 8, 16 and 32. They share the network's weights."""
    stem = nn.Sequential(network.conv1, network.bn1, network.relu, network.maxpool)
    return nn.Sequential(stem, network.layer1, network.layer2, network.layer3, network.layer4)


def folded_stages(network: torchvision.models.ResNet) -> nn.Sequential:
    """`stages` for inference only. This changes the network."""
    fold_batch_norms(network)
    return stages(network)


def empty_last_stage() -> nn.Module:
    """The last of a ResNet-50's `folded_stages`, to be filled."""
    with torch.device("meta"):
        return folded_stages(torchvision.models.resnet50())[-1]


def fused(folded: nn.Sequential) -> nn.Sequential:
    """For the `folded_stages` of a ResNet-50 through which no gradient will pass."""
    stem, *layers = folded
    return nn.Sequential(stem, *(nn.Sequential(*map(_FusedBottleneck, layer.children())) for layer in layers))


class _FusedBottleneck(nn.Module):
    """It may overwrite its input, but not if it is the first of its layer."""

    def __init__(self, block: Bottleneck) -> None:
        super().__init__()
        self.conv1, self.conv2, self.conv3, self.downsample = block.conv1, block.conv2, block.conv3, block.downsample

    def forward(self, x: Tensor) -> Tensor:
        inner = conv_relu(self.conv2, conv_relu(self.conv1, x))
        return conv_relu(self.conv3, inner, onto=self.downsample(x) if self.downsample else x)
