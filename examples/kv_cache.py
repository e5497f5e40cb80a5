"""Causal attention for one sequence that grows: first by its prompt, then by a token at a time."""

import torch
import torch.nn.functional as F
from torch import Tensor


class KVCache:
    """The keys and values that one layer has seen, each with the shape (heads, tokens, width)."""

    def __init__(self) -> None:
        self.seen: tuple[Tensor, Tensor] | None = None

    def length(self) -> int:
        return 0 if self.seen is None else self.seen[0].size(1)

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Several heads of the query may share one of the keys and values."""
        is_prompt = self.seen is None
        if self.seen is not None:
            key, value = torch.cat([self.seen[0], key], 1), torch.cat([self.seen[1], value], 1)
        self.seen = key, value
        return F.scaled_dot_product_attention(query, key, value, is_causal=is_prompt, enable_gqa=True)
