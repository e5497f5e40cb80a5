import torch


def main() -> None:
    if torch.ones(2) > 0:
        print("positive")
