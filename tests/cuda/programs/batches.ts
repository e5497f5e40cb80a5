"""Programs whose launches and copies must not grow with the number of examples."""

from typing import Dict, List, Tuple

import torch
import torch.nn.functional as F
from torch import Tensor


def add_total(x: Tensor) -> Tensor:
    return torch.sum(x).unsqueeze(0) + x


def encoder(ids: Tensor, w: Dict[str, Tensor]) -> Tensor:
    length = ids.size(0)
    x = w["words"][ids] + w["places"][:length]
    for _ in range(2):
        q, k, v = F.linear(x, w["qkv"]).view(length, 3, 2, -1).permute(1, 2, 0, 3).unbind(0)
        by_hand = torch.softmax(q @ k.transpose(1, 2) / 4.0, -1) @ v
        fused = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        mixed = (by_hand + fused).transpose(0, 1).reshape(length, -1)
        x = F.layer_norm(x + F.gelu(F.linear(mixed, w["out"], w["bias"])), [x.size(1)])
    return x.mean(0)


def halvings(x: Tensor) -> int:
    count = 0
    while bool(x.abs().max() > 1.0):
        x = x / 2.0
        count += 1
    return count


def histogram(ids: Tensor) -> List[int]:
    counts = torch.zeros(32).index_add(0, ids, torch.ones(ids.size(0)))
    commonest: List[int] = counts.topk(3).indices.tolist()
    return commonest


def positives(x: Tensor) -> Tensor:
    return x[x > 0].cumsum(0).cpu()


def join(parts: List[Tensor]) -> Tensor:
    return torch.cat(parts).sum()


def steps(x: Tensor, count: int):
    for i in range(count):
        x += 1.0
        yield x[1:], {"total": x.sum()}


def picks(ids: Tensor):
    for i in range(len(ids)):
        yield int(torch.arange(4)[ids[i : i + 1]])


def sum_rows(x: Tensor) -> Tensor:
    total = torch.zeros(x.size(1))
    for t in range(x.size(0)):
        total += x[t]
    return total


def use_rows(x: Tensor, w: Dict[str, Tensor], from_both_ends: bool) -> Tuple[Tensor, Tensor]:
    out, h = torch.zeros_like(x), x[0]
    for t in range(x.size(0)):
        if from_both_ends and x.size(0) + t > 6:
            break
        row = x[t]
        turned = torch.view_as_real(torch.view_as_complex(row.view(-1, 2)) * 1j + 1).flatten()
        mixed = torch.conv1d(row.view(-1, 1), w["out"].unsqueeze(2)).flatten()
        h = torch.tanh(torch.linear(row, w["out"]) + row @ torch.outer(h, row) + mixed + turned)
        out[t] = h + row.flip(0) + row.softmax(0) + row.sort()[0] + row.sum()
    small = x[0, :2]
    for _ in range(40):
        small = small * 0.9 + x[0, 2:4].sin()
    return out, small
