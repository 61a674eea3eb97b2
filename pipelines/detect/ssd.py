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

SIDE, PRESET = 448, "ssd300"
LEVELS = grid.ssd_levels((28, 14, 7, 4), (0.07, 0.17, 0.36, 0.68), [grid.FIVE_RATIOS] * 4)
ANCHORS = grid.multiscale(LEVELS, PRESET)
WIDTH = 256
BACKGROUND_LOGIT = -math.log(99)  # where a class layer starts, since most anchors are background
LARGEST_OFFSET = 30  # beyond which a box's size would overflow

Pairs = tuple[Tensor, Tensor, Tensor, Tensor]  # normalised boxes, scores, classes and anchors, best first


def _unit(before: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, WIDTH, kernel, stride, kernel // 2), nn.BatchNorm2d(WIDTH), nn.ReLU())


class Head(nn.Module):
    """Unlike the paper's, it passes coarse maps down to finer ones, and all maps share one predictor."""

    def __init__(self, classes: int = len(VOC), tower: int = 3, reads_stride8: bool = False) -> None:
        super().__init__()
        self.classes, self.dropout = classes, nn.Dropout2d(0.15)
        self.from8 = nn.Conv2d(512, WIDTH, 2, 2) if reads_stride8 else None  # for objects of a cell or two
        self.from16, self.from32 = _unit(1024, 1), _unit(2048, 1)
        self.to64, self.to128 = _unit(WIDTH, 3, 2), _unit(WIDTH, 3, 2)
        self.tower = nn.Sequential()
        for _ in range(tower):
            self.tower.extend([nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.GroupNorm(16, WIDTH), nn.ReLU()])
        self.classify = nn.Conv2d(WIDTH, LEVELS[0].per_cell * classes, 3, padding=1)
        self.regress = nn.Conv2d(WIDTH, LEVELS[0].per_cell * 4, 3, padding=1)
        nn.init.constant_(self.classify.bias, BACKGROUND_LOGIT)  # type: ignore[arg-type]

    def forward(self, stride8: Tensor, stride16: Tensor, stride32: Tensor) -> tuple[Tensor, Tensor]:
        """→ (N, anchors, classes) logits and (N, anchors, 4) offsets, in the order of `ANCHORS`."""
        maps = [self.from16(self.dropout(stride16)), self.from32(self.dropout(stride32))]
        maps.append(self.to64(maps[-1]))
        maps.append(self.to128(maps[-1]))
        for fine in (2, 1, 0):
            maps[fine] = maps[fine] + F.interpolate(maps[fine + 1], maps[fine].shape[-2:])
        if self.from8:
            maps[0] = maps[0] + self.from8(stride8)
        maps = [self.tower(x) for x in maps]
        logits, offsets = (
            torch.cat([layer(x).permute(0, 2, 3, 1).reshape(len(x), -1, width) for x in maps], dim=1).float()
            for layer, width in ((self.classify, self.classes), (self.regress, 4))
        )
        return logits, offsets


def features(backbone: nn.Sequential, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Normalised pictures → the backbone's maps at strides 8, 16 and 32."""
    stem, first, second, third, fourth = backbone
    stride8 = second(first(stem(pixels)))
    stride16 = third(stride8)
    return stride8, stride16, fourth(stride16)


def placed(anchors: Tensor, offsets: Tensor) -> Tensor:
    return decode_offsets(anchors, offsets.clamp(-LARGEST_OFFSET, LARGEST_OFFSET))


def best_pairs(corners: Tensor, scores: Tensor) -> Pairs:
    """Of an anchor and a class, from each anchor's box and its (anchors, classes) scores."""
    best, index = scores.flatten().topk(limits.CANDIDATES)
    anchors = index // scores.shape[1]
    return corners[anchors], best, index % scores.shape[1], anchors


def as_detections(pairs: Pairs, names: tuple[str, ...]) -> Detections:
    corners, scores, classes, anchors = (each.cpu() for each in pairs)
    return Detections(corners, scores, classes, names, anchors)


@models.model("SSD")
def head() -> Head:
    return device.frozen(models.shipped_for_inference(Head, "ssd"))


MODELS, CLASSES = (detr.backbone, head), VOC


def find(search: Search) -> list[Detections]:
    return detect(search.views())


@gpu_calls.on_gpu(seconds=lambda images: VIEW_SECONDS * len(images))
def detect(images: Sequence[Image.Image]) -> list[Detections]:
    return [_detect(image) for image in images]


@torch.inference_mode()
def _detect(image: Image.Image) -> Detections:
    pixels = tensors.normalise(tensors.as_batch(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR)))
    logits, offsets = (output[0].cpu() for output in head()(*features(detr.backbone(), device.place(pixels))))
    return as_detections(best_pairs(placed(ANCHORS, offsets), logits.sigmoid()), VOC)


@dataclass(frozen=True)
class Origin:
    """Where a box came from."""

    map: int  # the feature map's side
    cell: tuple[int, int]
    anchor: list[float]  # corners in pixels
    offsets: list[float]  # that moved the anchor onto the box


def origins(found: Detections, size: tuple[int, int], levels: Sequence[grid.Level]) -> list[Origin]:
    """For each box, or for none if they did not come from anchors."""
    if found.anchors is None:
        return []
    anchors = grid.multiscale(levels, PRESET)[found.anchors] * torch.tensor(size * 2)
    offsets = encode_offsets(anchors, found.boxes).double().round(decimals=2)
    places = (grid.locate(levels, index) for index in found.anchors.tolist())
    return [
        Origin(levels[level].columns, (column, row), anchor, offset)
        for (level, column, row), anchor, offset in zip(places, anchors.round().tolist(), offsets.tolist(), strict=True)
    ]
