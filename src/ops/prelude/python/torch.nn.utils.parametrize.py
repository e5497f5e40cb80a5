import torch
from torch.nn.modules.container import ModuleDict, ModuleList
from torch.nn.parameter import Parameter


class ParametrizationList(ModuleList):
    """The functions that make a tensor, and what they make it from: `original`, or `original0`, `original1`..."""

    def __init__(self, modules, original):
        super().__init__(modules)
        sources = original.data
        for module in reversed(modules):
            if hasattr(module, "right_inverse"):
                sources = module.right_inverse(sources)
        self.is_tensor = isinstance(sources, torch.Tensor)
        self.ntensors = 1 if self.is_tensor else len(sources)
        if self.is_tensor:
            original.data = sources
            self._keep("original", original, original)
        else:
            for i, source in enumerate(sources):
                self._keep(f"original{i}", source, original)

    def _keep(self, name, source, original):
        if not isinstance(original, Parameter):
            self.register_buffer(name, source)
        else:
            setattr(self, name, source if source is original else Parameter(source, original.requires_grad))

    def forward(self):
        values = [self.original] if self.is_tensor else [getattr(self, f"original{i}") for i in range(self.ntensors)]
        for module in self:
            values = [module(*values)]
        return values[0]


def is_parametrized(module, tensor_name=None):
    lists = getattr(module, "parametrizations", None)
    return isinstance(lists, ModuleDict) and (len(lists) > 0 if tensor_name is None else tensor_name in lists)


def register_parametrization(module, tensor_name, parametrization, *, unsafe=False):
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        module.parametrizations[tensor_name].append(parametrization)
        return module
    original = (module._buffers if tensor_name in module._buffers else module._parameters).pop(tensor_name)
    if not is_parametrized(module):
        # The tensor becomes a property, so the module needs a class of its own.
        class Parametrized(type(module)):
            pass

        module.__class__ = Parametrized
        module.parametrizations = ModuleDict()
    module.parametrizations[tensor_name] = ParametrizationList([parametrization], original)
    setattr(type(module), tensor_name, property(lambda self: self.parametrizations[tensor_name]()))
    return module
