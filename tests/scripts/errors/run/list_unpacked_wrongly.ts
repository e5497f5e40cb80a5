import torch


def main() -> None:
    rows, columns = torch.ones(2, 3, 4).shape
    print(rows, columns)
