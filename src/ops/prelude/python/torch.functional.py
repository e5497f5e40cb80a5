# ruff: noqa: F401
from torch import Tensor, broadcast_tensors, cdist, einsum, meshgrid, norm, split, stft, tensordot, unique
from torch.nn import functional as F
