import torch


def main() -> None:
    w = {"weight": torch.ones(2)}
    print(w["bias"])
