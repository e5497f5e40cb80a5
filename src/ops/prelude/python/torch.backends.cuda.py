"""Settings that tsi accepts and ignores."""

from types import SimpleNamespace

from torch.backends.cudnn import flags as sdp_kernel  # noqa: F401

matmul = SimpleNamespace(allow_tf32=False)
