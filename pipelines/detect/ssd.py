"""Our single-shot detector: an anchor-based multiscale head on DETR's frozen ResNet-50, for VOC's 20 classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines import limits
from pipelines.anchors import grid
from pipelines.boxes import Detections, decode_offsets, encode_offsets
from pipelines.classes import VOC
from pipelines.detect import detr
from pipelines.detect.search import VIEW_SECONDS, Search
from pipelines.images import tensors
from pipelines.networks import device, gpu_calls, models
from pipelines.networks.convolution import fold_batch_norms

SIDE = 448
LEVELS = grid.ssd_levels((28, 14, 7, 4), (0.07, 0.17, 0.36, 0.68), [grid.FIVE_RATIOS] * 4)
ANCHORS = grid.multiscale(LEVELS, "ssd300")
WIDTH = 256


def _unit(before: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, WIDTH, kernel, stride, kernel // 2), nn.BatchNorm2d(WIDTH), nn.ReLU())


class Head(nn.Module):
    """Unlike the paper's, it passes coarse maps down to finer ones, and all maps share one predictor."""

    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout2d(0.15)
        self.from16, self.from32 = _unit(1024, 1), _unit(2048, 1)
        self.to64, self.to128 = _unit(WIDTH, 3, 2), _unit(WIDTH, 3, 2)
        self.tower = nn.Sequential()
        for _ in range(3):
            self.tower.extend([nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.GroupNorm(16, WIDTH), nn.ReLU()])
        self.classify = nn.Conv2d(WIDTH, LEVELS[0].per_cell * len(VOC), 3, padding=1)
        self.regress = nn.Conv2d(WIDTH, LEVELS[0].per_cell * 4, 3, padding=1)
        nn.init.constant_(self.classify.bias, -math.log(99))  # type: ignore[arg-type]  # most anchors are background

    def forward(self, stride16: Tensor, stride32: Tensor) -> tuple[Tensor, Tensor]:
        """→ (N, anchors, 20) logits and (N, anchors, 4) offsets, in the order of `ANCHORS`."""
        maps = [self.from16(self.dropout(stride16)), self.from32(self.dropout(stride32))]
        maps.append(self.to64(maps[-1]))
        maps.append(self.to128(maps[-1]))
        for fine in (2, 1, 0):
            maps[fine] = maps[fine] + F.interpolate(maps[fine + 1], maps[fine].shape[-2:])
        maps = [self.tower(x) for x in maps]
        logits, offsets = (
            torch.cat([layer(x).permute(0, 2, 3, 1).reshape(len(x), -1, width) for x in maps], dim=1).float()
            for layer, width in ((self.classify, len(VOC)), (self.regress, 4))
        )
        return logits, offsets


def features(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """Normalised pictures → the backbone's maps at strides 16 and 32."""
    *early, last = detr.backbone()
    x = device.place(pixels)
    for stage in early:
        x = stage(x)
    return x, last(x)


@models.model("SSD")
def head() -> Head:
    with torch.device("meta"):
        network = Head()
    fold_batch_norms(models.shipped(network, "ssd"))
    return device.frozen(network)


MODELS, CLASSES = (detr.backbone, head), VOC


def find(search: Search) -> list[Detections]:
    return detect(search.views())


@gpu_calls.on_gpu(seconds=lambda images: VIEW_SECONDS * len(images))
def detect(images: Sequence[Image.Image]) -> list[Detections]:
    return [_detect(image) for image in images]


@torch.inference_mode()
def _detect(image: Image.Image) -> Detections:
    """The best-scored (anchor, class) pairs, with normalised boxes."""
    pixels = tensors.normalise(tensors.as_batch(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR)))
    logits, offsets = (output[0].cpu() for output in head()(*features(pixels)))
    best, index = logits.flatten().topk(limits.CANDIDATES)
    anchors, classes = index // len(VOC), index % len(VOC)
    return Detections(decode_offsets(ANCHORS[anchors], offsets[anchors]), best.sigmoid(), classes, VOC, anchors)


@dataclass(frozen=True)
class Origin:
    """Where a box came from."""

    map: int  # the feature map's side
    cell: tuple[int, int]
    anchor: list[float]  # corners in pixels
    offsets: list[float]  # that moved the anchor onto the box


def origins(found: Detections, size: tuple[int, int]) -> list[Origin]:
    """For each box, or for none if they did not come from this detector's anchors."""
    if found.anchors is None:
        return []
    anchors = ANCHORS[found.anchors] * torch.tensor(size * 2)
    offsets = encode_offsets(anchors, found.boxes).double().round(decimals=2)
    places = (grid.locate(LEVELS, index) for index in found.anchors.tolist())
    return [
        Origin(LEVELS[level].columns, (column, row), anchor, offset)
        for (level, column, row), anchor, offset in zip(places, anchors.round().tolist(), offsets.tolist(), strict=True)
    ]
