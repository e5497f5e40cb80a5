"""tsi has one way to compute attention."""

import enum

from torch.backends.cudnn import flags as sdpa_kernel  # noqa: F401


class SDPBackend(enum.Enum):
    MATH, FLASH_ATTENTION, EFFICIENT_ATTENTION, CUDNN_ATTENTION = range(4)
