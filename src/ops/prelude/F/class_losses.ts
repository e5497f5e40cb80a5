# Losses over classes. Scores are [classes], or [batch, classes, ...].


def _class_dim(scores: Tensor) -> int:
    return 1 if scores.dim() > 1 else 0


def _weigh_classes(log_chances: Tensor, weight: Optional[Tensor]) -> Tensor:
    if weight is None:
        return log_chances
    classes = log_chances.size(_class_dim(log_chances))
    _require_same_dtype("nll_loss", log_chances, weight)
    if weight.dim() != 1 or weight.size(0) != classes:
        raise RuntimeError(f"expected a weight for each of {classes} classes, got shape {list(weight.shape)}")
    return log_chances * _along_channels(weight, log_chances)


def _class_loss(
    log_chances: Tensor, target: Tensor, weight: Optional[Tensor], ignore_index: int, smoothing: float, reduction: str
) -> Tensor:
    dim = _class_dim(log_chances)
    if target.dtype != torch.int64 and target.dtype != torch.uint8:
        raise RuntimeError(f"target classes must be int64, got {target.dtype}")
    if log_chances.dim() == 1 and target.dim() == 1:
        target = target.squeeze(0)
    if log_chances.dim() == 0 or list(target.shape) != log_chances.shape[:dim] + log_chances.shape[dim + 1 :]:
        raise ValueError(f"targets of shape {list(target.shape)} do not fit scores of shape {list(log_chances.shape)}")
    counted = target.to(torch.int64) != ignore_index
    classes = torch.where(counted, target.to(torch.int64), 0)
    weighted = _weigh_classes(log_chances, weight)
    gains = weighted.gather(dim, classes.unsqueeze(dim)).squeeze(dim)
    if smoothing > 0.0:
        gains = gains * (1.0 - smoothing) + weighted.mean(dim) * smoothing
    weights = counted if weight is None else torch.where(counted, weight[classes], 0.0)
    return _reduce_weighted(torch.where(counted, -gains, 0.0), weights, reduction)


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Optional[Tensor] = None,
    size_average: Optional[bool] = None,
    ignore_index: int = -100,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    _require_floating("nll_loss", input.dtype)
    return _class_loss(input, target, weight, ignore_index, 0.0, _loss_reduction(size_average, reduce, reduction))


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Optional[Tensor] = None,
    size_average: Optional[bool] = None,
    ignore_index: int = -100,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    if label_smoothing > 1.0:
        raise RuntimeError(f"cross_entropy: label_smoothing must be between 0 and 1, got {label_smoothing}")
    reduction = _loss_reduction(size_average, reduce, reduction)
    dim = _class_dim(input)
    log_chances = torch.log_softmax(input, dim)
    if input.shape != target.shape:
        return _class_loss(log_chances, target, weight, ignore_index, label_smoothing, reduction)
    if not target.is_floating_point() or ignore_index >= 0:
        raise RuntimeError("cross_entropy: a target of the input's shape must hold probabilities, with no ignore_index")
    if label_smoothing > 0.0:
        target = target * (1.0 - label_smoothing) + label_smoothing / input.size(dim)
    return _reduce_loss(-(_weigh_classes(log_chances, weight) * target).sum(dim), reduction)


# Each target's labels with a blank before, between and after them: [batch, 2 * longest + 1].
def _ctc_states(targets: Tensor, lengths: Tensor, blank: int) -> Tensor:
    steps = prim.iota(int(lengths.max()), targets.device)
    if targets.dim() == 1:
        starts = lengths.cumsum(0) - lengths
    elif targets.size(1) >= steps.size(0):
        starts = prim.iota(targets.size(0), targets.device) * targets.size(1)
    else:
        raise RuntimeError(f"ctc_loss: a target length of {steps.size(0)} exceeds the {targets.size(1)} labels given")
    present = steps < lengths.unsqueeze(1)
    labels = targets.flatten()[torch.where(present, starts.unsqueeze(1) + steps, 0)].to(torch.int64)
    states = prim.full([lengths.size(0), 2 * steps.size(0) + 1], blank, torch.int64, targets.device)
    states[:, 1::2] = torch.where(present, labels, blank)
    return states


def _shifted_right(x: Tensor, count: int, filler: Scalar) -> Tensor:
    return _pad_constant(x, [count, 0], filler)[:, :-count]


# A state that nothing reaches passes no gradient on, where logsumexp would pass NaN.
def _log_of_paths(scores: Tensor, dim: int) -> Tensor:
    return prim.derived(_log_of_sums(scores, [dim], False), "log_of_paths(scores, dim)", scores, dim)


# Sums over alignments: a step stays in its state, moves on by one, or skips a blank between unequal labels.
def _ctc_losses(log_probs: Tensor, states: Tensor, input_lengths: Tensor, target_lengths: Tensor) -> Tensor:
    positions = prim.iota(states.size(1), states.device)
    may_skip = states != _shifted_right(states, 2, -1)
    scores = torch.where(positions == 0, 0.0, -math.inf).to(log_probs.dtype).expand(states.shape)
    for step in range(int(input_lengths.max())):
        skipping = torch.where(may_skip, _shifted_right(scores, 2, -math.inf), -math.inf)
        arriving = _log_of_paths(torch.stack([scores, _shifted_right(scores, 1, -math.inf), skipping]), 0)
        scores = torch.where(input_lengths.unsqueeze(1) > step, arriving + log_probs[step].gather(1, states), scores)
    last = 2 * target_lengths.unsqueeze(1)
    losses = -_log_of_paths(torch.where((positions == last) | (positions == last - 1), scores, -math.inf), 1)
    return prim.derived(losses, "ctc(losses, log_probs, lengths)", losses, log_probs, input_lengths)


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    _require_floating("ctc_loss", log_probs.dtype)
    _check_spatial(log_probs, 1, "ctc_loss")
    batch = log_probs if log_probs.dim() == 3 else log_probs.unsqueeze(1)
    steps = input_lengths.to(log_probs.device).flatten()
    lengths = target_lengths.to(log_probs.device).flatten()
    if steps.size(0) != batch.size(1) or lengths.size(0) != batch.size(1) or bool(((steps < 0) | (lengths < 0)).any()):
        raise RuntimeError(f"ctc_loss: expected {batch.size(1)} input lengths and target lengths, none negative")
    losses = _ctc_losses(batch, _ctc_states(targets, lengths, blank), steps, lengths)
    if zero_infinity:
        losses = torch.where(losses == math.inf, 0.0, losses)
    if reduction == "mean":
        losses = losses / lengths.clamp_min(1)
    return _reduce_loss(losses if log_probs.dim() == 3 else losses.squeeze(0), reduction)


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: List[int],
    target_lengths: List[int],
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    steps = torch.tensor(input_lengths, device=log_probs.device)
    lengths = torch.tensor(target_lengths, device=log_probs.device)
    return F.ctc_loss(log_probs, targets, steps, lengths, blank, reduction, zero_infinity)
