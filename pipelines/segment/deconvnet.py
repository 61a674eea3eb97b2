"""DeconvNet: VGG-16, then its mirror image, which unpools by the recorded switches."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines.networks import device, models
from pipelines.networks.vgg import CHANNELS, Block, Vgg, vgg16


@dataclass(frozen=True)
class Design:
    """The shape of a decoder.

    `levels` runs coarse to fine. Each gives the channels after unpooling, then after each transposed
    convolution. The very last number is the count of classes.
    """

    levels: tuple[tuple[int, ...], ...]
    dense: int = 0  # units between the two fully connected layers, which fix the picture size
    dense_map: tuple[int, int] = (11, 15)  # the bottleneck's height and width, for those layers
    context: int = 0  # channels of a convolutional middle, which takes any size
    links: bool = False  # not in the paper: add each encoder block's activation after unpooling
    hints: int = 0  # not in the paper: rows of the embeddings that say what to look for, by weighing the deep channels


FULL = Design(
    levels=((512, 512, 512, 512), (512, 512, 512, 256), (256, 256, 256, 128), (128, 128, 64), (64, 64, 12)),
    dense=4096,
)
_SLIM = ((192, 192, 192, 160), (160, 160, 128, 96), (96, 80, 64, 48), (48, 32, 32))
OBJECTS = Design(levels=(*_SLIM, (16, 16, 1)), context=256, links=True, hints=23)
STREET = Design(levels=(*_SLIM, (32, 32, 12)), context=256, links=True)


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d, relu: bool = True) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.ReLU(inplace=True) if relu else nn.Identity())


def _project(before: int, after: int) -> nn.Sequential:
    return _normalised(nn.Conv2d(before, after, 1, bias=False), relu=False)


class Level(nn.Module):
    """One decoder block. Switches exist per encoder channel, so a slim one widens, unpools and narrows again."""

    def __init__(self, before: int, encoded: int, widths: tuple[int, ...], links: bool, last: bool) -> None:
        super().__init__()
        self.widen = nn.Identity() if before == encoded else nn.Conv2d(before, encoded, 1)
        self.narrow = nn.Identity() if widths[0] == encoded else _project(encoded, widths[0])
        self.link = _project(encoded, widths[0]) if links else None
        layers = [nn.ConvTranspose2d(a, b, 3, padding=1) for a, b in zip(widths, widths[1:], strict=False)]
        self.deconvolutions = nn.ModuleList(
            layer if last and layer is layers[-1] else _normalised(layer) for layer in layers
        )

    def forward(self, x: Tensor, block: Block) -> Iterator[tuple[str, Tensor]]:
        # The size before pooling settles whether an odd side was 2n - 1 or 2n.
        x = F.max_unpool2d(self.widen(x), block.switches, 2, output_size=block.activation.shape[-2:])  # type: ignore[arg-type]
        yield "unpool", x
        x = self.narrow(x)
        if self.link:
            x = (x + self.link(block.activation)).relu_()
        for layer in self.deconvolutions:
            x = layer(x)
            yield "deconv", x


class Decoder(nn.Module):
    """From the encoder's blocks to (N, classes, H, W) logits."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        width = design.context or CHANNELS[-1]
        self.enter = _normalised(nn.Conv2d(CHANNELS[-1], width, 1)) if design.context else nn.Identity()
        self.hints = nn.Embedding(design.hints, width, padding_idx=0) if design.hints else None
        self.gates = (
            nn.Embedding.from_pretrained(torch.zeros(design.hints, 3 * CHANNELS[-1]), False, 0)
            if design.hints
            else None
        )
        self.middle = nn.Sequential()
        if design.dense:
            shape = (width, *design.dense_map)
            self.middle += nn.Sequential(
                nn.Flatten(), nn.Linear(math.prod(shape), design.dense), nn.ReLU(),
                nn.Linear(design.dense, math.prod(shape)), nn.ReLU(), nn.Unflatten(1, shape),
            )  # fmt: skip
        if design.context:
            self.middle.extend(_normalised(nn.Conv2d(width, width, 3, padding=d, dilation=d)) for d in (1, 2))
        self.levels = nn.ModuleList()
        for number, (encoded, widths) in enumerate(zip(reversed(CHANNELS), design.levels, strict=True), 1):
            self.levels.append(Level(width, encoded, widths, design.links, last=number == len(CHANNELS)))
            width = widths[-1]

    def trace(self, blocks: list[Block], hints: Tensor | None = None) -> Iterator[tuple[str, Tensor]]:
        """Each layer's name, as in the paper, and its output. `hints` is (N, K); its rows' embeddings add up."""
        shift: Tensor | int = 0
        if self.hints and self.gates and hints is not None:
            *fine, fourth, fifth = blocks
            shift, gates = (
                table(hints).sum(1)[:, :, None, None].to(fifth.pooled.dtype) for table in (self.hints, self.gates)
            )
            a, b, c = (1 + gates).chunk(3, dim=1)
            fourth = fourth._replace(activation=fourth.activation * a)
            blocks = [*fine, fourth, Block(fifth.activation * b, fifth.pooled * c, fifth.switches)]
        x = self.middle(self.enter(blocks[-1].pooled) + shift)
        yield "middle", x
        for number, level, block in zip(range(len(blocks), 0, -1), self.levels, reversed(blocks), strict=True):
            for depth, (kind, x) in enumerate(level(x, block)):  # noqa: B020
                yield (f"{kind}{number}_{depth}" if depth else f"{kind}{number}"), x

    def forward(self, blocks: list[Block], hints: Tensor | None = None) -> Tensor:
        for _, x in self.trace(blocks, hints):  # noqa: B007
            pass
        return x


class DeconvNet(nn.Module):
    """(N, 3, H, W) normalised pictures → (N, classes, H, W) probabilities."""

    def __init__(self, encoder: Vgg, decoder: Decoder) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder

    def forward(self, pictures: Tensor, hints: Tensor | None = None) -> Tensor:
        logits = self.decoder(self.encoder.encode(pictures), hints).float()
        return logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(1)  # one logit is a softmax of two


def _load(design: Design, name: str) -> DeconvNet:
    decoder = models.shipped_for_inference(lambda: Decoder(design), name)
    return DeconvNet(vgg16(), device.frozen(decoder))


for_objects = models.Model("DeconvNet", lambda: _load(OBJECTS, "objects"))
for_streets = models.Model("Street DeconvNet", lambda: _load(STREET, "street"))
