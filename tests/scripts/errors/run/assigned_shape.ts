import torch


def main() -> None:
    x = torch.ones(2, 3)
    x[0] = torch.ones(4)
