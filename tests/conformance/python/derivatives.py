"""Closures under vmap and torch.func, and gradients through an autograd.Function."""

import torch
from torch.autograd import Function


class Clip(Function):
    @staticmethod
    def forward(ctx, x, limit):
        ctx.limit = limit
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        return grad.clamp(-ctx.limit, ctx.limit), None


class Exp(Function):
    @staticmethod
    def forward(x):
        return x.exp()

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx, grad):
        return grad * ctx.saved_tensors[0]


class Split(Function):
    @staticmethod
    def forward(ctx, x, y):
        return x + y, x * y, x.argmax()

    @staticmethod
    def backward(ctx, of_sum, of_product, _):
        return of_sum + 2 * of_product, of_sum.sum() if ctx.needs_input_grad[1] else None


def clipped(x):
    x = x.clone().requires_grad_()
    y = Clip.apply(x * 3, 0.5)
    y += 1
    (y.square().sum() + Clip.apply(y, 0.1).sum() + x.sum()).backward()
    return x.grad


def in_a_loop(x, turns):
    x = h = x.clone().requires_grad_()
    for i in range(turns):
        h = Clip.apply(h.sin() * 2, 0.7) if i % 2 else Exp.apply(h * 0.1)
    return torch.autograd.grad(h.sum(), x)[0]


def twice(x):
    x = x.clone().requires_grad_()
    (first,) = torch.autograd.grad(Exp.apply(2 * x).sum(), x, create_graph=True)
    return first.detach(), torch.autograd.grad(first.sum(), x)[0]


def several_results(x):
    x, y = x.clone().requires_grad_(), torch.tensor(2.0, requires_grad=True)
    total, _, where = Split.apply(x, y)
    total.square().sum().backward()
    return x.grad, y.grad, where


def mapped_closure(x, scale):
    centre, options = x.mean(0), {"power": 2}
    return torch.vmap(lambda row: torch.vmap(lambda a, b: (a - b) ** options["power"] * scale)(row, centre))(x)


def mapped_branch(x):
    return torch.vmap(lambda row: torch.cond(row.sum() > 0, lambda r: r * 2, lambda r: -r, (row,)))(x)


def gradient_of_each(x):
    weights = {"w": x[0] * 0.5, "b": x.sum()}

    def loss(params, row):
        return (params["w"] @ row + params["b"]).square()

    return torch.func.vmap(lambda row: tuple(torch.func.grad(loss)(weights, row).values()))(x)


def iterated(x):
    return torch.while_loop(lambda n, y: y.abs().max() > 0.1, lambda n, y: (n + 1, y / 2), (torch.tensor(0), x))
