from typing import List

import torch
from torch import Tensor


def arithmetic(a: float, n: int):
    z = complex(a, n) * (1 - 2j) + 0.5j
    return z, -z, z / (a + 1j), z * n, a - z, abs(z), z == 1j, z != z, torch.tensor(z)


def orbit(a: float, n: int):
    z, c = 0j, complex(a, 0.6)
    steps = 0
    while abs(z) < 2 and steps < 40 * n:
        z = z * z + c
        steps += 1
    return z, steps


def listed(z: Tensor):
    items: List[complex] = z.tolist()
    return items, z * items[0], z.new_full([2], z[1].item())
