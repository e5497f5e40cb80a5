import torch
import torch.nn.functional as F


def main() -> None:
    print(F.conv1d(torch.ones(1, 1, 2), torch.ones(1, 1, 5)))
