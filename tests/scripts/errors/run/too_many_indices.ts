import torch


def main() -> None:
    print(torch.ones(3)[0, 0])
