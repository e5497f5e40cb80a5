# Losses. `size_average` and `reduce` are the older way to choose a reduction, and win if either is given.


def _loss_reduction(size_average: Optional[bool], reduce: Optional[bool], reduction: str) -> str:
    if size_average is None and reduce is None:
        return reduction
    if reduce is not None and not reduce:
        return "none"
    return "sum" if size_average is not None and not size_average else "mean"


def _reduce_loss(losses: Tensor, reduction: str) -> Tensor:
    if reduction == "mean":
        return losses.mean()
    if reduction == "sum":
        return losses.sum()
    if reduction != "none":
        raise ValueError(f"reduction must be 'none', 'mean' or 'sum', got '{reduction}'")
    return losses


# For losses that are already weighted: their mean divides by the total weight.
def _reduce_weighted(losses: Tensor, weights: Tensor, reduction: str) -> Tensor:
    if reduction == "mean":
        return (_working(losses).sum() / _working(weights).sum()).to(losses.dtype)
    return _reduce_loss(losses, reduction)


def _reduce_errors(errors: Tensor, weight: Optional[Tensor], reduction: str, name: str) -> Tensor:
    if weight is None:
        return _reduce_loss(errors, reduction)
    _require_same_shape(name, errors, weight)
    return _reduce_weighted(errors * weight, weight, reduction)


def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
    weight: Optional[Tensor] = None,
) -> Tensor:
    errors = (input - target).square()
    _require_floating("mse_loss", errors.dtype)
    return _reduce_errors(errors, weight, _loss_reduction(size_average, reduce, reduction), "mse_loss")


def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
    weight: Optional[Tensor] = None,
) -> Tensor:
    return _reduce_errors((input - target).abs(), weight, _loss_reduction(size_average, reduce, reduction), "l1_loss")


def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    if beta < 0.0:
        raise RuntimeError(f"smooth_l1_loss: beta must not be negative, got {beta}")
    gaps = (input - target).abs()
    near = gaps.clamp_max(beta)  # An infinite square would make the gradient NaN.
    losses = torch.where(gaps < beta, near * near * 0.5 / beta, gaps - 0.5 * beta) if beta > 0.0 else gaps
    return _reduce_loss(losses, _loss_reduction(size_average, reduce, reduction))


def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0, weight: Optional[Tensor] = None
) -> Tensor:
    if delta <= 0.0:
        raise RuntimeError(f"huber_loss: delta must be positive, got {delta}")
    _require_floating("huber_loss", input.dtype)
    gaps = (input - target).abs()
    near = gaps.clamp_max(delta)
    losses = torch.where(gaps < delta, near * near * 0.5, (gaps - 0.5 * delta) * delta)
    if weight is not None:
        _require_same_shape("huber_loss", input, weight)
        losses = losses * weight
    return _reduce_loss(losses.to(input.dtype), reduction)


def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Optional[Tensor] = None,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    _require_same_shape("binary_cross_entropy", input, target)
    _require_same_dtype("binary_cross_entropy", input, target)
    if not bool(((input >= 0) & (input <= 1) & (target >= 0) & (target <= 1)).all()):
        raise RuntimeError("binary_cross_entropy: inputs and targets must lie between 0 and 1")
    x, y = _untracked(input), _untracked(target)
    losses = (y - 1) * (-x).log1p().clamp_min(-100.0) - y * x.log().clamp_min(-100.0)
    losses = prim.derived(losses, "binary_cross_entropy(input, target)", input, target)
    if weight is not None:
        losses = losses * weight.expand(input.shape).to(input.dtype)
    return _reduce_loss(losses, _loss_reduction(size_average, reduce, reduction))


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Optional[Tensor] = None,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
    pos_weight: Optional[Tensor] = None,
) -> Tensor:
    _require_same_shape("binary_cross_entropy_with_logits", input, target)
    _require_floating("binary_cross_entropy_with_logits", target.dtype)
    log_chance = F.logsigmoid(input)
    if pos_weight is not None:
        log_chance = log_chance * ((pos_weight.expand(input.shape) - 1) * target + 1)
    losses = (1 - target) * input - log_chance
    if weight is not None:
        losses = losses * weight.expand(input.shape)
    return _reduce_loss(losses.to(target.dtype), _loss_reduction(size_average, reduce, reduction))


def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    _require_floating("kl_div", input.dtype)
    _require_floating("kl_div", target.dtype)
    losses = target.exp() * (target - input) if log_target else torch.xlogy(target, target) - target * input
    reduction = _loss_reduction(size_average, reduce, reduction)
    if reduction == "batchmean":
        return losses.sum() / (input.size(0) if input.dim() > 0 else 1)
    return _reduce_loss(losses, reduction)


def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: Optional[bool] = None,
    eps: float = 1e-8,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    losses = input.exp() - target * input if log_input else input - target * (input + eps).log()
    if full:
        stirling = target * target.log() - target + 0.5 * (target * (2.0 * math.pi)).log()
        losses = losses + torch.where(target > 1, stirling, 0.0)
    return _reduce_loss(losses, _loss_reduction(size_average, reduce, reduction))


def gaussian_nll_loss(
    input: Tensor, target: Tensor, var: Operand, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    variance = var if isinstance(var, Tensor) else torch.full_like(input, var)
    if bool((variance < 0).any()):
        raise ValueError("gaussian_nll_loss: a variance is negative")
    if variance.dim() == input.dim() - 1:
        variance = variance.unsqueeze(-1)
    variance = variance.expand(input.shape)
    variance = prim.derived(_untracked(variance).clamp_min(eps), "straight_through(self)", variance)
    losses = 0.5 * (variance.log() + (input - target).square() / variance)
    return _reduce_loss(losses + 0.5 * math.log(2.0 * math.pi) if full else losses, reduction)
