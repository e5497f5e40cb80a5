"""The transforms themselves are tsi's. A dict with known keys passes through them as a tuple, and keeps its keys."""

import _tsi
import torch

_differentiating = False


def _transform(path, function, options):
    given = {name: value for name, value in options.items() if not _tsi.is_known(value) or value is not None}

    def transformed(*args, **kwargs):
        return _tsi.transform(path, function, given, args, kwargs)

    return transformed


def vmap(func, in_dims=0, out_dims=None, randomness=None, *, chunk_size=None):
    options = {"out_dims": out_dims, "randomness": randomness, "chunk_size": chunk_size}

    def mapped(*args, **kwargs):
        dims = in_dims if isinstance(in_dims, (tuple, list)) else (in_dims,) * len(args)
        if len(dims) != len(args):
            raise ValueError(f"in_dims has {len(dims)} items, but there are {len(args)} arguments")
        positions = [i for i, dim in enumerate(dims) if dim is not None]

        def each_row(*rows):
            own = list(args)
            for position, row in zip(positions, rows, strict=True):
                own[position] = _unpacked(row, args[position])
            return func(*own, **kwargs)

        all_options = {"in_dims": tuple([dims[i] for i in positions]), **options}
        return _transform("torch.vmap", each_row, all_options)(*[_packed(args[i]) for i in positions])

    return mapped


def _has_known_keys(value):
    return isinstance(value, dict) and _tsi.is_unrolled(value)


def _packed(value):
    return tuple(value.values()) if _has_known_keys(value) else value


def _unpacked(value, model):
    return dict(zip(model, value, strict=True)) if _has_known_keys(model) else value


def _derivative(name, func, argnums, options):
    """Only the arguments that are differentiated pass through the transform."""

    def derived(*args, **kwargs):
        positions = list(argnums) if isinstance(argnums, tuple) else [argnums]
        if len(set([range(len(args))[i] for i in positions])) < len(positions):
            raise ValueError("argnums names an argument twice")

        def of_inputs(*inputs):
            global _differentiating
            own = list(args)
            for position, value in zip(positions, inputs, strict=True):
                own[position] = _unpacked(value, args[position])
            was_differentiating, _differentiating = _differentiating, True
            result = func(*own, **kwargs)
            _differentiating = was_differentiating
            return result

        numbers = tuple(range(len(positions))) if isinstance(argnums, tuple) else 0
        transformed = _transform("torch.func." + name, of_inputs, {"argnums": numbers, **options})
        result = transformed(*[_packed(args[i]) for i in positions])
        if not any([_has_known_keys(args[i]) for i in positions]):
            return result
        if name not in ("grad", "grad_and_value"):
            _tsi.refuse(f"{name} cannot differentiate with respect to a dict")
        is_pair = name == "grad_and_value" or options["has_aux"]
        gradients = result[0] if is_pair else result
        if isinstance(argnums, tuple):
            gradients = tuple([_unpacked(part, args[i]) for part, i in zip(gradients, positions, strict=True)])
        else:
            gradients = _unpacked(gradients, args[argnums])
        return (gradients, result[1]) if is_pair else gradients

    return derived


def grad(func, argnums=0, has_aux=False):
    return _derivative("grad", func, argnums, {"has_aux": has_aux})


def grad_and_value(func, argnums=0, has_aux=False):
    return _derivative("grad_and_value", func, argnums, {"has_aux": has_aux})


def jacrev(func, argnums=0, *, has_aux=False, chunk_size=None):
    return _derivative("jacrev", func, argnums, {"has_aux": has_aux, "chunk_size": chunk_size})


def jacfwd(func, argnums=0, has_aux=False):
    return _derivative("jacfwd", func, argnums, {"has_aux": has_aux})


def hessian(func, argnums=0):
    return _derivative("hessian", func, argnums, {})


def jvp(func, primals, tangents, *, strict=False, has_aux=False):
    if not isinstance(primals, tuple) or not isinstance(tangents, tuple):
        raise RuntimeError("jvp: the primals and the tangents must be tuples")

    def of_inputs(*inputs):
        global _differentiating
        was_differentiating, _differentiating = _differentiating, True
        result = func(*[_unpacked(value, model) for value, model in zip(inputs, primals, strict=True)])
        _differentiating = was_differentiating
        return result

    transformed = _transform("torch.func.jvp", of_inputs, {"strict": strict, "has_aux": has_aux})
    return transformed(tuple([_packed(x) for x in primals]), tuple([_packed(x) for x in tangents]))


def functional_call(module, parameter_and_buffer_dicts, args=(), kwargs=None):
    dicts = [parameter_and_buffer_dicts] if isinstance(parameter_and_buffer_dicts, dict) else parameter_and_buffer_dicts
    state = module.state_dict(keep_vars=True)
    given = {id(state[key]): tensor for tensors in dicts for key, tensor in tensors.items() if key in state}
    replaced = [
        (owner, name, old)
        for owner in module.modules()
        for name, old in vars(owner).items()
        if isinstance(old, torch.Tensor) and id(old) in given
    ]
    for owner, name, old in replaced:
        setattr(owner, name, given[id(old)])
    result = module(*(args if isinstance(args, tuple) else (args,)), **(kwargs or {}))
    for owner, name, old in replaced:
        setattr(owner, name, old)
    return result
