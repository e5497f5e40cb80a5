import collections
import types

import _tsi

FullArgSpec = collections.namedtuple("FullArgSpec", "args varargs varkw defaults kwonlyargs kwonlydefaults")


def isfunction(value):
    return isinstance(value, types.FunctionType)


def ismethod(value):
    return isinstance(value, types.MethodType)


def isclass(value):
    return isinstance(value, type)


class Parameter:
    POSITIONAL_ONLY, POSITIONAL_OR_KEYWORD, VAR_POSITIONAL, KEYWORD_ONLY, VAR_KEYWORD = range(5)

    class empty:
        pass

    def __init__(self, name, kind, default=empty):
        self.name, self.kind, self.default = name, kind, default


class BoundArguments:
    def __init__(self, signature, arguments):
        self.signature, self.arguments = signature, arguments

    def apply_defaults(self):
        given, self.arguments = self.arguments, {}
        for name, parameter in self.signature.parameters.items():
            default = {Parameter.VAR_POSITIONAL: (), Parameter.VAR_KEYWORD: {}}.get(parameter.kind, parameter.default)
            self.arguments[name] = given.get(name, default)


class Signature:
    empty = Parameter.empty

    def __init__(self, parameters):
        self.parameters = {parameter.name: parameter for parameter in parameters}

    def bind(self, /, *args, **kwargs):
        arguments = {}
        for name, parameter in self.parameters.items():
            if parameter.kind == Parameter.VAR_POSITIONAL:
                if args:
                    arguments[name], args = args, ()
            elif parameter.kind == Parameter.VAR_KEYWORD:
                if any(key in arguments for key in kwargs):
                    raise TypeError("an argument is given twice")
                if kwargs:
                    arguments[name], kwargs = kwargs, {}
            elif args and parameter.kind != Parameter.KEYWORD_ONLY:
                arguments[name], args = args[0], args[1:]
            elif name in kwargs:
                arguments[name] = kwargs.pop(name)
            elif parameter.default is Parameter.empty:
                raise TypeError(f"the argument '{name}' is missing")
        if args or kwargs:
            raise TypeError("there are more arguments than parameters")
        return BoundArguments(self, arguments)


def _parameters(value, follows_wrapped):
    """With whether the first is bound already."""
    is_bound = not isfunction(value)
    if isclass(value):
        value = value.__init__
    elif is_bound and not ismethod(value):
        value = value.__call__
    value = value.__func__ if ismethod(value) else value
    while follows_wrapped and hasattr(value, "__wrapped__"):
        value = value.__wrapped__
    parameters, kind = [], Parameter.POSITIONAL_OR_KEYWORD
    for name, stars, *default in _tsi.parameters(value):
        own_kind = [kind, Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD][stars]
        if name:
            parameters.append(Parameter(name, own_kind, *default))
        if stars:
            kind = Parameter.KEYWORD_ONLY
    return parameters, is_bound


def signature(value):
    parameters, is_bound = _parameters(value, True)
    return Signature(parameters[1:] if is_bound and parameters[0].kind != Parameter.VAR_POSITIONAL else parameters)


def getfullargspec(value):
    parameters, _ = _parameters(value, False)
    plain, starred, named, rest = [[p for p in parameters if p.kind == kind] for kind in range(1, 5)]
    return FullArgSpec(
        [p.name for p in plain],
        starred[0].name if starred else None,
        rest[0].name if rest else None,
        tuple([p.default for p in plain if p.default is not Parameter.empty]) or None,
        [p.name for p in named],
        {p.name: p.default for p in named if p.default is not Parameter.empty} or None,
    )
