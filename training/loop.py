"""The resumable training loop that every model shares."""

import argparse
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from pipelines.networks import device, models, optimising

FORMAT_VERSION = "1"
WARM_UP_STEPS = 150


def arguments(description: str | None, name: str, steps: int, batch: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default=Path("runs", f"{name}.safetensors"), help="the weights to write")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--minutes", type=float, default=math.inf, help="fit the schedule into this time instead")
    parser.add_argument("--start", type=Path, help="weights to start from")
    parser.add_argument("--batch", type=int, default=batch)
    return parser


class Run:
    """Counts steps, and keeps a checkpoint beside `--out` from which the same command carries on."""

    def __init__(self, options: argparse.Namespace, **parts: nn.Module | torch.optim.Optimizer) -> None:
        self.options, self.parts = options, parts
        self.step, self.seconds = 0, 0.0
        self.checkpoint = options.out.with_suffix(".checkpoint")
        self.checkpoint.parent.mkdir(parents=True, exist_ok=True)
        if self.checkpoint.exists():
            state = torch.load(self.checkpoint, map_location=device.current(), weights_only=True)
            self.step, self.seconds = state["step"], state["seconds"]
            for name, part in parts.items():
                part.load_state_dict(state[name])
        torch.manual_seed(self.step)
        torch.backends.cudnn.benchmark, torch.backends.cudnn.deterministic = True, False

    def __iter__(self) -> Iterator[float]:
        """The share of the run that is done, before each step."""
        last = saved = time.monotonic()
        while (done := max(self.step / self.options.steps, self.seconds / 60 / self.options.minutes)) < 1:
            yield done
            now = time.monotonic()
            self.step, self.seconds, last = self.step + 1, self.seconds + now - last, now
            if now - saved > 60:
                self._save_checkpoint()
                saved = now
        self._save_checkpoint()

    def log(self, **losses: Tensor) -> None:
        if self.step % 200 == 0:
            values = "  ".join(f"{name} {loss.item():.4f}" for name, loss in losses.items())
            print(f"step {self.step}  {self.seconds:.0f} s  {values}", flush=True)

    def write(self, network: nn.Module) -> None:
        metadata = {"version": FORMAT_VERSION, "steps": str(self.step), "batch": str(self.options.batch)}
        models.write_weights(network, self.options.out, metadata, torch.float16)
        print(f"Wrote {self.options.out} after {self.step} steps")

    def _save_checkpoint(self) -> None:
        state = {name: part.state_dict() for name, part in self.parts.items()}
        partial = self.checkpoint.with_suffix(".partial")
        torch.save(state | {"step": self.step, "seconds": self.seconds}, partial)
        partial.replace(self.checkpoint)


def on_device[Network: nn.Module](network: Network) -> Network:
    return network.to(device.current(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def running_average(network: nn.Module, decay: float) -> AveragedModel:
    return AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay))


def train(network: nn.Module, batch_loss: Callable[[], Tensor], options: argparse.Namespace, rate: float) -> None:
    if options.start:
        network.load_state_dict(models.read_weights(options.start)[0], strict=False)
    optimiser = optimising.adamw({on_device(network): rate})
    run = Run(options, network=network, optimiser=optimiser)
    shares = (optimising.rate_share(run.step, WARM_UP_STEPS, done) for done in run)
    for loss in optimising.descend(optimiser, batch_loss, shares):
        run.log(loss=loss.sum())
    run.write(network)
