import torch


def main() -> None:
    print(torch.ones(6).reshape(4, -1))
