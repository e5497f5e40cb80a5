"""Submodules, parameters and buffers are plain attributes, which are quick to read. A module also has a dict of each
kind, from their names in PyTorch's order to those attributes."""

from collections import OrderedDict, namedtuple

import _tsi
import torch
from _reflection import _Attributes
from _views import _Viewed
from torch.nn.parameter import Buffer, Parameter

_IncompatibleKeys = namedtuple("IncompatibleKeys", ["missing_keys", "unexpected_keys"])
_set = _tsi.set_plain_attribute


def _members(module, names):
    return [(name, getattr(module, attribute)) for name, attribute in _tsi.dict_pairs(names)]


def _children(module):
    return _members(module, module._module_names)


def _parameters(module):
    return _members(module, module._parameter_names)


def _buffers(module):
    return _members(module, module._buffer_names)


def _saved_tensors(module):
    saved = _parameters(module)
    saved.extend([pair for pair in _buffers(module) if pair[0] not in module._non_persistent_buffers_set])
    return [pair for pair in saved if pair[1] is not None]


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
    return iter(_distinct(pairs) if remove_duplicate else pairs)


def _register(module, names, name, value):
    if name not in names:
        _unregister(module, name)
        # As in PyTorch, a member does not hide a method or property of the class.
        names[name] = name + " member" if hasattr(type(module), name) else name
    _set(module, names[name], value)


def _unregister(module, name):
    for names in module._module_names, module._parameter_names, module._buffer_names:
        if name in names:
            _set(module, names.pop(name))
            return True
    return False


def _check_member(name, value, kind, wanted):
    if not isinstance(name, str):
        raise TypeError(f"the name of a {kind} must be a string")
    if name == "" or "." in name:
        raise KeyError(f"'{name}' cannot name a member of a module: it is empty or has a dot")
    if value is not None and not isinstance(value, wanted):
        raise TypeError(f"the {kind} '{name}' cannot be {type(value).__name__}")


def _converted(tensor, dtype):
    return _tsi.new_uninitialized(tensor.shape, dtype) if _tsi.is_uninitialized(tensor) else tensor.data.to(dtype)


def _convert(root, dtype, integers_too=False):
    def convert(tensor):
        changes = tensor.dtype != dtype and (integers_too or tensor.is_floating_point())
        return _converted(tensor, dtype) if changes else tensor

    return root._apply(convert)


def _load_tensor(tensor, given):
    if not (_tsi.is_uninitialized(given) and _tsi.is_uninitialized(tensor)):
        tensor.data.copy_(given.data)


class _Members(_Viewed):
    """The attributes of one kind, as a dictionary that writes through to the module."""

    def __init__(self, module, names):
        self.module = module
        self.names = names

    def copy(self):
        return dict(_members(self.module, self.names))

    def get(self, name, default=None):
        return self[name] if name in self.names else default  # noqa: SIM401

    def update(self, members):
        for name, value in dict(members).items():
            self[name] = value

    def clear(self):
        for name in list(self.names):
            del self[name]

    def pop(self, name, *default):
        if default and name not in self.names:
            return default[0]
        value = self[name]
        _unregister(self.module, name)
        return value

    def __getitem__(self, name):
        return getattr(self.module, self.names[name]) if _tsi.is_known(name) else self.copy()[name]

    def __setitem__(self, name, value):
        _register(self.module, self.names, name, value)

    def __delitem__(self, name):
        self.pop(name)

    def __contains__(self, name):
        return name in self.names

    def __iter__(self):
        return iter(self.names)

    def __len__(self):
        return len(self.names)


_KINDS = {"_parameters": "_parameter_names", "_buffers": "_buffer_names", "_modules": "_module_names"}


class _ModuleAttributes(_Attributes):
    """A module's __dict__. As in PyTorch, its members are in three dicts within it."""

    def copy(self):
        module, own = self._owner, _tsi.own_attributes(self._owner)
        if "_module_names" not in own:
            return own
        found = {"training": module.training, "_parameters": module._parameters, "_buffers": module._buffers}
        found["_non_persistent_buffers_set"] = set(module._non_persistent_buffers_set)
        found.update(_backward_pre_hooks=OrderedDict(), _backward_hooks=OrderedDict(), _is_full_backward_hook=None)
        for name in ("forward_hooks", "forward_hooks_with_kwargs", "forward_hooks_always_called", "forward_pre_hooks"):
            found["_" + name] = own.get("_" + name, OrderedDict())
        for name in ("forward_pre_hooks_with_kwargs", "state_dict_hooks", "state_dict_pre_hooks"):
            found["_" + name] = OrderedDict()
        found.update(_load_state_dict_pre_hooks=OrderedDict(), _load_state_dict_post_hooks=OrderedDict())
        found["_modules"] = module._modules
        hidden = {attribute: None for names in _KINDS.values() for attribute in [names, *own[names].values()]}
        for name in own:
            if name not in found and name not in hidden and name != "_load_hooks":
                found[name] = own[name]
        return found

    def _member_names(self, name):
        for names in _KINDS.values():
            if name in getattr(self._owner, names, ()):
                return getattr(self._owner, names)
        return None

    def __setitem__(self, name, value):
        module, names = self._owner, self._member_names(name)
        if name in _KINDS:
            if not hasattr(module, "_module_names"):
                Module.__init__(module)
            members = dict(value)
            getattr(module, name).clear()
            getattr(module, name).update(members)
            return
        if names is not None and names[name] == name:  # The attribute hides the member, which lives on.
            names[name] = name + " member"
            _set(module, names[name], getattr(module, name))
        _set(module, name, value)

    def __delitem__(self, name):
        if name not in self:
            raise KeyError(name)
        module, names = self._owner, self._member_names(name)
        _set(module, name)
        if names is not None and not hasattr(type(module), name):
            hidden, names[name] = names[name], name
            _set(module, name, getattr(module, hidden))
            _set(module, hidden)


