"""Nothing is compiled by PyTorch."""

# ruff: noqa: F401
from torch.jit import export as allow_in_graph
from torch.jit import export as disable
from torch.jit import is_scripting as is_compiling
from torch.jit import is_scripting as is_dynamo_compiling
from torch.jit import is_scripting as is_exporting
