from collections import namedtuple

import torch
import torch.nn.functional as F
from torch.nn.modules.container import ModuleList, Sequential
from torch.nn.modules.linear import Linear
from torch.nn.modules.module import Module

_ASMoutput = namedtuple("_ASMoutput", ["output", "loss"])


class AdaptiveLogSoftmaxWithLoss(Module):
    def __init__(self, in_features, n_classes, cutoffs, div_value=4.0, head_bias=False, device=None, dtype=None):
        super().__init__()
        bounds = [0, *cutoffs, n_classes]
        if len(bounds) == 2 or any([low >= high for low, high in zip(bounds, bounds[1:], strict=False)]):
            raise ValueError("cutoffs must increase, and lie between 1 and n_classes - 1")
        self.in_features = in_features
        self.n_classes = n_classes
        self.cutoffs = bounds[1:]
        self.div_value = div_value
        self.head_bias = head_bias
        self.shortlist_size = self.cutoffs[0]
        self.n_clusters = len(self.cutoffs) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, device, dtype)
        self.tail = ModuleList()
        for i in range(self.n_clusters):
            width, classes = int(in_features // div_value ** (i + 1)), self.cutoffs[i + 1] - self.cutoffs[i]
            narrow = Linear(in_features, width, False, device, dtype)
            self.tail.append(Sequential(narrow, Linear(width, classes, False, device, dtype)))

    def forward(self, input_, target_):
        if target_.dim() > 1 or input_.shape[:-1] != target_.shape:
            raise RuntimeError("expected a vector and a class, or a batch of each")
        input, target = torch.atleast_2d(input_), torch.atleast_1d(target_)
        if ((target < 0) | (target >= self.n_classes)).any():
            raise RuntimeError(f"each target must be between 0 and {self.n_classes - 1}")
        output, in_head = input.new_zeros(target.size(0)), target
        for i, tail in enumerate(self.tail):
            is_inside = (target >= self.cutoffs[i]) & (target < self.cutoffs[i + 1])
            rows = is_inside.nonzero().squeeze(1)
            scores = F.log_softmax(tail(input[rows]), 1).gather(1, (target[rows] - self.cutoffs[i]).unsqueeze(1))
            output = output.index_copy(0, rows, scores.squeeze(1))
            in_head = in_head.masked_fill(is_inside, self.shortlist_size + i)
        output = output + F.log_softmax(self.head(input), 1).gather(1, in_head.unsqueeze(1)).squeeze(1)
        return _ASMoutput(output.view(target_.shape), -output.mean())

    def log_prob(self, input):
        head = F.log_softmax(self.head(input), 1)
        parts = [head[:, : self.shortlist_size]]
        for i, tail in enumerate(self.tail, self.shortlist_size):
            parts.append(F.log_softmax(tail(input), 1) + head[:, i : i + 1])
        return torch.cat(parts, 1)

    def predict(self, input):
        best = self.head(input).argmax(1)
        rows = (best >= self.shortlist_size).nonzero().squeeze(1)
        return best.index_copy(0, rows, self.log_prob(input[rows]).argmax(1))
