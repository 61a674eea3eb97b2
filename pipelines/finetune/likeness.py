"""Whether a picture is like any of a classifier's classes. Probabilities cannot say: one of two is over half."""

import base64
from dataclasses import dataclass

import msgspec
import torch
from torch import Tensor
from torch.nn import functional as F

# To be unlike them all, it must be less alike than the oddest held-out pictures, and clearly less than most.
ODDEST, OF_ODDEST, OF_MEDIAN = 0.05, 0.9, 0.75


@dataclass(frozen=True)
class Likeness:
    """It is the cosine between a picture's pooled features and the nearest class's mean."""

    centres: Tensor  # (classes, features), of unit length, in half precision
    least: float

    @staticmethod
    def of(features: Tensor, labels: Tensor, held_out: Tensor) -> "Likeness":
        learned = F.one_hot(labels)[~held_out].T.float() @ F.normalize(features[~held_out])
        centres = F.normalize(learned).half()
        own = _cosines(features[held_out], centres)
        return Likeness(centres, min(OF_ODDEST * float(own.quantile(ODDEST)), OF_MEDIAN * float(own.median())))

    def admits(self, features: Tensor) -> bool:
        return float(_cosines(features[None], self.centres)) >= self.least

    def text(self) -> str:
        """For a file's metadata, since a script that loads its weights would refuse another tensor."""
        return msgspec.json.encode({"least": self.least, "centres": self.centres.numpy().tobytes()}).decode()

    @staticmethod
    def parse(text: str, shape: tuple[int, ...]) -> "Likeness":
        fields = msgspec.json.decode(text)
        centres = torch.frombuffer(bytearray(base64.b64decode(fields["centres"])), dtype=torch.half)
        return Likeness(centres.view(shape), float(fields["least"]))


def _cosines(features: Tensor, centres: Tensor) -> Tensor:
    return (F.normalize(features) @ centres.float().T).amax(1)
