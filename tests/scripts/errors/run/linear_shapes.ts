import torch
import torch.nn.functional as F


def main() -> None:
    print(F.linear(torch.ones(3), torch.ones(5, 4)))
