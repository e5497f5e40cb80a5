# Losses that ask for a margin between scores, or between distances.


def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    _require_floating("soft_margin_loss", input.dtype)
    losses = (-input * target).exp().log1p().to(input.dtype)
    return _reduce_loss(losses, _loss_reduction(size_average, reduce, reduction))


def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Optional[Tensor] = None,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    losses = -(target * F.logsigmoid(input) + (1 - target) * F.logsigmoid(-input))
    if weight is not None:
        losses = losses * weight
    return _reduce_loss(losses.mean(-1), _loss_reduction(size_average, reduce, reduction))


def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0.0,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    if input1.dim() != input2.dim() or input1.dim() != target.dim():
        raise RuntimeError("margin_ranking_loss: the inputs and the target must have one number of dimensions")
    losses = (margin - target * (input1 - input2)).clamp_min(0)
    return _reduce_loss(losses, _loss_reduction(size_average, reduce, reduction))


def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    losses = torch.where(target != 1, (margin - input).clamp_min(0), 0.0) + torch.where(target != -1, input, 0.0)
    return _reduce_loss(losses, _loss_reduction(size_average, reduce, reduction))


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0.0,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    if target.dim() > 1 or input1.dim() != target.dim() + 1 or input2.dim() != target.dim() + 1:
        raise RuntimeError("cosine_embedding_loss: expected two vectors and a label, or a batch of each")
    squares = (input1.square().sum(-1) + 1e-12) * (input2.square().sum(-1) + 1e-12)
    cosines = (input1 * input2).sum(-1) / squares.sqrt()
    losses = torch.where(target == 1, 1 - cosines, torch.where(target == -1, (cosines - margin).clamp_min(0), 0.0))
    return _reduce_loss(losses, _loss_reduction(size_average, reduce, reduction))


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2.0,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    if margin <= 0.0:
        raise ValueError(f"triplet_margin_loss: margin must be positive, got {margin}")
    if anchor.dim() != positive.dim() or anchor.dim() != negative.dim():
        raise RuntimeError("triplet_margin_loss: the three tensors must have one number of dimensions")
    apart = F.pairwise_distance(anchor, negative, p, eps)
    if swap:
        apart = torch.minimum(apart, F.pairwise_distance(positive, negative, p, eps))
    losses = (margin + F.pairwise_distance(anchor, positive, p, eps) - apart).clamp_min(0)
    return _reduce_loss(losses, _loss_reduction(size_average, reduce, reduction))


def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Optional[Tensor] = None,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    if p != 1 and p != 2:
        raise ValueError(f"multi_margin_loss: p must be 1 or 2, got {p}")
    input = torch.atleast_1d(input)
    if input.dim() > 2 or target.dim() > 1 or target.numel() * input.size(-1) != input.numel():
        raise RuntimeError(f"multi_margin_loss: {target.numel()} targets do not fit scores {list(input.shape)}")
    scores = input.reshape([-1, input.size(-1)])
    classes = target.reshape([-1, 1])
    shortfalls = (margin - scores.gather(1, classes) + scores).relu().pow(p)
    losses = torch.where(prim.iota(scores.size(1), input.device) == classes, 0.0, shortfalls).mean(1)
    if weight is not None:
        losses = losses * weight.index_select(0, classes.squeeze(1))
    return _reduce_loss(losses.view(target.shape), _loss_reduction(size_average, reduce, reduction))


def multilabel_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: Optional[bool] = None,
    reduce: Optional[bool] = None,
    reduction: str = "mean",
) -> Tensor:
    if input.dim() > 2 or input.shape != target.shape:
        raise RuntimeError(f"multilabel_margin_loss: targets {list(target.shape)} do not fit scores {list(input.shape)}")
    scores = torch.atleast_2d(input)
    labels = torch.atleast_2d(target)
    # A row's labels end at its first negative one.
    counts = (labels < 0).cumsum(1) == 0
    classes = torch.where(counts, labels, 0)
    is_label = torch.zeros_like(classes).scatter_add(1, classes, counts.long()) > 0
    shortfalls = (1 - scores.gather(1, classes).unsqueeze(2) + scores.unsqueeze(1)).relu()
    losses = torch.where(counts.unsqueeze(2) & ~is_label.unsqueeze(1), shortfalls, 0.0).sum(1).mean(1)
    return _reduce_loss(losses if input.dim() == 2 else losses[0], _loss_reduction(size_average, reduce, reduction))
