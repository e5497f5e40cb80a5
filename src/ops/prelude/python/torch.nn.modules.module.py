"""Submodules, parameters and buffers are plain attributes. `_registered` has the kinds that a value cannot show."""

from collections import OrderedDict

import _tsi
import torch
from torch.nn.parameter import Parameter, _declared_buffers


def _children(module):
    registered = module._registered
    return [
        (name, value)
        for name, value in _tsi.own_attributes(module, Module).items()
        if isinstance(value, Module) or (value is None and registered.get(name) == "module")
    ]


def _kind(module, name, value):
    registered = module._registered.get(name)
    if value is None or registered in ("buffer", "transient"):
        return registered
    if isinstance(value, Parameter):
        return "parameter"
    if _declared_buffers and id(value) in _declared_buffers:
        return "buffer" if _declared_buffers[id(value)][1] else "transient"
    return None


def _tensors(module, kinds):
    return [
        (name, value)
        for name, value in _tsi.own_attributes(module, torch.Tensor).items()
        if (value is None or isinstance(value, torch.Tensor)) and _kind(module, name, value) in kinds
    ]


def _parameters(module):
    return _tensors(module, ("parameter",))


def _buffers(module):
    return _tensors(module, ("buffer", "transient"))


def _joined(prefix, name):
    return prefix + "." + name if prefix else name


def _distinct(pairs):
    first = {}
    for name, value in pairs:
        if value is not None and id(value) not in first:
            first[id(value)] = (name, value)
    return list(first.values())


def _named_tensors(root, members, prefix, recurse, remove_duplicate):
    modules = root.named_modules(prefix=prefix, remove_duplicate=remove_duplicate) if recurse else [(prefix, root)]
    pairs = [(_joined(path, name), t) for path, module in modules for name, t in members(module) if t is not None]
    return _distinct(pairs) if remove_duplicate else pairs


def _register(module, name, value, kind):
    if not isinstance(name, str):
        raise TypeError(f"the name of a {kind} must be a string")
    if name == "" or "." in name:
        raise KeyError(f"'{name}' cannot name a member of a module: it is empty or has a dot")
    module._registered[name] = kind
    setattr(module, name, value)


def _unregister(module, name):
    module._registered.pop(name, None)
    delattr(module, name)


def _converted(tensor, dtype):
    return _tsi.uninitialized(tensor.shape, dtype) if _tsi.is_uninitialized(tensor) else tensor.data.to(dtype)


def _convert(root, dtype, integers_too=False):
    for module in root.modules():
        for name, tensor in _parameters(module) + _buffers(module):
            if tensor is None or tensor.dtype == dtype or not (integers_too or tensor.is_floating_point()):
                continue
            kind = _kind(module, name, tensor)
            if kind == "parameter":
                tensor.data = _converted(tensor, dtype)
            else:
                _register(module, name, _converted(tensor, dtype), kind)
    return root


class _Members:
    """The attributes of one kind, as a dictionary that writes through to the module."""

    def __init__(self, module, members, kind):
        self.module = module
        self.members = members
        self.kind = kind

    def items(self):
        return self.members(self.module)

    def keys(self):
        return [name for name, _ in self.items()]

    def values(self):
        return [value for _, value in self.items()]

    def copy(self):
        return dict(self.items())

    def get(self, name, default=None):
        return self.copy().get(name, default)

    def pop(self, name, *default):
        value = self.copy().pop(name, *default)
        if name in self:
            _unregister(self.module, name)
        return value

    def __getitem__(self, name):
        return self.copy()[name]

    def __setitem__(self, name, value):
        _register(self.module, name, value, self.module._registered.get(name, self.kind))

    def __delitem__(self, name):
        self.pop(name)

    def __contains__(self, name):
        return name in self.copy()

    def __iter__(self):
        return iter(self.keys())

    def __len__(self):
        return len(self.items())


class RemovableHandle:
    def __init__(self, hooks, hook, prepend, with_kwargs):
        self.hooks = hooks
        self.entry = [hook, with_kwargs]
        hooks.insert(0 if prepend else len(hooks), self.entry)

    def remove(self):
        self.hooks[:] = [entry for entry in self.hooks if entry is not self.entry]

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.remove()


def _call_with_hooks(module, args, kwargs):
    for hook, with_kwargs in list(module._forward_pre_hooks):
        changed = hook(module, args, kwargs) if with_kwargs else hook(module, args)
        if changed is not None and with_kwargs:
            args, kwargs = changed
        elif changed is not None:
            args = changed if isinstance(changed, tuple) else (changed,)
    result = module.forward(*args, **kwargs)
    for hook, with_kwargs in list(module._forward_hooks):
        changed = hook(module, args, kwargs, result) if with_kwargs else hook(module, args, result)
        if changed is not None:
            result = changed
    return result


