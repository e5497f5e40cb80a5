import torch


def main() -> None:
    torch.ones(2).sum().backward()
