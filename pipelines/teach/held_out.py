"""The held-out pictures of a run, whose features are kept for scoring it again and again."""

from collections.abc import Iterator

import torch
from PIL import Image

from pipelines import host
from pipelines.boxes import Detections
from pipelines.detect import ssd, tiling
from pipelines.labels.record import LabelledImage
from pipelines.networks import device
from pipelines.teach import features, network, scoring, views
from pipelines.teach.features import Features
from pipelines.teach.learner import Learner
from pipelines.teach.splitting import Split


class HeldOut:
    def __init__(self, split: Split) -> None:
        self._split = split
        self._features: list[list[Features]] = []

    def look(self) -> Iterator[None]:
        """A step for each picture. It must have ended before the first `score`."""
        for image in self._split.held_out:
            self._features.append([features.of_view(view) for view in self._views(image)])
            yield

    def score(self, learner: Learner) -> scoring.Scores:
        pairs = zip(self._split.held_out, self._features, strict=True)
        return scoring.score(self._split.held_out, [self._candidates(learner, *pair) for pair in pairs])

    def _views(self, image: LabelledImage) -> list[Image.Image]:
        """As Detect would take them."""
        assert image.size
        photo = views.opened(image, self._split.tiled)
        return tiling.cut(photo, image.size) if self._split.tiled else [photo]

    @torch.no_grad()
    def _candidates(self, learner: Learner, image: LabelledImage, maps: list[Features]) -> Detections:
        assert image.size
        host.current.give_way()
        learned, found = learner.learned, []
        for each, view in zip(maps, self._views(image) if learned.second_look else [None] * len(maps), strict=True):
            pixels = network.as_input(view).to(device.current()) if view else None
            with device.autocast():
                logits, offsets = learned(*features.batch([each]))
            pairs = learned.candidates(logits[0], offsets[0], learner.anchors, pixels)
            found.append(ssd.as_detections(pairs, self._split.classes))
        return tiling.combine(found, image.size)
