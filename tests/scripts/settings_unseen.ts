# Settings at module level are not run, and are refused only if the entry could tell.
import torch
import torch.nn.functional as F

torch.manual_seed(3)
torch.set_grad_enabled(False)
torch.set_default_dtype(torch.float32)
torch.set_num_threads(1)


def main() -> None:
    x = F.layer_norm(torch.tensor([[-1.0, 1.0]]), [2], eps=0.0)
    print(F.linear(x, torch.ones(1, 2)).norm())
    torch.manual_seed(0)
    print(torch.rand(2).shape)


main()
