"""SAM 2.1's prompt encoder and mask decoder, under transformers' names. Places are shares of the picture's sides."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines.cutout.hiera import Mlp

WIDTH, HEADS, MASKS = 256, 8, 4
DROP, KEEP, TOP_LEFT, BOTTOM_RIGHT = range(4)  # the kinds of point


class Attention(nn.Module):
    def __init__(self, inner: int = WIDTH // 2) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj = (nn.Linear(WIDTH, inner) for _ in range(3))
        self.o_proj = nn.Linear(inner, WIDTH)

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        projected = self.q_proj(query), self.k_proj(key), self.v_proj(value)
        heads = (each.unflatten(-1, (HEADS, -1)).transpose(1, 2) for each in projected)
        return self.o_proj(F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2))


class TwoWayBlock(nn.Module):
    """The tokens look at each other and at the picture, and then the picture looks at them."""

    def __init__(self, is_first: bool) -> None:
        super().__init__()
        self.is_first = is_first
        self.self_attn = Attention(WIDTH)
        self.cross_attn_token_to_image, self.cross_attn_image_to_token = Attention(), Attention()
        self.mlp = Mlp((WIDTH, 2048, WIDTH), nn.ReLU())
        self.layer_norm1, self.layer_norm2, self.layer_norm3, self.layer_norm4 = (nn.LayerNorm(WIDTH) for _ in range(4))

    def forward(self, tokens: Tensor, cells: Tensor, prompt: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        if self.is_first:
            tokens = self.layer_norm1(self.self_attn(tokens, tokens, tokens))
        else:
            tokens = self.layer_norm1(tokens + self.self_attn(tokens + prompt, tokens + prompt, tokens))
        placed = cells + places
        tokens = self.layer_norm2(tokens + self.cross_attn_token_to_image(tokens + prompt, placed, cells))
        tokens = self.layer_norm3(tokens + self.mlp(tokens))
        return tokens, self.layer_norm4(self.cross_attn_image_to_token(placed, tokens + prompt, tokens).add_(cells))


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList([TwoWayBlock(is_first=True), TwoWayBlock(is_first=False)])
        self.final_attn_token_to_image, self.layer_norm_final_attn = Attention(), nn.LayerNorm(WIDTH)

    def forward(self, prompt: Tensor, cells: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        tokens = prompt
        for layer in self.layers:
            tokens, cells = layer(tokens, cells, prompt, places)
        seen = self.final_attn_token_to_image(tokens + prompt, cells + places, cells)
        return self.layer_norm_final_attn(tokens + seen), cells


class PromptEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shared_embedding = nn.ParameterDict({"positional_embedding": torch.empty(2, WIDTH // 2)})
        self.point_embed = nn.Embedding(4, WIDTH)
        self.not_a_point_embed, self.no_mask_embed = nn.Embedding(1, WIDTH), nn.Embedding(1, WIDTH)

    def places(self, points: Tensor) -> Tensor:
        """(N, 2) → (N, WIDTH) Fourier features."""
        angles = 2 * math.pi * (2 * points - 1) @ self.shared_embedding["positional_embedding"]
        return torch.cat([angles.sin(), angles.cos()], -1)

    def grid(self, height: int, width: int) -> Tensor:
        """The places of a map's cells."""
        rows, columns = ((torch.arange(count) + 0.5) / count for count in (height, width))
        return self.places(torch.cartesian_prod(rows, columns).flip(1))

    def forward(self, points: Tensor, kinds: Tensor) -> Tensor:
        return torch.cat([self.places(points) + self.point_embed(kinds), self.not_a_point_embed.weight])


class MaskDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.obj_score_token, self.iou_token = nn.Embedding(1, WIDTH), nn.Embedding(1, WIDTH)
        self.mask_tokens, self.transformer = nn.Embedding(MASKS, WIDTH), Transformer()
        self.upscale_conv1, self.upscale_conv2 = nn.ConvTranspose2d(WIDTH, 64, 2, 2), nn.ConvTranspose2d(64, 32, 2, 2)
        self.upscale_layer_norm = nn.LayerNorm(64, 1e-6)
        self.output_hypernetworks_mlps = nn.ModuleList(Mlp((WIDTH,) * 3 + (32,), nn.ReLU()) for _ in range(MASKS))
        self.iou_prediction_head = Mlp((WIDTH,) * 3 + (MASKS,), nn.ReLU())

    def forward(
        self, prompt: Tensor, fine: Tensor, middle: Tensor, coarse: Tensor, places: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(4, H, W) logits at stride 4, and the IoU that it expects of each.

        The first mask is for a prompt that leaves no doubt, and the others are its readings of an ambiguous one.
        """
        own = self.obj_score_token.weight, self.iou_token.weight, self.mask_tokens.weight
        tokens, cells = self.transformer(torch.cat([*own, prompt])[None], coarse.flatten(2).mT, places)
        x = self.upscale_conv1(cells.unflatten(1, coarse.shape[2:]).permute(0, 3, 1, 2)).add_(middle)
        x = F.gelu(self.upscale_layer_norm(x.permute(0, 2, 3, 1))).permute(0, 3, 1, 2)
        x = F.gelu(self.upscale_conv2(x).add_(fine))
        kernels = torch.stack([mlp(tokens[0, 2 + index]) for index, mlp in enumerate(self.output_hypernetworks_mlps)])
        return F.linear(x[0].permute(1, 2, 0), kernels).permute(2, 0, 1), self.iou_prediction_head(
            tokens[0, 1]
        ).sigmoid()
