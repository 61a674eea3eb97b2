"""Attention for frozen networks, by the quickest way that the device has."""

import torch
from torch import Tensor
from torch.nn import functional as F

QUERIES_AT_ONCE = 192  # so that their weights stay in the cache


def attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Of (N, heads, tokens, width) tensors. On a CPU, torch's fused kernel gains nothing from bf16, and products do."""
    if not (query.is_cpu and query.dtype == torch.bfloat16):
        return F.scaled_dot_product_attention(query, key, value)
    key, value = key.contiguous().mT, value.contiguous()
    parts = (query * query.shape[-1] ** -0.5).split(QUERIES_AT_ONCE, 2)
    return torch.cat([(part @ key).softmax(-1) @ value for part in parts], 2)
