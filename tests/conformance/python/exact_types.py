"""Where a near miss would go unnoticed: NumPy's scalars, views of dicts, the order of sets, and exact classes."""

import numbers

import numpy as np
import torch
from torch import nn

TABLE = np.linspace(0.0, 1.0, 40)
SINGLES = np.arange(4, dtype=np.float32) / 3
BYTES = np.array([200, 100, 7], dtype=np.uint8)
LOG_TWO = torch.tensor(np.log(2.0))
WIDTH = np.prod((2, 3))


def scalar_dtypes(n):
    root = np.sqrt(n)
    made = [
        root,
        root * 2,
        1 - root,
        -root,
        abs(root),
        root > 1,
        TABLE[n],
        SINGLES[n],
        SINGLES[n] * 2.0,
        SINGLES[n] * root,
    ]
    lists = [[root, 1.0], [SINGLES[1], 2.0], [np.int32(n), 1], [np.int32(n)], [float(root)], [root.item()]]
    tensors = [torch.tensor(item) for item in made] + [torch.as_tensor(items) for items in lists]
    return LOG_TWO, tensors, torch.tensor(root, dtype=torch.float32), torch.ones(WIDTH) * root, torch.full((1,), root)


def scalars_in_variables(n):
    total, roots = np.float64(0), []
    for i in range(n):
        total += np.sqrt(i)
        roots.append(np.exp(i) if i % 2 else TABLE[i])
    best = TABLE[1] if n > 2 else TABLE[2]
    return torch.tensor(total), torch.tensor(roots + [TABLE[0]]), torch.tensor(best), torch.tensor([v for v in SINGLES])


def scalars_of_data(x: torch.Tensor):
    a = x.numpy()
    doubled = [v * 2 for v in a]
    picked = ["a", "b", "c"][a.argmax()]
    return torch.tensor(a.sum()), torch.tensor(a[0] * 2), torch.tensor(a.max() / 2), picked, float(sum(doubled))


def wide_scalars_of_data(x: torch.Tensor):
    return torch.tensor([v * 2 for v in x.double().numpy()]), torch.from_numpy(np.array([v for v in x.long().numpy()]))


def scalar_arithmetic(n):
    zero = np.float64(n) * 0
    wrapped = BYTES[0] + BYTES[n]
    flags = TABLE[n] > 0
    edges = [float(1 / zero), float(np.float64(-n) ** 0.5), int(np.int64(n) // 0), int(wrapped)]
    return edges, bool(~flags), bool(flags + flags), torch.from_numpy(SINGLES * np.sqrt(n)), round(np.sqrt(n))


def scalar_classes(n):
    tests = (int, float, np.floating, np.integer, np.generic, numbers.Integral, (int, float))
    values = (np.sqrt(n), np.int64(n), SINGLES[n], WIDTH)
    answers = [[isinstance(value, test) for test in tests] for value in values]
    return answers, type(values[0]) is np.float64, str(values[2].dtype), (values[0] > 0) is True


def scalar_text(n):
    return str(SINGLES[n]), repr(TABLE[n]), str([np.int64(n), TABLE[0] > n]), f"{SINGLES[n]:.3f} {np.int64(n)}"


def mixed_accumulator(n):
    total = 0.0
    for i in range(n):
        total += np.sqrt(i)
    return torch.tensor(float(total)), torch.tensor(np.sqrt(total)), isinstance(total, float), torch.ones(1) * total


def live_views(n):
    table = {"a": 1}
    keys, values, items = table.keys(), table.values(), table.items()
    for i in range(n):
        table[str(i)] = i
    table["a"] = -n
    return list(keys), list(values), list(items), len(keys), "1" in keys, ("a", -2) in items, str(keys), 1 in values


def values_are_read_in_turn(n):
    table, seen = {"a": 1, "b": 2, "c": 3}, []
    for key, value in table.items():
        table["c"] += n
        seen.append((key, value))
    return seen, list(reversed(table.values())), isinstance(table.keys(), list)


def growth_during_a_loop(n):
    table = {"a": 1, "b": 2}
    for key, value in table.items():
        if value == n:
            table[key + key] = 0
    return len(table)


def views_as_sets(n):
    left, right = {1: 0, n: 0, 40: 0}, {n: 1, 9: 1}
    both = left.keys() & right.keys()
    return list(both), list(left.keys() | right.keys()), list(left.keys() - [1]), left.keys() == {1, 40, 3}


def set_orders(a: list[int], b: list[int]):
    left, right = set(a), set(b)
    made = [left, left | right, left & right, left - right, left ^ right, left.copy(), set(dict.fromkeys(a))]
    orders = [list(one) for one in made]
    alias = left
    left -= set(a[::3])
    left |= right
    for item in b[::2]:
        left.discard(item)
    left.update(a)
    return orders, list(alias)


def sets_of_other_numbers(a: list[int]):
    return list({item / 8 for item in a}), [hash((item, item / 4)) % 1000003 for item in a]


def literal_sets(n):
    pairs = {(0, 1), (1, 0), (-1, 0), (0, -1), (2, 2.5)}
    return list({8, 16, 32, 64, 128}), [k for k in {8, 16, 32, 64, 128}], list({n, 8, 16, 0}), [p[0] for p in pairs]


def exact_classes(x: torch.Tensor):
    shape = x.shape if x.sum() > 0 else x.shape[1:]
    sizes = [
        type(s) is torch.Size for s in (x.shape, shape, x.shape + (1,), (1,) + x.shape, x.shape * 2, tuple(x.shape))
    ]
    item = x.flatten()[0].item()
    kinds = [type(item) is kind for kind in (bool, int, float)]
    return (
        sizes,
        kinds,
        type(item).__name__,
        isinstance(item, bool),
        isinstance(x.size(0), torch.Size),
        str(shape + (1,)),
    )


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.factor = 2
        self.act = nn.ReLU()
        self.register_buffer("shift", torch.ones(1))
        self.layers = nn.ModuleDict()
        names = self.layers.keys()
        self.layers["last"] = nn.Tanh()
        self.names = list(names)


def module_dict(n):
    module = Scaled()
    names = list(vars(module))
    module.__dict__["shift"] = n
    hidden = module.shift, module._buffers["shift"], list(module.state_dict())
    del module.__dict__["shift"]
    return names, "act" in module.__dict__, list(vars(module)["_modules"]), hidden, module.shift, module.names
