"""The training loop of every network with convolutions of our own: AdamW, a short warm-up, then a cosine decay."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping

import torch
from torch import Tensor, nn

WEIGHT_DECAY, LONGEST_GRADIENT = 0.05, 2.0


def adamw(rates: Mapping[nn.Module, float], betas: tuple[float, float] = (0.9, 0.999)) -> torch.optim.AdamW:
    """With each part's highest learning rate. Only kernels decay."""
    groups = [
        {
            "params": [each for each in part.parameters() if each.requires_grad and (each.ndim == 4) == are_kernels],
            "weight_decay": WEIGHT_DECAY if are_kernels else 0.0,
            "highest": rate,
        }
        for part, rate in rates.items()
        for are_kernels in (True, False)
    ]
    return torch.optim.AdamW(groups, betas=betas, fused=True)


def rate_share(step: int, warm_up: float, done: float) -> float:
    """Of the highest rate, when `done` of the run is."""
    return min(1, (step + 1) / warm_up) * (1 + math.cos(math.pi * done)) / 2


def descend(
    optimiser: torch.optim.Optimizer, batch_loss: Callable[[], Tensor], shares: Iterable[float]
) -> Iterator[Tensor]:
    """A step for each `rate_share`, and its loss. A loss of several terms is summed."""
    parameters = [each for group in optimiser.param_groups for each in group["params"]]
    for share in shares:
        for group in optimiser.param_groups:
            group["lr"] = share * group["highest"]
        loss = batch_loss()
        optimiser.zero_grad()
        loss.sum().backward()
        nn.utils.clip_grad_norm_(parameters, LONGEST_GRADIENT, foreach=True)
        optimiser.step()
        yield loss.detach()
