"""The rest are tsi's operators."""

import torch
import torch.nn._reduction as _Reduction

Tensor = torch.Tensor


def triplet_margin_with_distance_loss(
    anchor, positive, negative, *, distance_function=None, margin=1.0, swap=False, reduction="mean"
):
    if margin <= 0:
        raise ValueError(f"margin must be positive, got {margin}")
    distance = torch.pairwise_distance if distance_function is None else distance_function
    near, apart = distance(anchor, positive), distance(anchor, negative)
    if swap:
        apart = torch.minimum(apart, distance(positive, negative))
    losses = (margin + near - apart).clamp_min(0)
    return [lambda: losses, losses.mean, losses.sum][_Reduction.get_enum(reduction)]()
