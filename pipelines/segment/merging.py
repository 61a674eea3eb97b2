"""Merging masks by the highest claim on each pixel, in bytes and inside each one's window, so any size is cheap."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from torch import Tensor

from pipelines.boxes import Detections

Size = tuple[int, int]
Where = tuple[slice, slice]  # rows and columns
LOGIT_STEPS = 8  # a logit is kept as the byte 128 + 8·logit: logits interpolate to smooth edges
LOGIT_RANGE = 128 / LOGIT_STEPS
PROBABILITY = 1 / (1 + np.exp(-(np.arange(256) - 127.5) / LOGIT_STEPS))


def as_bytes(logits: Tensor | np.ndarray) -> np.ndarray:
    values = logits.float().cpu().numpy() if isinstance(logits, Tensor) else logits
    return (values * LOGIT_STEPS + 128).clip(0, 255).astype(np.uint8)


def as_logits(stored: np.ndarray) -> np.ndarray:
    return (stored - np.float32(127.5)) / LOGIT_STEPS


def placed(logits: np.ndarray, window: Sequence[float], picture: Size, size: Size) -> tuple[Where, Image.Image]:
    """The rows and columns of a window of the picture, once that is scaled to `size`, and its logit bytes there."""
    corners = np.multiply(window, size * 2) / (picture * 2)
    x1, y1 = (max(0, math.ceil(value - 1e-3)) for value in corners[:2])
    x2, y2 = (min(limit, math.floor(value + 1e-3)) for value, limit in zip(corners[2:], size, strict=True))
    if x2 <= x1 or y2 <= y1:
        return (slice(0, 0), slice(0, 0)), Image.new("L", (0, 0))
    part = (np.array([x1, y1, x2, y2]) - np.tile(corners[:2], 2)) / np.tile(corners[2:] - corners[:2], 2)
    left, top, right, bottom = part.clip(0, 1) * (logits.shape[::-1] * 2)
    scaled = Image.fromarray(logits).resize((x2 - x1, y2 - y1), Image.Resampling.BICUBIC, (left, top, right, bottom))
    return (slice(y1, y2), slice(x1, x2)), scaled


def on_canvas(logits: np.ndarray, window: Sequence[float], picture: Size, size: Size) -> np.ndarray:
    """As `placed`, with the lowest logit all round it."""
    canvas, (where, scaled) = np.zeros(size[::-1], np.uint8), placed(logits, window, picture, size)
    canvas[where] = np.asarray(scaled)
    return canvas


@dataclass(frozen=True)
class Masks:
    """A soft mask for each proposal, in a picture of `size`."""

    size: Size
    proposals: Detections
    windows: Tensor  # (N, 4) the part of the picture that each mask spans
    logits: Sequence[np.ndarray]  # bytes
    numbers: Mapping[str, int]  # each class's number in a label map
    ranks: Sequence[float] = ()  # added to the logits where masks overlap
    wholes: Sequence[np.ndarray] = ()  # as `logits`, of each object by itself, with whatever lies on it
    background: bool = True  # whether a pixel that no mask claims by more than a half is left unlabelled

    def pasted(self, size: Size) -> Iterator[tuple[Where, Image.Image]]:
        for logits, window in zip(self.logits, self.windows.tolist(), strict=True):
            yield placed(logits, window, self.size, size)

    def instances(self, size: Size | None = None) -> np.ndarray:
        """(H, W), in which proposal i is i + 1."""
        size, ranks = size or self.size, np.array(self.ranks or [0] * len(self.logits))
        best, winner = np.zeros(size[::-1], np.uint16), np.zeros(size[::-1], np.uint8)
        leads = (LOGIT_STEPS * (ranks - min(ranks, default=0))).round().astype(np.uint16) + 1
        for number, ((where, scaled), lead) in enumerate(zip(self.pasted(size), leads, strict=True), 1):
            logits = np.asarray(scaled)
            claim = logits + lead
            wins = (claim > best[where]) & (logits >= 128 * self.background)
            np.copyto(winner[where], np.uint8(number), where=wins)
            np.copyto(best[where], claim, where=wins)
        return winner

    def whole(self, index: int, size: Size) -> np.ndarray:
        """(H, W) logit bytes: one object, as it is cut out."""
        if not self.wholes:
            return np.uint8(255) * (self.instances(size) == index + 1)
        return on_canvas(self.wholes[index], self.windows[index].tolist(), self.size, size)

    def labels(self, instances: np.ndarray) -> np.ndarray:
        """An instance map as class numbers."""
        table = [0, *(self.numbers[label] for label in self.proposals.labels)]
        return np.asarray(Image.fromarray(instances).point(table + [0] * (256 - len(table))))

    def present(self, labels: np.ndarray) -> dict[int, str]:
        """The classes in a label map, by number."""
        names = {number: name for name, number in self.numbers.items()} | ({0: "background"} if self.background else {})
        return {number: names[number] for number, count in enumerate(Image.fromarray(labels).histogram()) if count}
