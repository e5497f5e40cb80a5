import torch
import torch.nn.functional as F


def main() -> None:
    print(F.layer_norm(torch.ones(2, 3), [4]))
