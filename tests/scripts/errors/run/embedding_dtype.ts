import torch
import torch.nn.functional as F


def main() -> None:
    print(F.embedding(torch.tensor([1.0]), torch.ones(10, 4)))
