import builtins

import _tsi


class FunctionType:
    def _has_instance(value):
        return isinstance(value, builtins._function) and not hasattr(value, "__self__")


class MethodType:
    def __new__(cls, function, instance):
        return _tsi.new_method(function, instance)

    def _has_instance(value):
        return isinstance(value, builtins._function) and hasattr(value, "__self__")


LambdaType, ModuleType, NoneType = FunctionType, builtins._module, builtins.NoneType


class SimpleNamespace:
    def __init__(self, **attributes):
        vars(self).update(attributes)
