"""Training a head that labels whole pictures: what the street DeconvNet and FCN-8s share."""

import argparse

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines.classes import VOID
from pipelines.networks import device, vgg
from training import loop
from training.windows import Pictures, random_mirror, uniform


def scene_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy plus one minus the classes' mean soft IoU, so that rare classes count."""
    log_guess = logits.float().log_softmax(1)
    guess = log_guess.exp() * (labels != VOID)[:, None]
    truth = labels[:, None] == torch.arange(len(weights), device=labels.device)[:, None, None]
    shared, area = (guess * truth).sum((0, 2, 3)), truth.sum((0, 2, 3))
    present = weights * (area > 0)
    overlap = (shared / (guess.sum((0, 2, 3)) + area - shared + 1) * present).sum() / present.sum()
    return F.nll_loss(log_guess, labels, weights, ignore_index=VOID) + 1 - overlap


def train(head: nn.Module, store: Pictures, weights: Tensor, side: int, options: argparse.Namespace) -> None:
    count, weights = options.batch, weights.to(device.current())

    def batch_loss() -> Tensor:
        index = store.draw(count)
        extent = side * (uniform(-0.55, 0.35, count, 1) + uniform(-0.1, 0.1, count, 2)).exp()
        pixels, labels = store.cut(index, store.random_windows(index, extent), (side, side), random_mirror(count), 0.06)
        with device.autocast():
            logits = head(vgg.vgg16().encode(device.place(pixels)))
        return scene_loss(logits, labels, weights)

    loop.train(head, batch_loss, options, rate=3e-3)
