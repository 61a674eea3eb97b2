"""The two ways of answering a box or a click. Each gives logits over the whole picture, on one grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image

from pipelines import boxes
from pipelines.boxes import Box
from pipelines.cutout import sam
from pipelines.cutout.steps import Boxed, Click
from pipelines.images import pictures
from pipelines.images.pictures import Picture
from pipelines.segment import crops, objects, tidying
from pipelines.segment.merging import as_bytes, as_logits, on_canvas

GRID_SIDE = 768
DECONVNET_SHARE = 0.25  # of its logits, which are added to SAM's: they settle which object a box means
DECONVNET_SUREST = 8
LEANING = 0.2  # a logit, towards the object
SPILL_SHARE = 0.3  # of DeconvNet's cost: SAM is trusted with a handle that the box has missed
UNSTABLE, STABLE, STABLER = 0.5, 0.87, 0.12  # of the share of a mask that is clear of the threshold
MUCH_TRUST = 0.1  # of expected IoU
SMALL, CLOSE_UP_SIDE = 0.12, 448  # of the picture's side; pixels
CLICK_REACH = 0.08  # of the picture's side, for DeconvNet, which takes only boxes
WHOLENESS = 0.03  # of expected IoU, that a reading of a click may lack for each e-fold more area


@dataclass(frozen=True)
class DeconvNetAlone:
    picture: Picture

    @property
    def grid(self) -> tuple[int, int]:
        return pictures.fit(self.picture.size, min(GRID_SIDE, max(self.picture.size)))

    def in_box(self, step: Boxed) -> np.ndarray:
        own = objects.own_logits(self.picture, step.box, step.label)
        return as_logits(on_canvas(own, crops.windows(torch.tensor(step.box)).tolist(), self.picture.size, self.grid))

    def corrected(self, box: Box | None, clicks: Sequence[Click]) -> np.ndarray | None:
        """An object again, with these clicks on it."""
        return None

    def under(self, click: Click) -> list[np.ndarray]:
        """What may be meant by the click alone, likeliest first."""
        (x, y), reach = click.point, CLICK_REACH * max(self.picture.size)
        return [self.in_box(Boxed(True, (x - reach, y - reach, x + reach, y + reach)))]


@dataclass(frozen=True)
class WithSam(DeconvNetAlone):
    def in_box(self, step: Boxed) -> np.ndarray:
        masks, scores = sam.ask(sam.embedding_of(self.picture), self.picture.size, step.box)
        logits = self._on_grid(masks[reading := _cleanest(masks, scores)]) + LEANING
        if reading == 0:  # any other was chosen for being clear-cut as it is
            logits += DECONVNET_SHARE * super().in_box(step).clip(-DECONVNET_SUREST, DECONVNET_SUREST)
        if max(step.box[2] - step.box[0], step.box[3] - step.box[1]) < SMALL * max(self.picture.size):
            logits = (logits + self._close_up(step.box)) / 2
        return logits - SPILL_SHARE * tidying.spill_costs(step.box, (0, 0, *self.picture.size), logits.shape)

    def corrected(self, box: Box | None, clicks: Sequence[Click]) -> np.ndarray:
        return self._on_grid(sam.ask(sam.embedding_of(self.picture), self.picture.size, box, clicks)[0][0])

    def under(self, click: Click) -> list[np.ndarray]:
        masks, scores = sam.ask(sam.embedding_of(self.picture), self.picture.size, None, [Click(True, click.point)])
        merits = scores + WHOLENESS * np.log((masks > 0).sum((1, 2)) + 1)
        return [self._on_grid(masks[1 + index]) for index in np.argsort(-merits[1:])]

    def _close_up(self, box: Box) -> np.ndarray:
        """A second look at a small object, which has only a few of the whole picture's cells."""
        photo, size, corners = self.picture.rgb(), self.picture.size, torch.tensor(box)
        side = max(3 * boxes.sizes(corners).max().item(), SMALL * max(size))
        window = boxes.corners(boxes.centres(corners), torch.tensor(side)).numpy().clip(0, size * 2)
        part = tuple(window * (photo.size * 2) / (size * 2))
        embedding = sam.embed(photo.resize((CLOSE_UP_SIDE,) * 2, Image.Resampling.BICUBIC, part))
        own_size, own_box = window[2:] - window[:2], np.subtract(box, np.tile(window[:2], 2))
        logits = sam.ask(embedding, tuple(own_size.tolist()), tuple(own_box.tolist()))[0][0]
        return as_logits(on_canvas(as_bytes(logits), window.tolist(), size, self.grid))

    def _on_grid(self, logits: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(logits).resize(self.grid, Image.Resampling.BILINEAR))


def _cleanest(masks: np.ndarray, scores: np.ndarray) -> int:
    """SAM's first mask, unless that hangs between readings. Then it is one that is clear-cut, or far more trusted."""
    stabilities = (masks > 1).sum((1, 2)) / ((masks > -1).sum((1, 2)) + 1)
    clearest, trusted = int(stabilities.argmax()), int(scores.argmax())
    if stabilities[clearest] > max(STABLE, stabilities[0] + STABLER) and scores[clearest] > scores[0] - MUCH_TRUST:
        return clearest
    return trusted if stabilities[0] < UNSTABLE and scores[trusted] > scores[0] + MUCH_TRUST else 0
