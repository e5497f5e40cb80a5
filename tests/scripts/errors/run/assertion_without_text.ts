import torch


def main() -> None:
    assert torch.ones(3).numel() == 2
