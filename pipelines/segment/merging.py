"""Merging masks by the per-pixel maximum, in bytes and inside each one's own window, so that any size is cheap."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image
from torch import Tensor

from pipelines.boxes import Detections

Size = tuple[int, int]
LOGIT_STEPS = 16  # a logit is kept as the byte 128 + 16·logit: logits interpolate to smooth edges
PROBABILITY = 1 / (1 + np.exp(-(np.arange(256) - 127.5) / LOGIT_STEPS))


def as_bytes(logits: Tensor) -> np.ndarray:
    return (logits.float() * LOGIT_STEPS + 128).clamp(0, 255).byte().cpu().numpy()


@dataclass(frozen=True)
class Masks:
    """A soft mask for each proposal, in a picture of `size`."""

    size: Size
    proposals: Detections
    windows: Tensor  # (N, 4) the part of the picture that each mask spans
    logits: np.ndarray  # (N, h, w) bytes
    numbers: Mapping[str, int]  # each class's number in a label map
    background: bool = True  # whether a pixel that no mask claims by more than a half is left unlabelled

    def pasted(self, size: Size) -> Iterator[tuple[tuple[slice, slice], Image.Image]]:
        """Each mask's rows and columns in the picture scaled to `size`, and its logit bytes there."""
        for logits, window in zip(
            self.logits, self.windows.double().numpy() * (size * 2) / (self.size * 2), strict=True
        ):
            x1, y1 = (max(0, math.ceil(value - 1e-3)) for value in window[:2])
            x2, y2 = (min(limit, math.floor(value + 1e-3)) for value, limit in zip(window[2:], size, strict=True))
            if x2 <= x1 or y2 <= y1:
                yield (slice(0, 0), slice(0, 0)), Image.new("L", (0, 0))
                continue
            part = (np.array([x1, y1, x2, y2]) - np.tile(window[:2], 2)) / np.tile(window[2:] - window[:2], 2)
            left, top, right, bottom = part.clip(0, 1) * (logits.shape[::-1] * 2)
            scaled = Image.fromarray(logits).resize(
                (x2 - x1, y2 - y1), Image.Resampling.BICUBIC, (left, top, right, bottom)
            )
            yield (slice(y1, y2), slice(x1, x2)), scaled

    def instances(self, size: Size | None = None) -> np.ndarray:
        """(H, W), in which proposal i is i + 1. Where masks overlap, probability times score decides."""
        size = size or self.size
        best, winner = np.zeros(size[::-1], np.uint8), np.full(size[::-1], not self.background, np.uint8)
        for number, ((where, logits), score) in enumerate(
            zip(self.pasted(size), self.proposals.scores.tolist(), strict=True), 1
        ):
            table = np.ceil(255 * PROBABILITY * score) * ((0.5 if self.background else 0) < PROBABILITY)
            claim = np.asarray(logits.point(table.astype(int).tolist()))
            np.copyto(winner[where], number, where=claim > best[where], casting="unsafe")
            np.maximum(best[where], claim, out=best[where])
        return winner

    def labels(self, instances: np.ndarray) -> np.ndarray:
        """An instance map as class numbers."""
        table = [0, *(self.numbers[label] for label in self.proposals.labels)]
        return np.asarray(Image.fromarray(instances).point(table + [0] * (256 - len(table))))

    def present(self, labels: np.ndarray) -> dict[int, str]:
        """The classes in a label map, by number."""
        names = {number: name for name, number in self.numbers.items()} | ({0: "background"} if self.background else {})
        return {number: names[number] for number, count in enumerate(Image.fromarray(labels).histogram()) if count}
