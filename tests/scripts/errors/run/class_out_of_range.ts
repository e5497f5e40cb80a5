import torch
import torch.nn.functional as F


def main() -> None:
    print(F.cross_entropy(torch.ones(1, 3), torch.tensor([3])))
