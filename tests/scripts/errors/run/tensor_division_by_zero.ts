import torch


def main() -> None:
    print(torch.tensor([1, 2]) // torch.tensor([1, 0]))
