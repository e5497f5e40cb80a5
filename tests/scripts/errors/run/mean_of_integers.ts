import torch


def main() -> None:
    print(torch.arange(3).mean())
