"""The `Detections` record and box maths. Boxes are corners, (x1, y1, x2, y2), unless stated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from pipelines import classes

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Detections:
    """Parallel CPU tensors, one row a box, in pixels of the upright original."""

    boxes: Tensor  # (N, 4)
    scores: Tensor  # (N,)
    classes: Tensor  # (N,) indices into `names`
    names: tuple[str, ...]
    anchors: Tensor | None = None  # (N,) the anchor that each box came from, if the detector has anchors

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Tensor | slice) -> "Detections":
        anchors = None if self.anchors is None else self.anchors[rows]
        return Detections(self.boxes[rows], self.scores[rows], self.classes[rows], self.names, anchors)

    @property
    def labels(self) -> list[str]:
        return [self.names[index] for index in self.classes.tolist()]

    def colours(self) -> dict[str, str]:
        """Of COCO's classes few are in one picture, and there the first keeps its colour. A visitor's own are a set."""
        are_known = set(self.labels) <= set(classes.COCO)
        return classes.palette(self.labels) if are_known else classes.palette_of_set(self.names)

    def best(self, count: int) -> "Detections":
        """The `count` best, by falling score. Ties keep their order."""
        return self[self.scores.argsort(descending=True, stable=True)[:count]]

    def placed(self, left: float, top: float, width: float, height: float) -> "Detections":
        """Normalised boxes clipped to a window, and moved into it."""
        scale, shift = torch.tensor([[width, height] * 2, [left, top] * 2])
        return replace(self, boxes=self.boxes.clamp(0, 1) * scale + shift)

    def rows(self) -> list[tuple[list[float], str, float]]:
        """Each box with its label and score."""
        return list(zip(self.boxes.tolist(), self.labels, self.scores.tolist(), strict=True))

    @staticmethod
    def joined(parts: Sequence["Detections"]) -> "Detections":
        names = tuple(dict.fromkeys(name for part in parts for name in part.names))
        names = parts[0].names if all(part.names == parts[0].names for part in parts) else names
        classes = torch.tensor([names.index(label) for part in parts for label in part.labels], dtype=torch.long)
        return Detections(torch.cat([p.boxes for p in parts]), torch.cat([p.scores for p in parts]), classes, names)

    @staticmethod
    def of(boxes: Sequence[Sequence[float]], labels: Sequence[str], scores: Sequence[float] = ()) -> "Detections":
        """From plain lists. Without scores, every box is certain."""
        names = tuple(dict.fromkeys(labels))
        return Detections(
            torch.tensor(boxes, dtype=torch.float32).reshape(-1, 4),
            torch.tensor(scores or [1.0] * len(labels)),
            torch.tensor([names.index(label) for label in labels], dtype=torch.long),
            names,
        )


def centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: Tensor) -> Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def corners(centre: Tensor, size: Tensor) -> Tensor:
    return torch.cat([centre - size / 2, centre + size / 2], dim=-1)


def mirrored(boxes: Tensor) -> Tensor:
    """Normalised boxes, as they lie in the mirrored picture."""
    x1, y1, x2, y2 = boxes.unbind(-1)
    return torch.stack([1 - x2, y1, 1 - x1, y2], dim=-1)


def iou(first: Tensor, second: Tensor) -> Tensor:
    """(..., N, 4) and (..., M, 4) → (..., N, M). Unlike torchvision's, it is 0, not NaN, for two empty boxes."""
    a, b = first.unsqueeze(-2).unbind(-1), second.unsqueeze(-3).unbind(-1)
    width = (torch.minimum(a[2], b[2]) - torch.maximum(a[0], b[0])).clamp_(min=0)
    height = (torch.minimum(a[3], b[3]) - torch.maximum(a[1], b[1])).clamp_(min=0)
    shared = width * height
    return (shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)).nan_to_num_(0)


def share_inside(first: Tensor, second: Tensor) -> Tensor:
    """(N, 4) and (M, 4) → (N, M): how much of each of the first lies in each of the second."""
    shared = torch.minimum(first[:, None, 2:], second[:, 2:]) - torch.maximum(first[:, None, :2], second[:, :2])
    return (shared.clamp_(min=0).prod(-1) / sizes(first).prod(-1, keepdim=True)).nan_to_num_(0)


def encode_offsets(anchors: Tensor, boxes: Tensor) -> Tensor:
    """What moves each anchor onto its box: 10·Δcentre/anchor size, then 5·ln(size ratio)."""
    shift = 10 * (centres(boxes) - centres(anchors)) / sizes(anchors)
    return torch.cat([shift, 5 * torch.log(sizes(boxes).clamp(min=1e-9) / sizes(anchors))], dim=-1)


def decode_offsets(anchors: Tensor, offsets: Tensor) -> Tensor:
    """The inverse of `encode_offsets`."""
    centre = centres(anchors) + offsets[..., :2] / 10 * sizes(anchors)
    return corners(centre, sizes(anchors) * torch.exp(offsets[..., 2:] / 5))
