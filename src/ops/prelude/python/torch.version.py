import torch

__version__ = torch.__version__
cuda = hip = None  # No build of PyTorch is at work.
