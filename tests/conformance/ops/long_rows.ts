# Look-ups, resampling and factorisations at sizes that reach whole vectors, their tails and more than one block.
# Inputs are made here, and a large result is reduced to a few weighted sums.
from typing import List

import torch
import torch.nn.functional as F
from torch import Tensor


def wave(shape: List[int], wide: bool) -> Tensor:
    steps = torch.ones(shape, dtype=torch.float64).flatten().cumsum(0)
    values = torch.sin(steps * steps * 0.37).view(shape)
    return values if wide else values.float()


def places(shape: List[int], bound: int) -> Tensor:
    steps = torch.ones(shape, dtype=torch.int64).flatten().cumsum(0)
    return ((steps * steps * 31 + steps * 7) % 1009 % bound).view(shape)


def digest(results: List[Tensor]) -> Tensor:
    sums = [(x.double().nan_to_num(7.0) * wave(x.shape, True)).sum() / (x.numel() + 1) ** 0.5 for x in results]
    return torch.stack(sums).float()


def gathers(n: int, wide: bool) -> Tensor:
    x = wave([6, n], wide)
    near, far = torch.arange(2 * n) // 2, places([n + 3], n)
    rows = [x.flip(1), x.index_select(1, near), x[:, far - n], x[:, ::2].flip(1), x.gather(1, places([6, n], n))]
    return digest(rows + [(x * 100).long().flip(1), (x * 100).short()[:, far], (x > 0).nonzero(), x.take(far - n)])


def scatters(n: int, wide: bool) -> Tensor:
    x, source = wave([5, n], wide), wave([9, n], wide)
    source[2, 0] = float("nan")
    results: List[Tensor] = []
    for index in [places([9, 1], 4).expand(9, n), places([9, n], 4)]:
        for reduce in ["sum", "prod", "mean", "amax", "amin"]:
            results.append(x.scatter_reduce(0, index, source, reduce, include_self=False))
            results.append(x.long().scatter_reduce(0, index, places([9, n], 5), reduce))
    return digest(results)


def scatter_at(n: int, index: int) -> Tensor:
    indices = places([2, n], n)
    indices[1, n - 1] = index
    return digest([wave([2, n], False).scatter_add(1, indices, wave([2, n], False))])


def searches(n: int, wide: bool) -> Tensor:
    ordered, values = places([2, n], 50).sort().values, places([2, 37], 60) - 5
    reals = ordered.to(wave([1], wide).dtype)
    reals[1, n - 1] = float("nan")
    return torch.stack([torch.searchsorted(ordered, values), torch.searchsorted(reals, values, right=True)])


def resizes(n: int, wide: bool) -> Tensor:
    x = wave([1, 5, 9, n], wide)
    results: List[Tensor] = []
    for image in [x, x.permute(0, 2, 3, 1).contiguous().permute(0, 3, 1, 2)]:
        for size in [[18, 2 * n], [4, 3]]:
            results.append(F.interpolate(image, size, mode="bilinear", align_corners=True))
            results.append(F.interpolate(image, size, mode="bicubic", antialias=True))
            results.append(F.adaptive_avg_pool2d(image, [7, 6]))
    grid = wave([1, 3, n, 2], wide) * 1.3
    samples = [F.grid_sample(x, grid, mode, align_corners=False) for mode in ["bilinear", "bicubic"]]
    return digest(results + samples + [F.pad(x, [2, 1, 3, 0], "reflect"), F.pad(x, [1, 3, 2, 2], "circular")])


def bags(n: int, last: int) -> Tensor:
    indices = places([3, 4], 10)
    indices[2, 3] = last
    return digest([F.embedding_bag(indices, wave([10, n], False), mode=mode) for mode in ["sum", "mean"]])


def transposed(n: int, stride: int) -> Tensor:
    x, results = wave([1, 2, 3, n], False), []
    for width in [1, 2, 3, 7]:
        results.append(F.conv_transpose2d(x, wave([2, 3, 3, width], False), None, [2, stride], [1, 0], [1, stride - 1]))
    return digest(results)


def factorizations(n: int, rank: int) -> List[Tensor]:
    tall = wave([2, n + 3, n], True)
    thin = tall[:, :n, :rank]
    symmetric, definite = thin @ thin.mT, tall.mT @ tall + torch.eye(n)
    values, vectors = torch.linalg.eigh(symmetric)
    U, S, Vh = torch.linalg.svd(tall @ symmetric)
    Q, R = torch.linalg.qr(tall, "complete")
    rebuilt = [vectors * values.unsqueeze(1) @ vectors.mT, vectors.mT @ vectors, U[..., :n] * S.unsqueeze(1) @ Vh, U.mT @ U]
    solved = [torch.linalg.inv(tall[:, :n]), torch.linalg.cholesky(definite), torch.linalg.solve(definite, tall.mT)]
    return [values, S, digest(rebuilt + solved + [Q, R])]
