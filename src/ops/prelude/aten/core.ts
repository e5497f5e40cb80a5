# Behind the rows of ATen's core set, which has what a layer's derivative needs among the layer's results.


def _converted_copy(
    x: Tensor, *, dtype: Optional[dtype], device: Optional[device], non_blocking: bool, memory_format: Optional[int]
) -> Tensor:
    return x.to(dtype=dtype, device=device, copy=True, memory_format=memory_format)


# ATen numbers the scales by what they divide by: nothing, the root of the size, the size.
def _norm_name(normalization: int, is_forward: bool) -> str:
    return _numbered(["backward", "ortho", "forward"], normalization if is_forward else 2 - normalization, "fft: norm")


def _fourier_of_complex(x: Tensor, dim: List[int], normalization: int, is_forward: bool) -> Tensor:
    norm = _norm_name(normalization, is_forward)
    return torch.fft.fftn(x, None, dim, norm) if is_forward else torch.fft.ifftn(x, None, dim, norm)


def _fourier_of_real(x: Tensor, dim: List[int], normalization: int, onesided: bool) -> Tensor:
    norm = _norm_name(normalization, True)
    return torch.fft.rfftn(x, None, dim, norm) if onesided else torch.fft.fftn(x, None, dim, norm)


def _fourier_to_real(x: Tensor, dim: List[int], normalization: int, last_size: int) -> Tensor:
    sizes = [x.size(axis) for axis in dim[:-1]] + [last_size]
    return torch.fft.irfftn(x, sizes, dim, _norm_name(normalization, False))


def _first_of_embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    by_frequency: bool,
    mode: int,
    sparse: bool,
    scales: Optional[Tensor],
    has_last_offset: bool,
    padding_idx: int,
) -> Tensor:
    padding = None if padding_idx < 0 else padding_idx
    bags = torch.embedding_bag(weight, indices, offsets, by_frequency, mode, sparse, scales, has_last_offset, padding)
    return bags[0]


def _batch_norm_with_new_averages(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    running_mean: Tensor,
    running_var: Tensor,
    training: bool,
    momentum: float,
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    new_mean, new_var = running_mean.clone(), running_var.clone()
    result, mean, scale = torch.native_batch_norm(input, weight, bias, new_mean, new_var, training, momentum, eps)
    return result, mean, scale, new_mean, new_var


# The last result is working memory, which only cuDNN uses.
def _with_reserve(results: Tuple[Tensor, Tensor, Tensor]) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    return results[0], results[1], results[2], results[0].new_empty([0], dtype=torch.uint8)


# Where a mask is false, an index may be out of range.
def _clamped_indices(x: Tensor, indices: List[Optional[Tensor]]) -> List[Optional[Tensor]]:
    return [None if at is None else at.clamp(-x.size(dim), x.size(dim) - 1) for dim, at in enumerate(indices)]


def _masked_index(x: Tensor, mask: Tensor, indices: List[Optional[Tensor]], fill: Scalar) -> Tensor:
    if x.numel() == 0:
        sizes = list(x.shape)
        for dim, at in enumerate(indices):
            sizes[dim] = sizes[dim] if at is None else 1
        x = x.new_full(sizes, fill)
    return torch.index(x, _clamped_indices(x, indices)).masked_fill(~mask, fill)


def _masked_accumulate(x: Tensor, mask: Tensor, indices: List[Optional[Tensor]], values: Tensor) -> Tensor:
    if x.numel() == 0:
        return x.clone()
    return torch.index_put(x, _clamped_indices(x, indices), values.masked_fill(~mask, 0), True)
