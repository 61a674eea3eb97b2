"""FCN-8s (Long, Shelhamer and Darrell, 2015) on the same encoder: what DeconvNet's paper compares itself with."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines.classes import VOC
from pipelines.networks import device, models
from pipelines.networks.vgg import CHANNELS, Block


class Fcn8s(nn.Module):
    """Scores at stride 32, refined by pool4's and pool3's, then enlarged eight times.

    fc6 and fc7 are far narrower than the paper's 4,096, and its learned upsampling is bilinear here.
    """

    def __init__(self, classes: int = 1 + len(VOC), width: int = 512) -> None:
        super().__init__()
        self.score32 = nn.Sequential(
            nn.Conv2d(CHANNELS[4], width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU(), nn.Dropout2d(0.2),
            nn.Conv2d(width, width // 2, 3, padding=2, dilation=2), nn.BatchNorm2d(width // 2), nn.ReLU(),
            nn.Conv2d(width // 2, classes, 1),
        )  # fmt: skip
        self.score16, self.score8 = (
            nn.Sequential(nn.BatchNorm2d(channels), nn.Conv2d(channels, classes, 1))
            for channels in (CHANNELS[3], CHANNELS[2])
        )

    def forward(self, blocks: list[Block]) -> Tensor:
        """→ (N, classes, H, W) logits."""
        x = self.score32(blocks[4].pooled)
        for score, block in ((self.score16, blocks[3]), (self.score8, blocks[2])):
            x = F.interpolate(x, block.pooled.shape[-2:], mode="bilinear") + score(block.pooled)
        return F.interpolate(x, blocks[0].activation.shape[-2:], mode="bilinear")


@models.model("FCN-8s")
def head() -> Fcn8s:
    with torch.device("meta"):
        network = Fcn8s()
    return device.frozen(models.shipped(network, "fcn"))
