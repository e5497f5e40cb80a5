import torch


def main() -> None:
    print(torch.stack([torch.ones(2) for _ in range(0)]))
