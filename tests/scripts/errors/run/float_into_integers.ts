import torch


def main() -> None:
    counts = torch.arange(3)
    counts *= 0.5
