# shellcheck shell=sh
# Code that runs while a model loads frees what it drops, and is bounded.
cat > loading.py <<'END'
import torch
from torch import nn


def halves(x):
    while True:
        x = x / 2 + 1
        yield x


class Tensors(nn.Module):
    def __init__(self, turns):
        super().__init__()
        self.kept = []
        for turn, x in zip(range(turns), halves(torch.zeros(1000, 1000))):
            if turn % 40 == 0:
                self.kept.append(lambda x=x: float(x[0, 0]))

    def forward(self):
        return [read() for read in self.kept[:3]]


class Objects(nn.Module):
    def __init__(self, turns):
        super().__init__()
        self.text, self.pairs = "", {}
        for turn in range(turns):
            self.text += "ab"
            self.pairs[turn % 3] = [turn, len(self.text)]

    def forward(self):
        return list(self.pairs.values())


class Drawn(nn.Module):
    def __init__(self, rows):
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn(rows, 100000).mul_(2) - 1)

    def forward(self):
        return self.table


class Doubling(nn.Module):
    def __init__(self):
        super().__init__()
        self.texts = ["a" * 2**25]
        while True:
            self.texts.append(self.texts[0] + "b")
END
gives 0 '[1.0, 2.0, 2.0]' tsi run loading.py --module 'Tensors(81)'
gives 0 '[[2997, 5996], [2998, 5998], [2999, 6000]]' tsi run loading.py --module 'Objects(3000)'
refuses 'loading takes more than 1024 MiB' tsi run loading.py --module Doubling
refuses 'give them with --weights' tsi run loading.py --module 'Drawn(1000000)'

# A sanitizer, which cannot start under a bound on address space, keeps memory that was freed.
# shellcheck disable=SC3045
bounded() (ulimit -v 400000 && tsi "$@")
if bounded --version > /dev/null 2>&1; then
    gives 0 '[1.0, 2.0, 2.0]' bounded run loading.py --module 'Tensors(200)'
    gives 0 '[[39999, 80000], [39997, 79996], [39998, 79998]]' bounded run loading.py --module 'Objects(40000)'
fi
