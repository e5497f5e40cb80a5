import _tsi
import torch


def Variable(data, requires_grad=False, volatile=False):
    return data.detach().requires_grad_() if requires_grad else data.detach()


class FunctionCtx:
    def __init__(self, count):
        self.needs_input_grad = (False,) * count
        self.saved_tensors = ()

    def save_for_backward(self, *tensors):
        self.saved_tensors = tensors

    def mark_dirty(self, *tensors):
        pass

    def mark_non_differentiable(self, *tensors):
        pass

    def set_materialize_grads(self, value):
        pass


class Function:
    setup_context = None

    @classmethod
    def apply(cls, *args, **kwargs):
        if _tsi.takes_gradients():
            for argument in args + tuple(kwargs.values()):
                if isinstance(argument, torch.Tensor) and argument.requires_grad and torch.is_grad_enabled():
                    raise NotImplementedError(f"gradients through {cls.__name__}.backward are not supported")
        if cls.setup_context is not None:
            return cls.forward(*args, **kwargs)
        return cls.forward(FunctionCtx(len(args)), *args, **kwargs)
