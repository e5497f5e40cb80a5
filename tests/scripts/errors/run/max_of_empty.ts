import torch


def main() -> None:
    print(torch.ones(0).max())
