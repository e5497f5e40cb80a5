import torch


def main() -> None:
    print(torch.ones(3)[torch.tensor([0.0])])
