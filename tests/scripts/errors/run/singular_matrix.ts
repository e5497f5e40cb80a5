import torch


def main() -> None:
    print(torch.linalg.inv(torch.zeros(2, 2)))
