import torch


def main() -> None:
    print(torch.cat([torch.ones(2, 3), torch.ones(2, 4)]))
