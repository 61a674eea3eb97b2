"""Fitting sizes and ratios to labelled boxes.

A box is covered if some anchor, centred on it, has an IoU of at least 0.5. Position is ignored,
as it may be on the per-pixel grid.
"""

from dataclasses import dataclass, replace

import numpy as np

from pipelines.anchors import grid

COVERED = 0.5
ROUNDS, POPULATION, ELITE = 30, 96, 12


@dataclass(frozen=True)
class Fit:
    level: grid.Level
    shapes: np.ndarray  # (n + m - 1, 2)
    coverage: float
    mean_iou: float

    def document(self) -> dict[str, object]:
        numbers = {"sizes": self.level.sizes, "ratios": self.level.ratios}
        shapes = self.shapes.astype(float).round(5).tolist()
        return {**numbers, "shapes": shapes, "coverage": self.coverage, "mean_iou": self.mean_iou}


def box_shapes(sizes: np.ndarray, preset: str) -> np.ndarray:
    """From (N, 4) sizes of boxes and their pictures, in the preset's units: d2l measures against the height alone."""
    return sizes[:, :2] / sizes[:, [3, 3] if preset == "d2l" else [2, 3]]


def assess(level: grid.Level, shapes: np.ndarray, preset: str) -> Fit:
    best = overlaps(level, shapes, preset)
    return Fit(level, grid.shapes(level, preset).numpy(), float((best >= COVERED).mean()), float(best.mean()))


def overlaps(level: grid.Level, shapes: np.ndarray, preset: str) -> np.ndarray:
    """Each box's IoU with the level's best anchor for it."""
    return _best_iou(grid.shapes(level, preset).float().numpy(), shapes)


def improve(level: grid.Level, shapes: np.ndarray, preset: str) -> Fit:
    """As many sizes and ratios as `level` has, chosen by the cross-entropy method. Never covers less."""
    bins, counts = np.unique(np.round(np.log(shapes) * 10) @ [1, 1j], return_counts=True)  # the search sees a histogram
    typical, weights = np.exp(np.stack([bins.real, bins.imag], 1) / 10).astype(np.float32), counts / counts.sum()
    n, m, random = len(level.sizes), len(level.ratios), np.random.default_rng(0)
    size, ratio = np.log(shapes.prod(1)) / 2, np.log(shapes[:, 0] / shapes[:, 1])
    low, high = np.log([0.001] * n + [0.01] * m), np.log([2] * n + [100] * m)
    by_size, by_ratio = np.r_[0:n, [0] * (m - 1)].astype(int), n + np.r_[[0] * n, 1:m].astype(int)
    fits = [assess(level, shapes, preset)]
    # Only the first size gets every ratio, so try a small, a middling and a large size in that place.
    for first in {0, n // 2, n - 1}:
        mean = np.r_[np.roll(_quantiles(size, n), -first), np.roll(_quantiles(ratio, m), -(m // 2))]
        spread = np.full(n + m, 0.4)
        for _ in range(ROUNDS):
            tried = (mean + spread * random.standard_normal((POPULATION, n + m))).clip(low, high)
            s, root = np.exp(tried[:, by_size]), np.exp(tried[:, by_ratio] / 2)
            best = _best_iou(np.stack([s * root, s / root], -1).astype(np.float32), typical)
            merit = (((best - COVERED) * 15 + 0.5).clip(0, 1) + 0.5 * best) @ weights
            elite = tried[np.argsort(-merit)[:ELITE]]
            mean, spread = elite.mean(0), 0.6 * elite.std(0) + 0.4 * spread
        values = [float(f"{value:.3g}") for value in np.exp(mean)]
        fits.append(assess(replace(level, sizes=tuple(values[:n]), ratios=tuple(values[n:])), shapes, preset))
    return max(fits, key=lambda fit: (fit.coverage, fit.mean_iou))


def _quantiles(values: np.ndarray, count: int) -> np.ndarray:
    return np.quantile(values, (np.arange(count) + 0.5) / count)


def _best_iou(anchors: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """(..., K, 2) and (N, 2) widths and heights → (..., N)."""
    width, height = anchors[..., 0, None], anchors[..., 1, None]
    shared = np.minimum(width, shapes[:, 0]) * np.minimum(height, shapes[:, 1])
    return (shared / (width * height + shapes.prod(1) - shared)).max(-2)
