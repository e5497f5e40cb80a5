# Copies, bins, segments and layers in ATen's own forms.
from typing import List, Tuple

import torch
import torch.nn.functional as F
from torch import Tensor


def copies(x: Tensor) -> List[Tensor]:
    made = [
        torch.alias_copy(x),
        torch.diagonal_copy(x, 1),
        torch.expand_copy(x, [2, -1, -1]),
        torch.t_copy(x),
        torch.unfold_copy(x, 1, 2, 1),
        torch.view_copy(x, [-1]),
        torch.unbind_copy(x)[0],
        torch.as_strided_scatter(x, x[0, :2] * 2, [2], [2], 1),
    ]
    x.zero_()
    return made


def histograms(x: Tensor, weight: Tensor, bins: int) -> List[Tensor]:
    counts, edges = torch.histogram(x, bins)
    uneven = torch.histogram(x[:, 0], edges * edges.abs(), weight=weight, density=True).hist
    return [counts, edges, uneven, torch.histogramdd(x, [bins, 2], weight=weight).hist]


def segments(x: Tensor, lengths: Tensor, reduce: str) -> Tensor:
    return torch.segment_reduce(x, reduce, lengths=lengths)


def hashes(x: Tensor) -> List[Tensor]:
    return [torch.hash_tensor(x), torch.hash_tensor(x, [1], keepdim=True), torch.hash_tensor(x > 0, [0])]


def pooled(x: Tensor, samples: Tensor) -> Tuple[Tensor, Tensor]:
    return F.fractional_max_pool2d(x, [2, 3], None, [0.5, 0.6], True, samples)


def normalized(x: Tensor) -> List[Tensor]:
    by_layer = torch.native_layer_norm(x, x.shape[1:], None, None, 1e-5)
    by_batch = torch.native_batch_norm(x, None, None, None, None, True, 0.1, 1e-5)
    return list(by_layer) + list(by_batch)


def kept_dtypes(x: Tensor, weights: Tensor) -> List[Tensor]:
    return [x.to(torch.int16).sum_to_size(x.shape), torch.cov(x, aweights=weights)]


def frequencies(x: Tensor, weights: Tensor) -> Tensor:
    return torch.cov(x, fweights=weights)


def narrowed(x: Tensor, start: Tensor) -> Tensor:
    return torch.narrow(x, 0, start, 1)


def selected(x: Tensor, out: Tensor) -> Tensor:
    return torch.index_select(x, 0, torch.tensor([1, 0]), out=out)


def maxima(x: Tensor) -> Tensor:
    return F.max_pool1d(x, 1)


def joined(x: Tensor, out: Tensor) -> Tensor:
    return torch.view_as_real(torch.complex(x, -x, out=torch.view_as_complex(out)))


def filled(x: Tensor, parts: Tensor) -> Tensor:
    return x.masked_fill(x > 0, torch.view_as_complex(parts))
