"""A taught detector from pixels to candidates, in plain tensor operations, so that it can be exported as it runs."""

from collections.abc import Sequence

from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines.anchors import grid
from pipelines.detect import ssd
from pipelines.images import tensors
from pipelines.teach.second_look import SecondLook

SIDE = 2 * ssd.SIDE  # the second look needs the detail
TOWER = 2  # layers of the SSD's three: on a few hundred pictures the last adds only time


def as_input(image: Image.Image) -> Tensor:
    """(896, 896, 3) bytes."""
    return tensors.as_bytes(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC)).permute(1, 2, 0)


def as_batch(pixels: Tensor) -> Tensor:
    """An input as (1, 3, 896, 896), from 0 to 255."""
    return pixels[None].permute(0, 3, 1, 2).float()


def halved(pixels: Tensor) -> Tensor:
    """An input as the backbone takes it."""
    return tensors.normalise(F.avg_pool2d(as_batch(pixels), 2) / 255)


class Learned(nn.Module):
    """All that is taught, and so all that a model's file holds."""

    def __init__(
        self, classes: int, last_stage: nn.Module | None = None, second_look: SecondLook | None = None
    ) -> None:
        super().__init__()
        self.head = ssd.Head(classes, TOWER, reads_stride8=True)
        self.last_stage, self.second_look = last_stage, second_look

    def forward(self, stride8: Tensor, stride16: Tensor, stride32: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(stride8, stride16, self.last_stage(stride16) if self.last_stage else stride32)

    def candidates(self, logits: Tensor, offsets: Tensor, anchors: Tensor, pixels: Tensor | None) -> ssd.Pairs:
        """From one view's outputs. Only a second look needs its input."""
        scores, corners = logits.sigmoid(), ssd.placed(anchors, offsets)
        if self.second_look and pixels is not None:
            scores = self.second_look.rescored(as_batch(pixels), corners, scores)
        return ssd.best_pairs(corners, scores)


class Network(nn.Module):
    anchors: Tensor

    def __init__(self, backbone: nn.Sequential, learned: Learned, levels: Sequence[grid.Level]) -> None:
        super().__init__()
        self.backbone, self.learned = backbone, learned
        self.register_buffer("anchors", grid.multiscale(levels, ssd.PRESET))

    def forward(self, pixels: Tensor) -> ssd.Pairs:
        logits, offsets = self.learned(*ssd.features(self.backbone, halved(pixels)))
        return self.learned.candidates(logits[0], offsets[0], self.anchors, pixels)
