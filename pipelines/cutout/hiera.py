"""Hiera-T with its feature pyramid: SAM 2.1's picture encoder, for any size in multiples of 32.

The layers have transformers' names, so that its weights load. Maps are (1, H, W, C) inside.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines import host
from pipelines.networks.attention import attention

HEAD_WIDTH = 96
# Each block's width, and the side of its attention windows. 0 is the whole map.
BLOCKS = (
    (96, 8), (192, 8), (192, 4), (384, 4), (384, 14), (384, 0),
    (384, 14), (384, 0), (384, 14), (384, 0), (768, 14), (768, 7),
)  # fmt: skip


class Mlp(nn.Module):
    def __init__(self, widths: tuple[int, ...], activation: nn.Module) -> None:
        super().__init__()
        first, *middle, last = (nn.Linear(a, b) for a, b in zip(widths, widths[1:], strict=False))
        self.proj_in, self.layers, self.proj_out = first, nn.ModuleList(middle), last
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        for layer in (self.proj_in, *self.layers):
            x = self.activation(layer(x))
        return self.proj_out(x)


class Block(nn.Module):
    """One that widens also halves the map, by pooling its queries."""

    def __init__(self, before: int, width: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.layer_norm1, self.layer_norm2 = nn.LayerNorm(before, 1e-6), nn.LayerNorm(width, 1e-6)
        self.attn = nn.ModuleDict({"qkv": nn.Linear(before, 3 * width), "proj": nn.Linear(width, width)})
        self.mlp = Mlp((width, 4 * width, width), nn.GELU())
        self.proj = nn.Linear(before, width) if before != width else None

    def forward(self, x: Tensor) -> Tensor:
        normalised = self.layer_norm1(x)
        if self.proj:
            x = _halved(self.proj(normalised))
        attended = self._attend(normalised)[:, : x.shape[1], : x.shape[2]]
        x = self.attn["proj"](attended).add_(x)
        return self.mlp(self.layer_norm2(x)).add_(x)

    def _attend(self, x: Tensor) -> Tensor:
        """Inside each window. The map is padded to whole windows, and stays so."""
        tall, wide = (self.window, self.window) if self.window else x.shape[1:3]
        x = F.pad(x, (0, 0, 0, -x.shape[2] % wide, 0, -x.shape[1] % tall))
        rows, columns = x.shape[1] // tall, x.shape[2] // wide
        windows = x.reshape(rows, tall, columns, wide, -1).transpose(1, 2).flatten(0, 1)
        query, key, value = self.attn["qkv"](windows).chunk(3, -1)
        if self.proj:
            query = _halved(query)
        heads = (each.flatten(1, 2).unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2) for each in (query, key, value))
        attended = attention(*heads).transpose(1, 2).reshape(rows, columns, *query.shape[1:])
        return attended.transpose(1, 2).flatten(0, 1).flatten(1, 2)[None]


def _halved(x: Tensor) -> Tensor:
    return F.max_pool2d(x.contiguous().permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = [BLOCKS[0][0], *(width for width, _ in BLOCKS)]
        self.patch_embed = nn.ModuleDict({"projection": nn.Conv2d(3, widths[0], 7, 4, 3)})
        self.pos_embed = nn.Parameter(torch.empty(1, widths[0], 7, 7))
        self.pos_embed_window = nn.Parameter(torch.empty(1, widths[0], 8, 8))
        self.blocks = nn.ModuleList(Block(before, *block) for before, block in zip(widths, BLOCKS, strict=False))

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Each stage's last map, fine to coarse, as (1, C, H, W)."""
        x = self.patch_embed["projection"](pixels)
        height, width = x.shape[-2:]
        x += F.interpolate(self.pos_embed, (height, width), mode="bicubic")
        x += self.pos_embed_window.tile(height // 8, width // 8)
        x, by_width = x.permute(0, 2, 3, 1), {}
        for block in self.blocks:
            x = block(x)
            by_width[x.shape[-1]] = x.permute(0, 3, 1, 2)
            host.current.give_way()
        return list(by_width.values())


class Encoder(nn.Module):
    """Its two fine maps have the widths that the decoder wants, not the pyramid's 256."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        lateral = nn.ModuleList(nn.Conv2d(*widths, 1) for widths in ((768, 256), (384, 256), (192, 64), (96, 32)))
        self.neck = nn.ModuleDict({"convs": lateral})

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The maps at strides 4, 8 and 16."""
        pairs = zip(self.neck["convs"].children(), reversed(self.backbone(pixels)), strict=True)
        coarsest, coarse, middle, fine = (layer(x) for layer, x in pairs)
        return fine, middle, coarse + F.interpolate(coarsest, scale_factor=2)
