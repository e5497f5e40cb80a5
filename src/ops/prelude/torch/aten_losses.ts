# The losses that F calls in archives, where a reduction is a number.

nll_loss2d = torch.nll_loss
nll_loss_nd = torch.nll_loss


def _reduction_name(reduction: int) -> str:
    return _numbered(["none", "mean", "sum"], reduction, "reduction")


def mse_loss(input: Tensor, target: Tensor, reduction: int = 1) -> Tensor:
    return F.mse_loss(input, target, reduction=_reduction_name(reduction))


def l1_loss(input: Tensor, target: Tensor, reduction: int = 1) -> Tensor:
    return F.l1_loss(input, target, reduction=_reduction_name(reduction))


def smooth_l1_loss(input: Tensor, target: Tensor, reduction: int = 1, beta: float = 1.0) -> Tensor:
    return F.smooth_l1_loss(input, target, reduction=_reduction_name(reduction), beta=beta)


def huber_loss(input: Tensor, target: Tensor, reduction: int = 1, delta: float = 1.0) -> Tensor:
    return F.huber_loss(input, target, reduction=_reduction_name(reduction), delta=delta)


def soft_margin_loss(input: Tensor, target: Tensor, reduction: int = 1) -> Tensor:
    return F.soft_margin_loss(input, target, reduction=_reduction_name(reduction))


def kl_div(input: Tensor, target: Tensor, reduction: int = 1, log_target: bool = False) -> Tensor:
    return F.kl_div(input, target, reduction=_reduction_name(reduction), log_target=log_target)


def binary_cross_entropy(input: Tensor, target: Tensor, weight: Optional[Tensor] = None, reduction: int = 1) -> Tensor:
    return F.binary_cross_entropy(input, target, weight, reduction=_reduction_name(reduction))


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Optional[Tensor] = None,
    pos_weight: Optional[Tensor] = None,
    reduction: int = 1,
) -> Tensor:
    return F.binary_cross_entropy_with_logits(
        input, target, weight, pos_weight=pos_weight, reduction=_reduction_name(reduction)
    )


def nll_loss(
    input: Tensor, target: Tensor, weight: Optional[Tensor] = None, reduction: int = 1, ignore_index: int = -100
) -> Tensor:
    return F.nll_loss(input, target, weight, reduction=_reduction_name(reduction), ignore_index=ignore_index)


def cross_entropy_loss(
    input: Tensor,
    target: Tensor,
    weight: Optional[Tensor] = None,
    reduction: int = 1,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
) -> Tensor:
    return F.cross_entropy(
        input,
        target,
        weight,
        reduction=_reduction_name(reduction),
        ignore_index=ignore_index,
        label_smoothing=label_smoothing,
    )


def poisson_nll_loss(input: Tensor, target: Tensor, log_input: bool, full: bool, eps: float, reduction: int) -> Tensor:
    return F.poisson_nll_loss(input, target, log_input, full, eps=eps, reduction=_reduction_name(reduction))


def hinge_embedding_loss(input: Tensor, target: Tensor, margin: float = 1.0, reduction: int = 1) -> Tensor:
    return F.hinge_embedding_loss(input, target, margin, reduction=_reduction_name(reduction))


def multi_margin_loss(
    input: Tensor, target: Tensor, p: int = 1, margin: float = 1.0, weight: Optional[Tensor] = None, reduction: int = 1
) -> Tensor:
    return F.multi_margin_loss(input, target, p, margin, weight, reduction=_reduction_name(reduction))


def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: int = 1
) -> Tensor:
    return F.cosine_embedding_loss(input1, input2, target, margin, reduction=_reduction_name(reduction))


def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: int = 1
) -> Tensor:
    return F.margin_ranking_loss(input1, input2, target, margin, reduction=_reduction_name(reduction))


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2.0,
    eps: float = 1e-6,
    swap: bool = False,
    reduction: int = 1,
) -> Tensor:
    return F.triplet_margin_loss(anchor, positive, negative, margin, p, eps, swap, reduction=_reduction_name(reduction))


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int = 0,
    reduction: int = 1,
    zero_infinity: bool = False,
) -> Tensor:
    return F.ctc_loss(
        log_probs,
        targets,
        input_lengths,
        target_lengths,
        blank,
        reduction=_reduction_name(reduction),
        zero_infinity=zero_infinity,
    )


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: List[int],
    target_lengths: List[int],
    blank: int = 0,
    reduction: int = 1,
    zero_infinity: bool = False,
) -> Tensor:
    return F.ctc_loss(
        log_probs,
        targets,
        input_lengths,
        target_lengths,
        blank,
        reduction=_reduction_name(reduction),
        zero_infinity=zero_infinity,
    )
