# Dropout. Outside training each function returns its input itself.


def _check_probability(p: float) -> None:
    if not (0.0 <= p and p <= 1.0):
        raise ValueError(f"dropout: the probability must be between 0 and 1, got {p}")


# A mask that is drawn for the first `leading` dimensions, and broadcasts over the rest.
def _survivors(input: Tensor, p: float, leading: int) -> Tensor:
    _require_floating("dropout", input.dtype)
    _require_rank_at_least("dropout", input, leading)
    if input.is_nested and leading == input.dim():
        return _nested_like(input, prim.random([input.numel()], "uniform", torch.float32, input.device) >= p, [])
    shape = input.shape[:leading] + [1] * (input.dim() - leading)
    return prim.random(shape, "uniform", torch.float32, input.device) >= p


def _dropout(input: Tensor, p: float, training: bool, inplace: bool, leading: int) -> Tensor:
    _check_probability(p)
    if not training or p == 0.0:
        return input
    gain = 0.0 if p == 1.0 else 1.0 / (1.0 - p)
    return _maybe_inplace(input, input * _survivors(input, p, leading) * gain, inplace)


# Dropped elements take SELU's lower limit; then an affine map restores the mean and the variance.
def _alpha_dropout(input: Tensor, p: float, training: bool, inplace: bool, leading: int) -> Tensor:
    _check_probability(p)
    if not training or p == 0.0:
        return input
    depth = 1.7580993408473766
    gain = 0.0 if p == 1.0 else 1.0 / math.sqrt((1.0 - p) * (1.0 + p * depth * depth))
    dropped = torch.where(_survivors(input, p, leading), input, -depth)
    return _maybe_inplace(input, (dropped + p * depth) * gain, inplace)


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    return _dropout(input, p, training, inplace, input.dim())


def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    _check_spatial(input, 1, "dropout1d")
    return _dropout(input, p, training, inplace, input.dim() - 1)


def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    return _dropout(input, p, training, inplace, 2)


def dropout3d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    return _dropout(input, p, training, inplace, 2 if input.dim() == 5 else 1)


def alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    return _alpha_dropout(input, p, training, inplace, input.dim())


def feature_alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    return _alpha_dropout(input, p, training, inplace, 2)
