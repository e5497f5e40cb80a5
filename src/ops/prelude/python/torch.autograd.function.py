from torch.autograd import Function, FunctionCtx  # noqa: F401


def once_differentiable(fn):
    return fn


class InplaceFunction(Function):
    pass
