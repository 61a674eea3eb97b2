"""A small U-Net that moves a rough mask's edge onto the object's, and unmixes the pixels there.

It is given each side's colours as well as the picture, so it need not know what the object is.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines.matting.surroundings import blurred, coarse, fine, spread
from pipelines.networks import device, models

WIDTHS = (16, 32, 48, 64)
MULTIPLE = 2 ** (len(WIDTHS) - 1)  # of the sides that it takes
CLEARING = 8  # a pixel's colour is changed in full once 1/8 of it is background, and an opaque one's never


def _layer(before: int, after: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class Matter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps = list(zip(WIDTHS, WIDTHS[1:], strict=False))
        self.enter = nn.Sequential(_layer(16, WIDTHS[0]), _layer(WIDTHS[0], WIDTHS[0]))
        self.down = nn.ModuleList(nn.Sequential(_layer(a, b, 2), _layer(b, b)) for a, b in steps)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(steps))
        self.up = nn.ModuleList(_layer(a, a) for a, _ in reversed(steps))
        self.mix = nn.Sequential(nn.Conv2d(2 * WIDTHS[0], 32, 1), nn.ReLU(inplace=True))
        self.leave = nn.Conv2d(32, 4, 3, padding=1)

    def forward(self, pixels: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """(N, 3, H, W) in [0, 1] and an (N, 1, H, W) mask → alpha, which may overshoot, and the object's colours."""
        small, share = coarse(pixels), coarse(mask)
        near, wide = blurred(share, 2), blurred(share, 5)
        inside, outside = (spread(small, a * b**4, 3, 10) for a, b in ((share, near), (1 - share, 1 - near)))
        inside, outside, near, wide = fine(torch.cat([inside, outside, near, wide], 1), pixels).split([3, 3, 1, 1], 1)
        from_inside, from_outside, contrast = pixels - inside, pixels - outside, inside - outside
        far_inside, far_outside, apart = (_dot(each, each) for each in (from_inside, from_outside, contrast))
        clues = (
            2 * pixels - 1, 3 * from_inside, 3 * from_outside, 2 * mask - 1, 2 * near - 1, 2 * wide - 1, apart.sqrt(),
            ((far_outside - far_inside) / (apart + 0.01)).clamp(-2, 2),  # how far it is from one colour to the other
            (far_outside - far_inside) / (far_outside + far_inside + 0.002),
            (far_inside + far_outside - apart).clamp(-1, 1),  # above 0 if it is no mixture of the two
        )  # fmt: skip
        shift, to_inside, off_outside, along = self._u_net(torch.cat(clues, 1)).float().split(1, 1)
        alpha = mask + shift
        change = along * contrast + off_outside * from_outside - to_inside * from_inside
        return alpha, pixels + change * (CLEARING * (1 - alpha.detach())).clamp(0, 1)

    def _u_net(self, clues: Tensor) -> Tensor:
        clues = clues.to(self.leave.weight.dtype, memory_format=torch.channels_last)
        maps = [self.enter(clues)]
        for layers in self.down:
            maps.append(layers(maps[-1]))
        x = maps.pop()
        for narrow, layer in zip(self.narrow, self.up, strict=True):
            x = layer(F.interpolate(narrow(x), scale_factor=2) + maps.pop())
        return self.leave(self.mix(torch.cat([x, clues], 1)))


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)


@models.model("Matting")
def matter() -> Matter:
    return device.frozen_on_cpu(models.shipped_for_inference(Matter, "matting"))
