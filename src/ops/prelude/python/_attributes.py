"""The attributes of a module as a host sees them, by dotted names."""

import _tsi
import torch

# What every module has for its own bookkeeping.
OWN_NAMES = [name for name in [*vars(torch.nn.Module()), *vars(torch.nn.Module)] if name != "training"]


def is_data(value):
    if isinstance(value, (list, tuple)):
        return all([is_data(item) for item in value])
    if isinstance(value, dict):
        return all([is_data(key) and is_data(item) for key, item in value.items()])
    return value is None or isinstance(value, (bool, int, float, str, torch.Tensor))


def names(root):
    found = []
    for path, module in root.named_modules(remove_duplicate=False):
        prefix = path + "." if path else ""
        members = {**dict(module._parameters.items()), **dict(module._buffers.items())}
        plain = {name: value for name, value in vars(module).copy().items() if not name.endswith(" member")}
        for name, value in {**members, **plain}.items():
            if name not in OWN_NAMES and is_data(value):
                found.append(prefix + name)
    return tuple(found)


class Attribute:
    """Its methods `get` and `set` become entries."""

    def __init__(self, root, path):
        self.owner, self.path = root, path
        *outer, self.name = path.split(".")
        for word in outer:
            self.owner = self.look_up(word)
        if isinstance(self.look_up(self.name), torch.nn.Module):
            _tsi.refuse(f"'{path}' is a submodule; name one of its attributes")

    def look_up(self, word):
        if not hasattr(self.owner, word):
            _tsi.refuse(f"the module {type(self.owner).__name__} has no attribute '{word}'")
        return getattr(self.owner, word)

    def is_tensor(self):
        return isinstance(self.get(), torch.Tensor)

    def get(self):
        return getattr(self.owner, self.name)

    def set(self, value):
        if not self.is_tensor():
            _tsi.refuse(
                f"'{self.path}' is no tensor, and a state of Python source keeps only what is written to tensors; "
                "set it as the model is loaded"
            )
        tensor = self.get()
        if value.shape != tensor.shape or value.dtype != tensor.dtype:
            raise ValueError(
                f"'{self.path}' is written in place, so it must stay {tensor.dtype} of {list(tensor.shape)}"
            )
        with torch.no_grad():
            tensor.copy_(value)

    def assign(self, value):
        if isinstance(value, torch.Tensor):
            value = value.clone()
            if isinstance(self.owner, torch.nn.Module) and self.name in self.owner._parameters:
                value = torch.nn.Parameter(value, requires_grad=value.is_floating_point())
        setattr(self.owner, self.name, value)


def is_tensor(root, path):
    return Attribute(root, path).is_tensor()


def assign(root, path, value):
    Attribute(root, path).assign(value)
