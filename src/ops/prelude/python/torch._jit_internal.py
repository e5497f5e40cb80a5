# ruff: noqa: F401, UP035
from typing import Any, Dict, Final, List, Optional, Tuple, Union

from torch.jit import export as _copy_to_script_wrapper
from torch.jit import is_scripting
