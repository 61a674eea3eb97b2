"""Seeds that hold while other visitors draw random numbers too."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_DRAWING = {
    "rand", "randn", "randint", "randperm", "multinomial", "bernoulli", "bernoulli_",
    "uniform_", "normal_", "kaiming_uniform_", "kaiming_normal_",
}  # fmt: skip


class Seeded(TorchFunctionMode):
    """Inside this context, this thread's CPU draws are those that follow `torch.manual_seed(seed)`.

    torchvision's transforms and torch's initialisers draw from the global generator, which all
    threads share. This hands each draw a private generator instead, so no lock is needed.
    """

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._generator = torch.Generator().manual_seed(seed)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        name = getattr(func, "__name__", "")
        if name == "randn_like":
            return torch.empty_like(*args, **kwargs).normal_(generator=self._generator)
        if name in _DRAWING and kwargs.get("generator") is None:
            kwargs["generator"] = self._generator
        return func(*args, **kwargs)