class RemovableHandle:
    def __init__(self, hooks, hook, prepend=False):
        self.hooks, self.id = hooks, id(self)
        later = dict(hooks) if prepend else {}
        for key in later:
            del hooks[key]
        hooks.update({self.id: hook, **later})

    def remove(self):
        self.hooks.pop(self.id, None)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.remove()


class _WithKwargs:
    def __init__(self, hook):
        self.hook = hook


def _call_with_hooks(module, args, kwargs):
    for hook in list(module._forward_pre_hooks.values()):
        with_kwargs = isinstance(hook, _WithKwargs)
        changed = hook.hook(module, args, kwargs) if with_kwargs else hook(module, args)
        if changed is not None and with_kwargs:
            args, kwargs = changed
        elif changed is not None:
            args = changed if isinstance(changed, tuple) else (changed,)
    result = module.forward(*args, **kwargs)
    for hook in list(module._forward_hooks.values()):
        with_kwargs = isinstance(hook, _WithKwargs)
        changed = hook.hook(module, args, kwargs, result) if with_kwargs else hook(module, args, result)
        if changed is not None:
            result = changed
    return result


class Module:
    _version = 1
    _non_persistent_buffers_set = _load_hooks = ()
    _backward_hooks = {}
    __dict__ = property(_ModuleAttributes)

    def __init__(self):
        _set(self, "training", True)
        _set(self, "_module_names", {})
        _set(self, "_parameter_names", {})
        _set(self, "_buffer_names", {})
        _set(self, "_forward_pre_hooks", {})
        _set(self, "_forward_hooks", {})

    def __setattr__(self, name, value):
        if not isinstance(value, _MEMBERS):
            _set(self, name, value)
        elif isinstance(value, Module):
            _register(self, self._module_names, name, value)
        elif isinstance(value, Parameter):
            _register(self, self._parameter_names, name, value)
        else:
            self.register_buffer(name, value, value.persistent)

    def __delattr__(self, name):
        if not _unregister(self, name):
            _set(self, name)

    def __repr__(self):
        lines = [f"({name}): {child!r}".replace("\n", "\n  ") for name, child in _children(self)]
        if not lines:
            return f"{self._get_name()}({self.extra_repr()})"
        lines = [*self.extra_repr().splitlines(), *lines]
        return self._get_name() + "(\n  " + "\n  ".join(lines) + "\n)"

    def __call__(self, *args, **kwargs):
        if self._forward_pre_hooks or self._forward_hooks:
            return _call_with_hooks(self, args, kwargs)
        return self.forward(*args, **kwargs)

    _call_impl = __call__

    def forward(self, *args, **kwargs):
        raise NotImplementedError(f"{type(self).__name__} has no method 'forward'")

    def register_forward_pre_hook(self, hook, *, prepend=False, with_kwargs=False):
        return RemovableHandle(self._forward_pre_hooks, _WithKwargs(hook) if with_kwargs else hook, prepend)

    def register_forward_hook(self, hook, *, prepend=False, with_kwargs=False):
        return RemovableHandle(self._forward_hooks, _WithKwargs(hook) if with_kwargs else hook, prepend)

    def register_full_backward_hook(self, hook, prepend=False):
        if _tsi.takes_gradients():
            raise NotImplementedError("backward hooks are not supported")
        return RemovableHandle({}, hook)

    register_backward_hook = register_full_backward_hook

    def register_load_state_dict_pre_hook(self, hook):
        return self._register_load_state_dict_pre_hook(hook, True)

    def _register_load_state_dict_pre_hook(self, hook, with_module=False):
        self._load_hooks = self._load_hooks or {}
        return RemovableHandle(self._load_hooks, (hook, with_module))

    def register_buffer(self, name, tensor, persistent=True):
        _check_member(name, tensor, "buffer", torch.Tensor)
        _register(self, self._buffer_names, name, tensor)
        if not persistent or name in self._non_persistent_buffers_set:
            others = [other for other in self._non_persistent_buffers_set if other != name]
            self._non_persistent_buffers_set = tuple(others if persistent else [*others, name])

    def register_parameter(self, name, param):
        _check_member(name, param, "parameter", Parameter)
        _register(self, self._parameter_names, name, param)

    def add_module(self, name, module):
        _check_member(name, module, "submodule", Module)
        _register(self, self._module_names, name, module)

    register_module = add_module

    @property
    def _modules(self):
        return _Members(self, self._module_names)

    @_modules.setter
    def _modules(self, modules):
        modules = dict(modules)
        self._modules.clear()
        self._modules.update(modules)

    @property
    def _parameters(self):
        return _Members(self, self._parameter_names)

    @property
    def _buffers(self):
        return _Members(self, self._buffer_names)

    def __getattr__(self, name):
        """Only code that calls it finds something, since members are plain attributes."""
        if name != "_module_names":
            for names in self._module_names, self._parameter_names, self._buffer_names:
                if name in names:
                    return getattr(self, names[name])
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def named_children(self):
        return iter(_distinct(_children(self)) if self._module_names else ())

    def children(self):
        return iter([child for _, child in self.named_children()] if self._module_names else ())

    def named_modules(self, memo=None, prefix="", remove_duplicate=True):
        memo = set() if memo is None else memo
        if id(self) in memo:
            return
        if remove_duplicate:
            memo.add(id(self))
        yield prefix, self
        for name, child in _children(self):
            if child is not None:
                yield from child.named_modules(memo, _joined(prefix, name), remove_duplicate)

    def modules(self):
        return (module for _, module in self.named_modules())

    def named_parameters(self, prefix="", recurse=True, remove_duplicate=True):
        return _named_tensors(self, _parameters, prefix, recurse, remove_duplicate)

    def parameters(self, recurse=True):
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(self, prefix="", recurse=True, remove_duplicate=True):
        return _named_tensors(self, _buffers, prefix, recurse, remove_duplicate)

    def buffers(self, recurse=True):
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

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
        for name, tensor in _saved_tensors(self):
            state[prefix + name] = tensor if keep_vars else tensor.data
        for name, child in _children(self):
            if child is not None:
                child.state_dict(destination=state, prefix=prefix + name + ".", keep_vars=keep_vars)
        return state

    def _load_from_state_dict(
        self, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs
    ):
        arguments = state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs
        for hook, with_module in dict(self._load_hooks).values():
            hook(self, *arguments) if with_module else hook(*arguments)
        for name, tensor in _saved_tensors(self):
            if prefix + name not in state_dict:
                missing_keys.append(prefix + name)
            elif state_dict[prefix + name].shape != tensor.shape:
                error_msgs.append(f"{prefix}{name} must have the shape {list(tensor.shape)}")
            else:
                _load_tensor(tensor, state_dict[prefix + name])

    def _adapt_weights(self, weights):
        """Runs the code by which modules rename or change what they load. Returns whether there was any."""
        adapting = [
            (path + "." if path else "", module)
            for path, module in self.named_modules(remove_duplicate=False)
            if module._load_hooks or type(module)._load_from_state_dict is not Module._load_from_state_dict
        ]
        for prefix, module in adapting:
            missing, errors = [], []
            module._load_from_state_dict(weights, prefix, {}, True, missing, [], errors)
            if errors:
                raise RuntimeError("the weights do not fit the module: " + "; ".join(errors))
            loaded = [(prefix + name, tensor.data) for name, tensor in _saved_tensors(module)]
            weights.update([pair for pair in loaded if pair[0] not in missing])
        return len(adapting) > 0

    def load_state_dict(self, state_dict, strict=True):
        state_dict = dict(state_dict)
        self._adapt_weights(state_dict)
        own = self.state_dict(keep_vars=True)
        missing = [key for key in own if key not in state_dict]
        unexpected = [key for key in state_dict if key not in own]
        if strict and (missing or unexpected):
            raise RuntimeError(f"load_state_dict: missing keys {missing}, unexpected keys {unexpected}")
        for key, tensor in own.items():
            if key in state_dict and state_dict[key].shape != tensor.shape:
                raise RuntimeError(f"load_state_dict: '{key}' must have the shape {list(tensor.shape)}")
            if key in state_dict:
                _load_tensor(tensor, state_dict[key])
        return _IncompatibleKeys(missing, unexpected)

    def _apply(self, fn):
        for child in self.children():
            child._apply(fn)
        for _, parameter in _parameters(self):
            changed = parameter if parameter is None else fn(parameter)
            if changed is not parameter:
                parameter.data = changed
        for name, buffer in _buffers(self):
            if buffer is not None:
                self._buffers[name] = fn(buffer)
        return self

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
        return _convert(self, torch.zeros(0).type(dst_type).dtype, True)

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


_MEMBERS = Module, Parameter, Buffer
