import torch


def main() -> None:
    print(torch.stack([torch.ones(2), torch.ones(3)]))
