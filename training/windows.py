"""Training pictures kept on the device, and random windows cut from them there."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from pipelines import boxes
from pipelines.classes import VOID
from pipelines.images import pictures, tensors
from pipelines.networks import device


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape, device=device.current()).uniform_(low, high)


class Pictures:
    """Each picture lies in the top left of a common canvas, with its label map if it has one."""

    def __init__(self, paths: Sequence[Path], label_maps: Sequence[np.ndarray] = ()) -> None:
        with ThreadPoolExecutor() as pool:
            images = list(pool.map(lambda path: pictures.over_white(pictures.decode(path)), paths))
        self.sizes = torch.tensor([image.size for image in images], device=device.current())
        self.canvas = self.sizes.amax(0)
        width, height = self.canvas.tolist()
        # Channels: red, green, blue, whether there is any picture here, and the label.
        self._planes = torch.zeros(len(images), 5, height, width, dtype=torch.uint8, device=device.current())
        for index, image in enumerate(images):
            plane = self._planes[index, :, : image.height, : image.width]
            plane[:3], plane[3] = tensors.as_bytes(image), 1
            if label_maps:
                plane[4] = torch.from_numpy(label_maps[index])

    def draw(self, count: int) -> Tensor:
        return torch.randint(len(self.sizes), (count,), device=device.current())

    def cut(
        self, index: Tensor, windows: Tensor, size: tuple[int, int], mirror: Tensor, turn: float = 0
    ) -> tuple[Tensor, Tensor]:
        """Pixel windows (N, 4), mirrored where `mirror` is -1, turned by up to `turn` radians and recoloured.

        → normalised (N, 3, *size) pictures, 0 outside the picture, and (N, *size) labels, void there.
        """
        angle = uniform(-turn, turn, len(index))
        rotation = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], dim=1).view(-1, 2, 2)
        extent = boxes.sizes(windows) * torch.stack([mirror, torch.ones_like(mirror)], dim=1)
        pixels = torch.cat([rotation * extent[:, None], 2 * boxes.centres(windows)[:, :, None]], dim=2)
        theta = pixels / self.canvas[:, None]
        theta[:, :, 2] -= 1
        planes = self._planes[index].float()

        def sample(channels: slice, scale: int, mode: str) -> Tensor:
            grid = F.affine_grid(theta, [len(index), 1, scale * size[0], scale * size[1]], align_corners=False)
            return F.grid_sample(planes[:, channels], grid, mode, align_corners=False)

        colours = F.avg_pool2d(sample(slice(3), 2, "bilinear"), 2) / 255  # sampled twice over, against aliasing
        inside, labels = sample(slice(3, 5), 1, "nearest").unbind(1)
        return tensors.normalise(_recolour(colours)) * inside[:, None], labels.long().masked_fill(inside == 0, VOID)

    def random_windows(self, index: Tensor, extent: Tensor) -> Tensor:
        """Windows of these (N, 2) sizes: inside the picture if they are smaller, around it if larger."""
        corner = (self.sizes[index] - extent) * uniform(0, 1, len(index), 2)
        return torch.cat([corner, corner + extent], dim=1)


def random_mirror(count: int) -> Tensor:
    return torch.where(uniform(0, 1, count) < 0.5, -1.0, 1.0)


def _recolour(pixels: Tensor) -> Tensor:
    """Random saturation, contrast, tint, brightness and gamma, each picture its own."""

    def factor(spread: float, channels: int = 1) -> Tensor:
        return uniform(-spread, spread, len(pixels), channels, 1, 1).exp()

    grey = pixels.mean(1, keepdim=True)
    pixels = grey.lerp(pixels, factor(0.5) * (uniform(0, 1, len(pixels), 1, 1, 1) > 0.04))
    pixels = grey.mean((2, 3), keepdim=True).lerp(pixels, factor(0.3))
    return (pixels * factor(0.08, 3) * factor(0.3)).clamp(0, 1) ** factor(0.3)
