"""A module for the tests of the C library and the Python package."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, width=2, scale=1):
        super().__init__()
        print("built", width)
        self.layer = nn.Linear(width, width, bias=False)
        self.register_buffer("total", torch.zeros(width), persistent=False)
        self.scale = scale
        self.last = None
        self.seen = []
        self.steps = [1, 2, 3]

    def forward(self, x, times=1):
        return self.layer(x) * self.scale * times

    def same(self, x, k=0):
        return x, k

    def pick(self, i: int):
        return self.steps[i]

    @torch.no_grad()
    def add(self, x):
        self.total.add_(x)
        return self.total.clone()

    def grow(self, x):
        self.total += x
        return self.total.clone()

    def reset(self):
        self.total.zero_()

    def remember(self, x):
        self.last = x

    def collect(self, n: int):
        for i in range(n):
            self.seen.append(i)
        return len(self.seen)

    def noisy(self, x, noise=None):
        return x if noise is None else x + noise * float(torch.rand(()))

    def _hidden(self):
        return 0
