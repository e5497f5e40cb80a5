"""`(a + b).max(dim)` becomes one operator, which must give what the two would."""

import torch
from torch import Tensor


def joined(a: Tensor, b: Tensor, dim: int) -> List[Tensor]:
    greatest, first = (a + b).max(dim)
    least, second = (b + a).min(dim, keepdim=True)
    return [greatest, first, least, second]


def apart(a: Tensor, b: Tensor, dim: int) -> List[Tensor]:
    total = a + b
    greatest, first = total.max(dim)
    least, second = total.min(dim, keepdim=True)
    return [greatest, first, least, second]


def forward(rows: int, columns: int, other_rows: int, dim: int, double: bool) -> List[Tensor]:
    table = (torch.arange(rows * columns) * 7 % 5).reshape(rows, columns).float()
    scores = (torch.arange(other_rows) % 3).unsqueeze(1).float()
    if rows > 2:
        table[2, 0] = float("nan")
        table[1, columns - 1] = float("-inf")
    if double:
        scores = scores.double()
    for a, b in [(scores, table), (table, scores), (table.t(), scores.t()), (table, table), (table.long(), scores)]:
        for got, expected in zip(joined(a, b, dim), apart(a, b, dim)):
            assert got.dtype == expected.dtype and got.shape == expected.shape
            assert torch.equal(got.nan_to_num(99.0), expected.nan_to_num(99.0))
    return joined(scores, table, dim)


def many_rows(columns: int, dtype: int) -> None:
    """Several rows of scores meet one table at a time, unless an infinity might make a NaN."""
    table = (torch.arange(6 * columns) * 7 % 5).reshape(6, columns).to(dtype)
    scores = (torch.arange(66) * 5 % 7).reshape(11, 6, 1).to(dtype)
    for change in range(5):
        for got, expected in zip(joined(scores, table, 1), apart(scores, table, 1)):
            assert torch.equal(got.nan_to_num(99.0), expected.nan_to_num(99.0))
        if change == 0:
            table[:, 0] = float("-inf")
        elif change == 1:
            scores[9, 2] = float("inf")
        elif change == 2:
            scores[5, 4] = float("nan")
        else:
            table[3, columns - 1] = float("nan")


def main() -> None:
    for result in forward(4, 3, 4, 0, False):
        print(result)
    for columns in [1, 7, 8, 17, 70]:
        many_rows(columns, torch.float32)
        many_rows(columns, torch.float64)
        for dim in [0, -1]:
            forward(5, columns, 5, dim, False)
            forward(5, columns, 1, dim, True)
