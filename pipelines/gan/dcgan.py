"""DCGAN (Radford, Metz and Chintala, 2015): 64x64 sprites from 100 latents."""

from torch import nn
from torch.nn.utils.parametrizations import spectral_norm

LATENTS, SIDE = 100, 64
WIDTHS = (512, 256, 128, 64)


def generator() -> nn.Sequential:
    """(N, 100) → (N, 3, 64, 64) in [-1, 1]."""
    layers = nn.Sequential(nn.Unflatten(1, (LATENTS, 1, 1)))
    for before, after in zip((LATENTS, *WIDTHS), WIDTHS, strict=False):
        stride, padding = (1, 0) if before == LATENTS else (2, 1)
        convolution = nn.ConvTranspose2d(before, after, 4, stride, padding, bias=False)
        layers.extend([convolution, nn.BatchNorm2d(after), nn.ReLU()])
    return layers.extend([nn.ConvTranspose2d(WIDTHS[-1], 3, 4, 2, 1), nn.Tanh()])


def discriminator() -> nn.Sequential:
    """The generator's mirror, → (N,) logits. Spectral norm stands in for batch norm: it is steadier on small sets."""
    layers = nn.Sequential()
    for before, after in zip((3, *WIDTHS[::-1]), WIDTHS[::-1], strict=False):
        layers.extend([spectral_norm(nn.Conv2d(before, after, 4, 2, 1)), nn.LeakyReLU(0.2)])
    return layers.extend([spectral_norm(nn.Conv2d(WIDTHS[0], 1, 4)), nn.Flatten(0)])
