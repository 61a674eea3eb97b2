"""Moving colours between pictures."""

import torch
from PIL import Image
from torch import Tensor


def recolour(pixels: Tensor, painting: Tensor) -> Tensor:
    """Give a (1, 3, H, W) picture the painting's colour mean and covariance."""
    (mean, root), (wanted_mean, wanted_root) = _statistics(pixels), _statistics(painting)
    mapping = (wanted_root @ root.inverse()).to(pixels)
    return (mapping @ (pixels[0].flatten(1) - mean) + wanted_mean).view(pixels.shape).clamp(0, 1)


def _statistics(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """The mean, and the covariance's square root. The floor keeps grey and flat pictures invertible."""
    colours = pixels[0].flatten(1)
    variances, axes = torch.linalg.eigh(colours.cov(correction=0).cpu() + 2e-4 * torch.eye(3))
    return colours.mean(1, keepdim=True), axes @ variances.sqrt().diag() @ axes.T


def with_colours_of(photo: Image.Image, painted: Image.Image) -> Image.Image:
    """The painted picture's light and the photo's hues (Gatys et al., 2016, luminance-only transfer)."""
    return Image.merge("YCbCr", (painted.convert("L"), *photo.convert("YCbCr").split()[1:])).convert("RGB")
