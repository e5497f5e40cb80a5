"""An archive or exported program that an entry was given for a parameter annotated `nn.Module`."""

import _tsi
import torch

_set = _tsi.set_plain_attribute


class SavedModule(torch.nn.Module):
    """Its members stay in the saved model, so it has none of a module's own tables."""

    def __init__(self, parameter, prefix):
        _set(self, "_parameter", parameter)
        _set(self, "_prefix", prefix)

    def __call__(self, *args, **kwargs):
        return _tsi.saved_call(self._parameter, self._prefix + "__call__", args, kwargs)

    def forward(self, *args, **kwargs):
        return _tsi.saved_call(self._parameter, self._prefix + "forward", args, kwargs)

    @property
    def training(self):
        if _tsi.saved_kind(self._parameter, self._prefix + "training") == "absent":
            return True  # An exported program has no flag, and PyTorch loads it with this one.
        return _tsi.saved_attribute(self._parameter, self._prefix + "training")

    def train(self, mode=True):
        if mode or _tsi.saved_trains(self._parameter):
            _tsi.refuse(f"code cannot switch the mode of '{self._parameter}'; save it in that mode, or use --eval")
        return self

    def __getattr__(self, name):
        if name in ("_module_names", "_parameter_names", "_buffer_names"):
            _tsi.refuse(f"the members of '{self._parameter}' cannot be listed or converted; read each by its name")
        path = self._prefix + name
        kind = _tsi.saved_kind(self._parameter, path)
        if kind == "absent":
            raise AttributeError(f"the saved model '{self._parameter}' has no attribute '{path}'")
        if kind == "module":
            return SavedModule(self._parameter, path + ".")
        if kind == "method":
            return lambda *args, **kwargs: _tsi.saved_call(self._parameter, path, args, kwargs)
        return _tsi.saved_attribute(self._parameter, path)

    def __setattr__(self, name, value):
        _tsi.saved_attribute(self._parameter, self._prefix + name, value)
