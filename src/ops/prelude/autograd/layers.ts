# The derivatives that embeddings, pooling and losses declare.


def _d_embedding_weight(
    grad: Tensor, total: Tensor, input: Tensor, padding_idx: Optional[int], by_frequency: bool
) -> None:
    if by_frequency:
        counts = prim.full([total.size(0)], 0, input.dtype, input.device).scatter_(0, input.long(), 1, reduce="add")
        grad = grad / counts.index_select(0, input).unsqueeze(1)
    if padding_idx is not None:
        grad = torch.where(input.unsqueeze(1) == padding_idx % total.size(0), 0.0, grad)
    _d_index_select_self(grad, total, 0, input)


# Tap number `tap` of every window, and how far it lies from the window's first, in a plane of these sizes.
def _tap_of(windows: Tensor, window: _Window, sizes: List[int], tap: int) -> Tuple[Tensor, int]:
    distance, step = 0, 1
    for axis in range(len(sizes) - 1, -1, -1):
        windows = windows.select(-1, tap % window.kernel[axis])
        distance += tap % window.kernel[axis] * window.dilation[axis] * step
        tap, step = tap // window.kernel[axis], step * sizes[axis]
    return windows, distance


# Where each window's first maximum is. Floats are chosen faster than integers, so the distances start as such.
def _places_of_maxima(padded: Tensor, maxima: Tensor, window: _Window) -> Tensor:
    sizes = padded.shape[-len(window.kernel) :]
    windows = _sliding_windows(padded, window, "max_pool")
    last = _size_product(window.kernel) - 1
    furthest = _tap_of(windows, window, sizes, last)[1]
    distances = prim.full([], furthest, torch.float32 if furthest < 1 << 24 else torch.float64, padded.device)
    for tap in range(last - 1, -1, -1):
        elements, distance = _tap_of(windows, window, sizes, tap)
        distances = torch.where(elements == maxima, distance, distances)
    starts = _tap_of(_sliding_windows(_flat_positions(sizes, padded.device), window, "max_pool"), window, sizes, 0)[0]
    return starts.contiguous() + distances.long().expand(maxima.shape)


# The first maximum of each window takes all. The padding is NaN, which equals none.
def _d_max_pool_input(
    grad: Tensor,
    input: Tensor,
    maxima: Tensor,
    kernel: List[int],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    ceil_mode: bool,
) -> Tensor:
    window = _Window(kernel, stride, padding, dilation)
    padded = _pad_for_pooling(input.detach(), window, ceil_mode, math.nan, "max_pool")
    sums = _d_chosen_input(grad, padded, _places_of_maxima(padded, maxima, window), len(kernel))
    for axis in range(-len(kernel), 0):
        sums = sums.narrow(axis, padding[axis], input.size(axis))
    return sums


def _d_chosen_input(grad: Tensor, input_like: Tensor, places: Tensor, rank: int) -> Tensor:
    sums = grad.new_zeros(input_like.shape[:-rank] + [_size_product(input_like.shape[-rank:])])
    return prim.scatter_(sums, -1, places.flatten(-rank), grad.flatten(-rank), "sum").view(input_like.shape)


def _d_binary_cross_entropy_input(grad: Tensor, input: Tensor, target: Tensor) -> Tensor:
    x = _working(input)
    return grad * (x - target) / ((1 - x) * x).clamp_min(1e-12)


def _d_binary_cross_entropy_target(grad: Tensor, input: Tensor) -> Tensor:
    return -grad * input.logit()


def _d_log_of_paths_scores(grad: Tensor, scores: Tensor, dim: int, output: Tensor) -> Tensor:
    return grad.unsqueeze(dim) * (scores - torch.where(output == -math.inf, 0.0, output).unsqueeze(dim)).exp()


def _d_ctc_losses(grad: Tensor) -> Tensor:
    return grad


# PyTorch adds the probabilities to the true gradient, which the log_softmax that made them takes out again.
def _d_ctc_log_probs(grad: Tensor, log_probs: Tensor, lengths: Tensor) -> Tensor:
    counted = prim.iota(log_probs.size(0), grad.device).unsqueeze(1) < lengths
    return torch.where(counted.unsqueeze(2), grad.unsqueeze(1) * log_probs.exp(), 0.0)
