import torch

torch.set_num_threads(1)
torch.set_grad_enabled(True)
torch.manual_seed(3)


def main() -> None:
    print(torch.rand(1))
