"""The tape knows nothing of a Function. Its results start new graphs, which a walk back joins by `backward`."""

import _tsi
import torch
import torch.func

_op = _tsi.operator

# The contexts of the calls so far, in an entry that takes gradients.
_calls = []


class Variable:
    def __new__(cls, data, requires_grad=False, volatile=False):
        return data.detach().requires_grad_() if requires_grad else data.detach()

    def _has_instance(value):
        return isinstance(value, torch.Tensor)


def _as_list(tensors):
    return [tensors] if tensors is None or isinstance(tensors, torch.Tensor) else list(tensors)


class FunctionCtx:
    saved_tensors = ()
    _materializes = True
    _constant_results = ()

    def save_for_backward(self, *tensors):
        self.saved_tensors = tensors

    def mark_dirty(self, *tensors):
        if _tsi.takes_gradients():
            _tsi.refuse("gradients through a Function that changes its arguments are not supported")

    def mark_non_differentiable(self, *tensors):
        self._constant_results = tensors

    def set_materialize_grads(self, value):
        self._materializes = value

    def _start_graph(self, result):
        if not isinstance(result, torch.Tensor):
            self._starts.append(None)
            return result
        is_exact = not (result.is_floating_point() or result.is_complex())
        is_constant = is_exact or any([result is other for other in self._constant_results])
        start = result.detach().requires_grad_(any(self.needs_input_grad) and not is_constant)
        self._starts.append(start)
        joined = start.clone()
        self.saved_tensors = tuple([joined if saved is result else saved for saved in self.saved_tensors])
        return joined

    def _walk_back(self, ends, seeds, create_graph):
        """Adds the call's inputs to `ends`, and what they get to `seeds`."""
        shares, is_reached = [], False
        for start in self._starts:
            share = None
            if start is not None and start.requires_grad:
                share = _op("autograd.grad")(ends, [start], seeds, True, create_graph, True)[0]
            is_reached = is_reached or share is not None
            is_zero = share is None and start is not None and self._materializes
            shares.append(torch.zeros_like(start) if is_zero else share)
        if not is_reached:
            return
        with torch.set_grad_enabled(create_graph):
            results = self._function.backward(self, *shares)
        results = results if isinstance(results, tuple) else (results,)
        if len(results) < len(self._inputs):
            raise RuntimeError(f"{self._function.__name__}.backward must give a gradient for each argument")
        for tensor, is_needed, result in zip(self._inputs, self.needs_input_grad, results, strict=False):
            if tensor is not None and result is not None and is_needed:
                ends.append(tensor)
                seeds.append(result.sum_to_size(tensor.shape).to(tensor.dtype))


class Function:
    setup_context = None

    def __init_subclass__(cls):
        cls._Context = type(cls.__name__ + "Backward", (FunctionCtx,), {"_function": cls})

    @classmethod
    def apply(cls, *args, **kwargs):
        if torch.func._differentiating:
            _tsi.refuse("torch.func cannot differentiate through a Function; use torch.autograd.grad")
        ctx, is_followed = cls._Context(), _tsi.takes_gradients()
        tensors = tuple([value if isinstance(value, torch.Tensor) else None for value in args])
        ctx.needs_input_grad = tuple(
            [
                is_followed and tensor is not None and tensor.requires_grad and torch.is_grad_enabled()
                for tensor in tensors
            ]
        )
        with torch.no_grad():
            result = cls.forward(*args, **kwargs) if cls.setup_context else cls.forward(ctx, *args, **kwargs)
            if cls.setup_context:
                cls.setup_context(ctx, args, result)
        if not is_followed:
            return result
        ctx._inputs, ctx._starts = tensors, []
        _calls.append(ctx)
        return (
            tuple([ctx._start_graph(item) for item in result])
            if isinstance(result, tuple)
            else ctx._start_graph(result)
        )


def _through_functions(outputs, gradients, create_graph):
    _tsi.takes_gradients(True)
    if _tsi.is_unrolled(_calls) and not _calls:
        return outputs, gradients
    ends = _as_list(outputs)
    seeds = [None] * len(ends) if gradients is None else _as_list(gradients)
    for ctx in reversed(_calls):
        ctx._walk_back(ends, seeds, create_graph)
    return ends, seeds


def backward(tensors, grad_tensors=None, retain_graph=None, create_graph=False, *, inputs=None):
    ends, seeds = _through_functions(tensors, grad_tensors, create_graph)
    _op("autograd.backward")(ends, seeds, retain_graph, create_graph, inputs=inputs)


def grad(
    outputs,
    inputs,
    grad_outputs=None,
    retain_graph=None,
    create_graph=False,
    only_inputs=True,
    allow_unused=None,
    is_grads_batched=False,
    materialize_grads=False,
):
    ends, seeds = _through_functions(outputs, grad_outputs, create_graph)
    if is_grads_batched and ends is not outputs:
        _tsi.refuse("is_grads_batched is not supported through a Function")
    options = {"is_grads_batched": is_grads_batched, "materialize_grads": materialize_grads}
    return _op("autograd.grad")(ends, inputs, seeds, retain_graph, create_graph, allow_unused, **options)
