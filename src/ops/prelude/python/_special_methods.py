"""The special methods of built-in types, for code that calls one by name, or asks whether it is there."""

import operator

import torch

_ARITHMETIC = {"add", "sub", "mul", "truediv", "floordiv", "mod", "pow"}
_COMPARISONS = {"eq", "ne", "lt", "le", "gt", "ge"}


def _of_container(word):
    return {"len": len, "iter": iter, "getitem": operator.getitem, "contains": lambda a, b: b in a}.get(word)


def _of_number(word):
    if word in _ARITHMETIC or word in _COMPARISONS:
        return getattr(operator, word)
    if word.startswith("r") and word[1:] in _ARITHMETIC:
        return lambda a, b: getattr(operator, word[1:])(b, a)
    return {"neg": operator.neg, "abs": abs, "int": int, "float": float, "bool": bool}.get(word)


def _of_tensor(word):
    others = {"matmul": operator.matmul, "and": operator.and_, "or": operator.or_, "index": int}
    return torch.Tensor.numpy if word == "array" else others.get(word) or _of_container(word) or _of_number(word)


def find(value, name):
    """A function of the value and any other operands, or None."""
    word = name[2:-2] if name.endswith("__") else ""
    if isinstance(value, torch.Tensor):
        return _of_tensor(word)
    if isinstance(value, (str, list, tuple, dict)):
        return _of_container(word)
    if isinstance(value, int) and word == "index":
        return int
    return _of_number(word) if isinstance(value, (int, float)) else None
