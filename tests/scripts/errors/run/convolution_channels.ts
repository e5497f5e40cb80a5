import torch
import torch.nn.functional as F


def main() -> None:
    print(F.conv2d(torch.ones(1, 3, 8, 8), torch.ones(4, 1, 3, 3)))
