import torch
import torch.nn.functional as F
from torch import Tensor
from typing import List, Optional


def repeat(x: Tensor, times: int, shape: List[int]) -> Tensor:
    return x[:, None].expand(-1, times, -1, -1).reshape(shape)


def by_hand(query: Tensor, key: Tensor, value: Tensor, mask: Optional[Tensor], shape: List[int]) -> Tensor:
    times = query.size(-3) // key.size(0)
    return F.scaled_dot_product_attention(query, repeat(key, times, shape), repeat(value, times, shape), mask)


def by_option(query: Tensor, key: Tensor, value: Tensor, mask: Optional[Tensor]) -> Tensor:
    return F.scaled_dot_product_attention(query, key, value, mask, is_causal=mask is None, enable_gqa=True)
