"""Labels that move with their picture.

Each object's pixels are followed, whether it has a mask or only a box, so that a box never outlasts what it holds.
Objects may overlap, so the picture is cut into regions that each belong to one set of objects. The steps move a map of
coordinates, which interpolates exactly, and the regions are looked up through it at the end.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import torch
from torchvision import tv_tensors

from pipelines.labels.record import Annotation, Box, Size


@dataclass(frozen=True)
class Targets:
    annotations: Sequence[Annotation]
    has_mask: np.ndarray  # (N,) bool
    members: np.ndarray  # (N, regions) bool: which regions make up each object
    regions: np.ndarray  # (H, W), in which 0 belongs to nothing
    hulls: tv_tensors.BoundingBoxes  # as torchvision moves the boxes: finer than a pixel, but loose after a turn
    # While steps move it: (3, h, w), each pixel's x and y in `regions` times its share of the picture, and that share.
    origins: tv_tensors.Image | None = None

    @staticmethod
    def of(annotations: Sequence[Annotation], masks: Iterable[np.ndarray | None], size: Size) -> "Targets":
        """With an (H, W) bool mask, or None, for each annotation."""
        regions, members, has_mask = np.zeros(size[::-1], np.int32), np.zeros((len(annotations), 1), bool), []
        for index, (annotation, mask) in enumerate(zip(annotations, masks, strict=True)):
            has_mask.append(mask is not None and mask.any())
            where = mask if has_mask[-1] else _window(annotation.box)
            # The object's part of each region that it meets becomes a new region.
            is_met = np.bincount(regions[where].ravel(), minlength=members.shape[1]) > 0
            regions[where] = (members.shape[1] - 1 + is_met.cumsum())[regions[where]]
            parts = members[:, is_met]
            parts[index] = True
            members = np.hstack([members, parts])
        corners = torch.tensor([annotation.box for annotation in annotations], dtype=torch.float32).reshape(-1, 4)
        hulls = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=size[::-1])
        return Targets(annotations, np.array(has_mask, bool), members, regions, hulls)

    def moved(self, move: Callable[[Any], Any]) -> "Targets":
        """`move` is a transform whose random values have been drawn."""
        return replace(self, origins=move(self._origins()), hulls=move(self.hulls))

    def erased(self, top: int, left: int, height: int, width: int) -> "Targets":
        origins = self._origins().clone()
        origins[:, top : top + height, left : left + width] = 0
        return replace(self, origins=origins)

    def visible(self) -> "Targets":
        """The objects that still have a pixel, each with a box around those."""
        regions = self._moved_regions()
        extents, hulls = _extents(regions, self.members), self.hulls.numpy().astype(float)
        near = extents + (-0.5, -0.5, 0.5, 0.5)
        tight = np.hstack([np.maximum(hulls, near)[:, :2], np.minimum(hulls, near)[:, 2:]])
        boxes = np.where(self.has_mask[:, None], extents, tight).clip(0, regions.shape[::-1] * 2)
        kept = (boxes[:, 2:] - boxes[:, :2] >= 0.5).all(1)
        annotations = [
            msgspec.structs.replace(self.annotations[index], box=tuple(boxes[index].tolist()), mask=None, area=None)
            for index in np.flatnonzero(kept).tolist()
        ]
        hulls_kept = tv_tensors.wrap(self.hulls[kept], like=self.hulls)
        return Targets(annotations, self.has_mask[kept], self.members[kept], regions, hulls_kept)

    def mask(self, index: int) -> np.ndarray | None:
        """(H, W) bool, if that object has a mask."""
        return self.members[index][self.regions] if self.has_mask[index] else None

    def _origins(self) -> tv_tensors.Image:
        if self.origins is not None:
            return self.origins
        y, x = torch.meshgrid(*(torch.arange(length) + 0.5 for length in self.regions.shape), indexing="ij")
        return tv_tensors.Image(torch.stack([x, y, torch.ones_like(x)]))

    def _moved_regions(self) -> np.ndarray:
        if self.origins is None:
            return self.regions
        x, y, share = self.origins.numpy()
        height, width = self.regions.shape
        divisor = share.clip(min=0.5)
        rows, columns = (y / divisor).astype(np.int32), (x / divisor).astype(np.int32)
        return self.regions[rows.clip(0, height - 1), columns.clip(0, width - 1)] * (share > 0.5)


def _extents(regions: np.ndarray, members: np.ndarray) -> np.ndarray:
    """(N, 4) corners around each object's pixels. They are in the wrong order if it has none."""
    # Only a region's outermost pixels count, and those differ from a neighbour in their row or end it.
    is_edge = np.ones(regions.shape, bool)
    is_edge[:, 1:-1] = (regions[:, 1:-1] != regions[:, :-2]) | (regions[:, 1:-1] != regions[:, 2:])
    rows, columns = np.nonzero(is_edge)
    far, sides = max(regions.shape), []
    for values in (columns, rows, -columns - 1, -rows - 1):
        least = np.full(members.shape[1], far)
        np.minimum.at(least, regions[rows, columns], values)
        sides.append(np.where(members, least, far).min(1))
    return np.stack(sides, 1) * (1.0, 1, -1, -1)


def _window(box: Box) -> tuple[slice, slice]:
    """The rows and columns that a box touches."""
    x1, y1, x2, y2 = box
    return slice(math.floor(y1), math.ceil(y2)), slice(math.floor(x1), math.ceil(x2))
