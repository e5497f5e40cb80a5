import torch
from torch import nn


class FloatFunctional(nn.Module):
    def __init__(self):
        super().__init__()
        self.activation_post_process = nn.Identity()

    add = add_scalar = staticmethod(torch.add)
    mul = mul_scalar = staticmethod(torch.mul)
    cat, matmul = staticmethod(torch.cat), staticmethod(torch.matmul)

    def add_relu(self, x, y):
        return torch.relu(x + y)
