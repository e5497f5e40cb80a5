import torch


def main() -> None:
    print(torch.ones(2).expand(3))
