import torch


def main() -> None:
    print(torch.sofmax(torch.ones(2), 0))
