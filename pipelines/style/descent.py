"""L-BFGS on pixels, made to go far in a few steps. It never waits for the device."""

from collections import deque

import torch
from torch import Tensor

HISTORY = 10
LONGEST_STEP = 0.06  # root-mean-square change of a pixel
KNEE, SLOPE = 0.05, 0.8  # a spatial frequency f moves in proportion to (f + KNEE)^-SLOPE
CHROMA = 0.35  # how far hue moves, beside light


class Descent:
    """Holds a (1, 3, H, W) picture in [0, 1]. `step` takes the loss and gradient at `pixels`, and moves it."""

    def __init__(self, pixels: Tensor, first_step: float) -> None:
        self.pixels = self._best = pixels
        self._least = torch.full((), torch.inf, device=pixels.device)
        self._last: tuple[Tensor, Tensor] | None = None
        self._history: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=HISTORY)
        self._scale = torch.zeros((), device=pixels.device)
        self._first = first_step
        self._padded = [32 * (side // 32 + 2) for side in pixels.shape[-2:]]  # or opposite borders would bleed
        rows = torch.fft.fftfreq(self._padded[0], device=pixels.device)
        columns = torch.fft.rfftfreq(self._padded[1], device=pixels.device)
        self._spectrum = (torch.hypot(rows[:, None], columns) + KNEE) ** -SLOPE

    def step(self, loss: Tensor, gradient: Tensor) -> None:
        self._best = torch.where(loss < self._least, self.pixels, self._best)
        self._least = torch.fmin(self._least, loss)
        # A pixel that is pressed against black or white cannot follow its gradient.
        blocked = ((self.pixels <= 0) & (gradient > 0)) | ((self.pixels >= 1) & (gradient < 0))
        gradient = gradient.nan_to_num(0, 0, 0)
        if self._last:
            self._remember(self.pixels - self._last[0], gradient - self._last[1])
        else:
            self._scale = self._first / _rms(self._smoothed(gradient))
        self._last = self.pixels, gradient
        move = self._direction(gradient.masked_fill(blocked, 0))
        move *= (LONGEST_STEP / _rms(move)).clamp(max=1)
        sound = (loss <= 3 * self._least) & move.sum().isfinite()  # false for NaN too
        self._scale = torch.where(sound, self._scale, self._scale / 4)
        self.pixels = torch.where(sound, (self.pixels - move).clamp(0, 1), self._best)

    def _remember(self, moved: Tensor, change: Tensor) -> None:
        curvature = _dot(moved, change)
        usable = curvature > 1e-10
        self._history.append((moved, change, torch.where(usable, 1 / curvature, 0)))
        self._scale = torch.where(usable, curvature / _dot(change, self._smoothed(change)), self._scale)

    def _direction(self, gradient: Tensor) -> Tensor:
        """The two-loop recursion (Nocedal and Wright, algorithm 7.4)."""
        alphas = []
        for moved, change, rho in reversed(self._history):
            alphas.append(rho * _dot(moved, gradient))
            gradient.addcmul_(change, -alphas[-1])
        move = self._smoothed(gradient) * self._scale
        for (moved, change, rho), alpha in zip(self._history, reversed(alphas), strict=True):
            move.addcmul_(moved, alpha - rho * _dot(change, move))
        return move

    def _smoothed(self, gradient: Tensor) -> Tensor:
        """The first guess at the inverse Hessian: paintings vary most in broad shapes, and more in light than hue."""
        height, width = gradient.shape[-2:]
        spectrum = torch.fft.rfft2(gradient.mean(1, keepdim=True).lerp(gradient, CHROMA), self._padded)
        return torch.fft.irfft2(spectrum * self._spectrum, self._padded)[..., :height, :width].contiguous()


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return first.flatten() @ second.flatten()


def _rms(values: Tensor) -> Tensor:
    return values.square().mean().sqrt() + 1e-20
