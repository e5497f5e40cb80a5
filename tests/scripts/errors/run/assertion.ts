import torch


def main() -> None:
    x = torch.ones(3)
    assert x.numel() == 2, "expected a pair"
