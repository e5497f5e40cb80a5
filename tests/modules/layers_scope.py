"""What the cases of layers.txt may use."""

# ruff: noqa: F401
import copy
import enum
import itertools
import math
from collections import OrderedDict

import numpy as np
import torch
import torch.distributions as D
import torch.nn as nn
import torch.nn.functional as F
from torch.nn.utils import parametrizations, rnn


def wave(*shape, phase=0.0):
    angles = torch.arange(math.prod(shape), dtype=torch.float64) * 2.3 + (1.0 + phase)
    return torch.sin(angles * angles / 7.0).float().reshape(shape)


def unit(*shape):
    return wave(*shape, phase=0.5) * 0.4 + 0.5


def tensors(*arrays):
    return tuple([torch.from_numpy(np.array(array)) for array in arrays])


def names(pairs):
    return " ".join([name for name, _ in pairs])


class Late(nn.Module):
    """Its members come in another order than its attributes."""

    def __init__(self):
        super().__init__()
        self.a = self.p = None
        self.b, self.c = nn.ReLU(), nn.Tanh()
        self.q = nn.Parameter(torch.ones(1))
        self.a, self.p = nn.Sigmoid(), nn.Parameter(torch.ones(2))
        del self.b
        self.b, self.c = nn.ELU(), None
        self.c = nn.GELU()
        self.__dict__["unlisted"] = nn.Softplus()
        self.scale = nn.ReLU()

    def scale(self, x):
        return x * 2


class Renaming(nn.Linear):
    """It loads `weight` from `kernel`, and then doubles it."""

    def _load_from_state_dict(self, state_dict, prefix, *rest):
        state_dict[prefix + "weight"] = state_dict.pop(prefix + "kernel").t()
        super()._load_from_state_dict(state_dict, prefix, *rest)
        self.weight.data *= 2


class Settings(nn.Module):
    def __init__(self, width, *rest, depth=2, **options):
        super().__init__()
        self.given = sorted(locals())


class Mode(str, enum.Enum):  # noqa: UP042
    SUM = "sum"
    MEAN = "mean"


class Axis(enum.IntEnum):
    ROWS = 0
    COLUMNS = enum.auto()


def reshaped(x, last=None):
    return x.reshape((2, -1, last)) if x.dim() == 3 else x.reshape((2, -1))


def first_above(x, limit):
    for turn in itertools.count(1):
        if (x * turn).max() > limit:
            return turn
