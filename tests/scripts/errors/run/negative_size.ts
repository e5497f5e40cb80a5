import torch


def main() -> None:
    print(torch.zeros(2, -1))
