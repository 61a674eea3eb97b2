"""A classifier that looks at each box closely, for classes that differ only in fine detail."""

import copy
import math

import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import nms, roi_align

from pipelines import boxes
from pipelines.finetune import backbones
from pipelines.images import tensors
from pipelines.networks import device, resnet

SIDE, WINDOW = 128, 1.1  # a crop's pixels, and its side in the box's
KEPT_SIDE, KEPT_WINDOW = 168, 1.4  # the same for a training crop, which leaves room to turn and shift it
BEST_ANCHORS, MOST_LOOKS, LEAST_SCORE = 600, 32, 0.1
OWN_SAY = 0.15  # the head's share in a box's class
BATCH = 16


class SecondLook(nn.Module):
    """ResNet-18 without its last stage, which costs a third of the time and adds nothing on small crops."""

    def __init__(self, classes: int, source: torchvision.models.ResNet | None = None) -> None:
        super().__init__()
        stages = resnet.stages(source or torchvision.models.resnet18())
        self.frozen, self.body, self.classify = stages[:2], stages[2:4], nn.Linear(256, classes)

    @staticmethod
    def pretrained(classes: int) -> "SecondLook":
        look = SecondLook(classes, copy.deepcopy(backbones.pretrained("resnet18")))
        look.frozen.requires_grad_(False)
        look.body.requires_grad_(True).train()
        return look

    def forward(self, crops: Tensor) -> Tensor:
        """(N, 3, 128, 128), from 0 to 255 → logits."""
        x = tensors.normalise(crops / 255).contiguous(memory_format=torch.channels_last)
        return self.classify(self.body(self.frozen(x)).mean((2, 3))).float()

    def rescored(self, picture: Tensor, corners: Tensor, scores: Tensor) -> Tensor:
        """(anchors, classes) scores. Each object is looked at once, and the anchors on it share that answer."""
        total = scores.sum(1)
        sureness, best = total.clamp(max=1).topk(BEST_ANCHORS)
        leaders = nms(corners[best], total[best], 0.5)
        # The best is looked at however unsure, since ONNX runtimes refuse an empty batch.
        leaders = leaders[sureness[leaders] >= sureness[0].clamp(max=LEAST_SCORE)]
        torch._check(leaders.shape[0] > 0)
        looked_at = corners[best[leaders[:MOST_LOOKS]]]
        probabilities = self(cut(picture, looked_at, WINDOW, SIDE)).softmax(1)
        overlap, nearest = boxes.iou(corners, looked_at).max(1)
        own = scores / (total[:, None] + 1e-9)
        blended = total.clamp(max=1)[:, None] * ((1 - OWN_SAY) * probabilities[nearest] + OWN_SAY * own)
        return torch.where(overlap[:, None] > 0.5, blended, scores)


def cut(picture: Tensor, corners: Tensor, window: float, side: int) -> Tensor:
    """(1, 3, H, H) and (N, 4) normalised boxes → (N, 3, side, side)."""
    windows = boxes.corners(boxes.centres(corners), boxes.sizes(corners) * window) * picture.shape[-1]
    return roi_align(picture, F.pad(windows, (1, 0)), side, sampling_ratio=2, aligned=True)


def kept_crops(picture: Tensor, corners: Tensor) -> Tensor:
    return cut(picture, corners, KEPT_WINDOW, KEPT_SIDE).byte()


def batch_loss(look: SecondLook, crops: Tensor, classes: Tensor, draws: torch.Generator) -> Tensor:
    """On some of the `kept_crops`, drawn so that rare classes come up more often."""
    rows = torch.multinomial(classes.bincount()[classes] ** -0.5, BATCH, replacement=True, generator=draws)
    varied = _varied(crops[rows].to(device.current()).float(), draws)
    with device.autocast():
        logits = look(varied)
    return F.cross_entropy(logits, classes[rows].to(device.current()), label_smoothing=0.05)


def _varied(crops: Tensor, draws: torch.Generator) -> Tensor:
    """Turned, zoomed, shifted and lit anew. Never mirrored, since the detail may be lettering."""

    def within(limit: float, *shape: int) -> Tensor:
        return limit * (2 * torch.rand(len(crops), *shape, generator=draws) - 1)

    angle = within(0.3) + math.pi / 2 * torch.randint(4, (len(crops),), generator=draws)
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
    zoom = (within(0.1, 1, 1) + within(0.06, 1, 2)).exp() * WINDOW / KEPT_WINDOW
    move = torch.cat([turn * zoom, within(0.06, 2, 1)], 2).to(crops.device)
    places = F.affine_grid(move, [len(crops), 3, SIDE, SIDE], align_corners=False)
    light = (within(0.3, 1, 1, 1) + within(0.06, 3, 1, 1)).exp().to(crops.device)
    return (F.grid_sample(crops, places, padding_mode="border", align_corners=False) * light).clamp(max=255)
