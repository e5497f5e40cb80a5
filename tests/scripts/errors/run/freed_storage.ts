import torch


def main() -> None:
    x = torch.ones(2)
    x.untyped_storage().resize_(0)
    print(x + 1)
