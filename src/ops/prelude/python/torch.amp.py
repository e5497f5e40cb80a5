# ruff: noqa: F401
from torch import autocast
from torch.jit import export as custom_bwd
from torch.jit import export as custom_fwd
