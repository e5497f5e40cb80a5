# ruff: noqa: F401, F403
import torch.nn.functional as functional
import torch.nn.init as init
from torch.nn.modules import *
from torch.nn.parallel import DataParallel
from torch.nn.parameter import Buffer, Parameter
