"""Greedy generation for one prompt, around the step that llama_forms.py exports."""

import torch
from torch import Tensor, nn


def forward(step: nn.Module, ids: Tensor, max_tokens: int) -> list[int]:
    layers, heads, _, width = step.empty_cache.shape
    keys = [step.empty_cache.new_zeros(heads, 0, width) for _ in range(layers)]
    values = [step.empty_cache.new_zeros(heads, 0, width) for _ in range(layers)]
    tokens: list[int] = []
    for _ in range(max_tokens):
        logits, keys, values = step(ids, keys, values)
        tokens.append(int(logits.argmax()))
        ids = torch.tensor(tokens[-1:])
    return tokens
