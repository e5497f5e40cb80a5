"""Source that takes saved models as its arguments."""

import torch
from torch import Tensor, nn


def decode(model: nn.Module, prompt: list[int], count: int) -> list[int]:
    """The guard fails only the example that outgrows the export."""
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(model(torch.tensor(tokens))[1].argmin()))
    return tokens


def forces(potential: nn.Module, positions: Tensor):
    x = positions.requires_grad_()
    energy = potential.eval()(x, torch.ones(len(x))).sum() + potential.spring(x).max()
    return torch.autograd.grad(energy, [x, potential.spring.stiffness])


def members(potential: torch.nn.Module, x: Tensor):
    potential.species.append("lost")
    total, _ = potential.add(x)
    energy = potential.properties({"positions": total})["energy"]
    facts = potential.cutoff, potential.species, potential.training, hasattr(potential, "absent")
    return facts, isinstance(potential, nn.Module), energy, potential.total


def streams(x: Tensor, first: nn.Module, second: "nn.Module", *, turns: int):
    """Each has a state of its own, in each example."""
    first(x, turns)
    if x[0] > 1:
        first.last = x.sum()
    return first(x), second.forward(x=x), first.history


def both(counter: nn.Module, control: nn.Module, x: Tensor, spare: nn.Module | None = None):
    turns, _ = control(x)
    for place in range(int(turns) % 3):
        counter(x.clone(), torch.tensor([place]))
    return counter.cache, counter.norm.num_batches_tracked, control.linear.bias, spare is None


def hooks(hooked: nn.Module, x: Tensor):
    return hooked(x, "a"), hooked.forward(x, "a")


def accumulate(potential: nn.Module, x: Tensor):
    return potential.add(x)[0]


def count_turns(control: nn.Module, x: Tensor):
    return int(control(x)[0])


def mixed(step: nn.Module, x: Tensor, turns: int):
    state = {"x": x, "past": [x * 3], "rate": 0.5, "count": 2, "mask": None}
    for _ in range(turns):
        state = step(state, [x, None])
    return state["x"] + state["past"][0]


def misplaced(step: nn.Module, x: Tensor):
    return step({"x": None, "past": [x], "rate": 0.5, "count": 2, "mask": x}, [x, None])