class Module:
    def __init__(self):
        self.training = True
        self._registered = {}
        self._forward_pre_hooks = []
        self._forward_hooks = []

    def __call__(self, *args, **kwargs):
        if self._forward_pre_hooks or self._forward_hooks:
            return _call_with_hooks(self, args, kwargs)
        return self.forward(*args, **kwargs)

    _call_impl = __call__

    def forward(self, *args, **kwargs):
        raise NotImplementedError(f"{type(self).__name__} has no method 'forward'")

    def register_forward_pre_hook(self, hook, *, prepend=False, with_kwargs=False):
        return RemovableHandle(self._forward_pre_hooks, hook, prepend, with_kwargs)

    def register_forward_hook(self, hook, *, prepend=False, with_kwargs=False):
        return RemovableHandle(self._forward_hooks, hook, prepend, with_kwargs)

    def register_full_backward_hook(self, hook, prepend=False):
        if _tsi.takes_gradients():
            raise NotImplementedError("backward hooks are not supported")
        return RemovableHandle([], hook, prepend, False)

    register_backward_hook = register_full_backward_hook

    def register_buffer(self, name, tensor, persistent=True):
        if tensor is not None and not isinstance(tensor, torch.Tensor):
            raise TypeError(f"the buffer '{name}' must be a tensor or None")
        _register(self, name, tensor, "buffer" if persistent else "transient")

    def register_parameter(self, name, param):
        if param is not None and not isinstance(param, Parameter):
            raise TypeError(f"the parameter '{name}' must be a Parameter or None")
        _register(self, name, param, "parameter")

    def add_module(self, name, module):
        if module is not None and not isinstance(module, Module):
            raise TypeError(f"the submodule '{name}' must be a Module or None")
        _register(self, name, module, "module")

    register_module = add_module

    @property
    def _modules(self):
        return _Members(self, _children, "module")

    @property
    def _parameters(self):
        return _Members(self, _parameters, "parameter")

    @property
    def _buffers(self):
        return _Members(self, _buffers, "buffer")

    def named_children(self):
        return _distinct(_children(self))

    def children(self):
        return [child for _, child in self.named_children()]

    def named_modules(self, memo=None, prefix="", remove_duplicate=True):
        memo = set() if memo is None else memo
        if id(self) in memo:
            return []
        if remove_duplicate:
            memo.add(id(self))
        found = [(prefix, self)]
        for name, child in _children(self):
            if child is not None:
                found.extend(child.named_modules(memo, _joined(prefix, name), remove_duplicate))
        return found

    def modules(self):
        return [module for _, module in self.named_modules()]

    def named_parameters(self, prefix="", recurse=True, remove_duplicate=True):
        return _named_tensors(self, _parameters, prefix, recurse, remove_duplicate)

    def parameters(self, recurse=True):
        return [parameter for _, parameter in self.named_parameters(recurse=recurse)]

    def named_buffers(self, prefix="", recurse=True, remove_duplicate=True):
        return _named_tensors(self, _buffers, prefix, recurse, remove_duplicate)

    def buffers(self, recurse=True):
        return [buffer for _, buffer in self.named_buffers(recurse=recurse)]

    def get_submodule(self, target):
        module = self
        for name in target.split(".") if target else []:
            module = getattr(module, name)
            if not isinstance(module, Module):
                raise AttributeError(f"'{name}' is not a module")
        return module

    def get_parameter(self, target):
        path, _, name = target.rpartition(".")
        return self.get_submodule(path)._parameters[name]

    def get_buffer(self, target):
        path, _, name = target.rpartition(".")
        return self.get_submodule(path)._buffers[name]

    def state_dict(self, destination=None, prefix="", keep_vars=False):
        state = OrderedDict() if destination is None else destination
        for name, tensor in _parameters(self) + _tensors(self, ("buffer",)):
            if tensor is not None:
                state[prefix + name] = tensor if keep_vars else tensor.data
        for name, child in _children(self):
            if child is not None:
                child.state_dict(destination=state, prefix=prefix + name + ".", keep_vars=keep_vars)
        return state

    def load_state_dict(self, state_dict, strict=True):
        own = self.state_dict(keep_vars=True)
        missing = [key for key in own if key not in state_dict]
        unexpected = [key for key in state_dict if key not in own]
        if strict and (missing or unexpected):
            raise RuntimeError(f"load_state_dict: missing keys {missing}, unexpected keys {unexpected}")
        for key, tensor in own.items():
            if key not in state_dict:
                continue
            given = state_dict[key]
            if given.shape != tensor.shape:
                raise RuntimeError(f"load_state_dict: '{key}' must have the shape {list(tensor.shape)}")
            if not (_tsi.is_uninitialized(given) and _tsi.is_uninitialized(tensor)):
                tensor.data.copy_(given.data)
        return missing, unexpected

    def apply(self, fn):
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode=True):
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self):
        return self.train(False)

    def requires_grad_(self, requires_grad=True):
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none=True):
        for parameter in self.parameters():
            if set_to_none:
                parameter.grad = None
            elif parameter.grad is not None:
                parameter.grad.zero_()

    def to(self, *args, device=None, dtype=None, non_blocking=False, memory_format=None):
        """Changes only the dtype: whoever runs the model chooses its device."""
        for argument in args:
            if isinstance(argument, torch.Tensor):
                dtype = argument.dtype
            elif isinstance(argument, torch.dtype):
                dtype = argument
        return self if dtype is None else _convert(self, dtype)

    def cpu(self):
        return self

    def cuda(self, device=None):
        return self

    def share_memory(self):
        return self

    def type(self, dst_type):
        return _convert(self, dst_type, True)

    def float(self):
        return _convert(self, torch.float32)

    def double(self):
        return _convert(self, torch.float64)

    def half(self):
        return _convert(self, torch.float16)

    def bfloat16(self):
        return _convert(self, torch.bfloat16)

    def _get_name(self):
        return type(self).__name__

    def extra_repr(self):
        return ""
