"""How a classifier does on the held-out pictures."""

from dataclasses import dataclass

import torch
from PIL import Image
from torch import Tensor

from pipelines.finetune.folders import Examples
from pipelines.images import tensors


@dataclass(frozen=True)
class Mistake:
    image: Image.Image
    truth: int
    predicted: int
    probability: float


def confusion_matrix(examples: Examples, probabilities: Tensor) -> Tensor:
    """Counts of held-out pictures, true class by predicted class."""
    count = len(examples.classes)
    cells = examples.labels[examples.held_out] * count + probabilities.argmax(1)
    return torch.bincount(cells, minlength=count**2).view(count, count)


def worst_mistakes(examples: Examples, probabilities: Tensor, count: int) -> list[Mistake]:
    """The wrong answers of which it was surest."""
    rows = examples.held_out.nonzero()[:, 0]
    truth, (probability, predicted) = examples.labels[rows], probabilities.max(1)
    wrong = [index for index in probability.argsort(descending=True).tolist() if predicted[index] != truth[index]]
    return [
        Mistake(
            tensors.as_image(examples.pictures[rows[n]] / 255), int(truth[n]), int(predicted[n]), float(probability[n])
        )
        for n in wrong[:count]
    ]
