"""What TorchScript cannot say: bytes read as other dtypes, float8, forward derivatives, and jagged tensors."""

import torch
from torch import Tensor


def widened(raw: Tensor, start: int) -> list[Tensor]:
    own = raw + 1
    words = own[start : start + 8].view(torch.int32)
    words[0] += 257
    return [own, words, words.view(torch.int64 if start % 8 == 0 else torch.int16)]


def narrowed(x: Tensor) -> Tensor:
    return x[1:].view(torch.uint8)


def float8(x: Tensor, codes: Tensor) -> list[Tensor]:
    results = []
    for dtype in (torch.float8_e4m3fn, torch.float8_e5m2):
        narrow, stored = x.to(dtype), codes.view(dtype)
        results += [narrow.view(torch.uint8), stored.double(), torch.cat([narrow, stored[::9]]).bfloat16()]
        results += [narrow[torch.tensor([1, 0])], torch.zeros_like(narrow).copy_(x[0]), narrow.int()[:2]]
    return results


def float8_sum(x: Tensor) -> Tensor:
    return x.to(torch.float8_e4m3fn) + x


def field(p: Tensor, q: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return torch.tanh(p) * q.sum(), p.softmax(0) @ p, torch.ones(2)


def directional(p: Tensor, v: Tensor) -> list[Tensor]:
    values, slopes = torch.func.jvp(field, (p, p * 2), (v, -v))
    return [values[0], slopes[0], slopes[1], slopes[2]]


def energy(p: Tensor) -> Tensor:
    return (p.sin() * p.roll(1)).sum()


def with_note(p: Tensor) -> tuple[Tensor, Tensor]:
    return energy(p), p + 1


def slope_of_energy(p: Tensor, v: Tensor) -> Tensor:
    return torch.func.jvp(with_note, (p,), (v * p,), has_aux=True)[1]


def second_order(p: Tensor, v: Tensor) -> list[Tensor]:
    return [torch.func.jvp(torch.func.grad(energy), (p,), (v,))[1], torch.func.grad(slope_of_energy)(p, v)]


def pooled(x: Tensor, samples: Tensor) -> Tensor:
    return torch.nn.FractionalMaxPool2d(2, output_ratio=0.5, _random_samples=samples)(x)


def jagged(x: Tensor, starts: Tensor, lengths: Tensor) -> list[Tensor]:
    chosen = torch.nested.masked_select(x, x > 0).unbind()
    return list(chosen) + list(torch.nested.narrow(x, 1, starts, lengths, layout=torch.jagged).unbind())
