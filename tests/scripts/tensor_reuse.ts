"""A result may take the memory of an operand that is used for the last time, and a product may do the addition that
follows it. Neither may be noticed."""

from typing import List

import torch
import torch.nn.functional as F
from torch import Tensor


def count(rows: int, columns: int) -> Tensor:
    return torch.arange(rows * columns).float().view(rows, columns)


def operands_that_are_still_seen(n: int) -> None:
    whole = count(n, 4).cumsum(0)
    row, kept = whole[0], [whole.cumsum(1)]
    print((whole + 1).sum().item(), row.tolist())
    print(kept[0].neg().sum().item(), kept[0].sum().item())
    turned = count(n, 2).cumsum(0).t()
    print((turned + count(2, n)).tolist())
    print((count(1, 3).cumsum(1) + count(n, 1)).tolist())
    print((count(n, 2).cumsum(0)[:, 1] * 2).tolist(), (count(n, 1).cumsum(0) > 0).tolist())


def only_some_examples_go_on(n: int) -> None:
    x = count(n, 2).cumsum(0)
    earlier: List[Tensor] = []
    for turn in range(n):
        if turn % 2 == 1:
            earlier.append(x)
        x = x + 1
    print(x.tolist(), [item[0].tolist() for item in earlier])


def operators_of_several_parts(n: int) -> None:
    x = count(1, n)[0].cumsum(0) + 2
    z = torch.complex(x, x + 1)
    for w in [z / x.cumsum(0), z / torch.complex(x + 3, x), torch.complex(x, x * 0.25).exp()]:
        print((torch.view_as_real(w) * 100).round().tolist())
    # With n == 4 there is no maximum, and the other examples go through the sum again.
    steps = torch.arange(n % 4)
    print((steps.cumsum(0) + steps).max(0).values.item())


def sums_with_products(n: int) -> None:
    x, weight, bias = count(n, 3), count(2, 3), torch.tensor([1.0, -1.0])
    same, row, wider, column = count(n, 2), x[0, :2], count(2 * n, 2).view(2, n, 2), count(n, 1)
    turned, exact, right = count(2, n).t(), same.double(), weight.t()
    # Each has an input of its own, because a product that is used twice stays apart.
    print((same + F.linear(x + 1, weight, bias)).tolist(), (F.linear(x + 2, weight) + row).tolist())
    print(((x + 3) @ right + same).tolist(), (column + (x + 4) @ right).tolist())
    print((F.linear(x + 5, weight, bias) + wider).tolist())
    print(list((turned + F.linear(x + 6, weight, bias)).stride()), (x @ right + exact).dtype)
    shared = count(1, 3)
    print((F.linear(shared, weight) + same).tolist(), same.tolist())


def deep_products_round_as_they_do_apart(n: int) -> None:
    x, weight = count(5 + n, 900).sin(), count(150, 900).cos()
    bias, addend = weight[:, 0].exp(), count(5 + n, 150).sqrt()
    apart = [F.linear(x * 1, weight, bias)]
    print(torch.equal(addend + F.linear(x, weight, bias), addend + apart[n % 1]))


def forward(n: int) -> Tensor:
    operands_that_are_still_seen(n)
    only_some_examples_go_on(n)
    operators_of_several_parts(n)
    sums_with_products(n)
    deep_products_round_as_they_do_apart(n)
    x, weight, addend = count(n, min(n + 1, 3)), count(2, 3), count(min(n, 4), 2)
    product = F.linear(x, weight)
    return addend + product


def main() -> None:
    for n in range(2, 4):
        print(forward(n).tolist())
