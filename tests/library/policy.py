"""A small recurrent policy, as a robot would step it. Its constructor fills its tensors, so it needs no weights."""

import torch
from torch import nn


def ramp(*sizes):
    return torch.linspace(-0.5, 0.5, sizes[0] * sizes[1]).view(sizes)


class Policy(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("encoder", ramp(64, 4))
        self.register_buffer("inner", ramp(96, 64))
        self.register_buffer("recurrent", ramp(96, 32))
        self.register_buffer("head", ramp(12, 32))
        self.register_buffer("hidden", torch.zeros(1, 32))

    def forward(self, x):
        features = nn.functional.elu(nn.functional.linear(x.unsqueeze(0), self.encoder))
        self.hidden.copy_(torch.gru_cell(features, self.hidden, self.inner, self.recurrent))
        mean = nn.functional.linear(nn.functional.layer_norm(self.hidden, [32]), self.head)[0]
        return (mean + 0.1 * torch.randn_like(mean)).clamp(-1, 1)
