import torch


def set_seed(seed: int) -> None:
    torch.manual_seed(seed)


set_seed(3)


def main() -> None:
    print(torch.rand(1))
