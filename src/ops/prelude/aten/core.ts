# Behind the rows of ATen's core set, which has what a layer's derivative needs among the layer's results.


def _converted_copy(
    x: Tensor, *, dtype: Optional[dtype], device: Optional[device], non_blocking: bool, memory_format: Optional[int]
) -> Tensor:
    return x.to(dtype=dtype, device=device, copy=True, memory_format=memory_format)


def _complex_number(real: float, imaginary: float) -> Tensor:
    return torch.view_as_complex(torch.tensor([real, imaginary]))


def _empty_strided(size: List[int], stride: List[int], *, dtype: Optional[dtype], device: Optional[device]) -> Tensor:
    span = 0 if 0 in size else 1 + sum([(length - 1) * step for length, step in zip(size, stride)])
    return torch.empty([span], dtype=dtype, device=device).as_strided(size, stride)


def _empty_permuted(size: List[int], order: List[int], *, dtype: Optional[dtype], device: Optional[device]) -> Tensor:
    stored = torch.empty([size[dim] for dim in order], dtype=dtype, device=device)
    return stored.permute([order.index(dim) for dim in range(len(order))])


# ATen numbers the scales by what they divide by: nothing, the root of the size, the size.
def _fourier_norm(normalization: int, is_forward: bool) -> str:
    return _numbered(["backward", "ortho", "forward"], normalization if is_forward else 2 - normalization, "fft: norm")


def _fourier_of_complex(x: Tensor, dim: List[int], normalization: int, is_forward: bool) -> Tensor:
    norm = _fourier_norm(normalization, is_forward)
    return torch.fft.fftn(x, None, dim, norm) if is_forward else torch.fft.ifftn(x, None, dim, norm)


def _fourier_of_real(x: Tensor, dim: List[int], normalization: int, onesided: bool) -> Tensor:
    norm = _fourier_norm(normalization, True)
    return torch.fft.rfftn(x, None, dim, norm) if onesided else torch.fft.fftn(x, None, dim, norm)


def _fourier_to_real(x: Tensor, dim: List[int], normalization: int, last_size: int) -> Tensor:
    sizes = [x.size(axis) for axis in dim[:-1]] + [last_size]
    return torch.fft.irfftn(x, sizes, dim, _fourier_norm(normalization, False))


def _dropout_with_mask(x: Tensor, p: float, train: Optional[bool]) -> Tuple[Tensor, Tensor]:
    if train is not None and not train:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    scales = F.dropout(torch.ones_like(x), p, True)
    return x * scales, scales != 0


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


# The mean, and the reciprocal of the standard deviation.
def _statistics(input: Tensor, dims: List[int], keepdim: bool, eps: float) -> Tuple[Tensor, Tensor]:
    variance, mean = torch.var_mean(_working(input), dims, False, keepdim)
    return mean.to(input.dtype), torch.rsqrt(variance + eps).to(input.dtype)


def _layer_norm_with_statistics(
    input: Tensor, shape: List[int], weight: Optional[Tensor], bias: Optional[Tensor], eps: float
) -> Tuple[Tensor, Tensor, Tensor]:
    result = F.layer_norm(input, shape, weight, bias, eps)
    mean, scale = _statistics(input, list(range(-len(shape), 0)), True, eps)
    return result, mean, scale


def _group_norm_with_statistics(
    input: Tensor, weight: Optional[Tensor], bias: Optional[Tensor], groups: int, eps: float
) -> Tuple[Tensor, Tensor, Tensor]:
    result = F.group_norm(input, groups, weight, bias, eps)
    mean, scale = _statistics(input.unflatten(1, [groups, -1]).flatten(2), [2], False, eps)
    return result, mean, scale


def _batch_norm_with_statistics(
    input: Tensor,
    weight: Optional[Tensor],
    bias: Optional[Tensor],
    running_mean: Optional[Tensor],
    running_var: Optional[Tensor],
    training: bool,
    momentum: float,
    eps: float,
) -> Tuple[Tensor, Tensor, Tensor]:
    result = F.batch_norm(input, running_mean, running_var, weight, bias, training, momentum, eps)
    if not training:
        return result, torch.empty([0], dtype=input.dtype), torch.empty([0], dtype=input.dtype)
    mean, scale = _statistics(input, [0] + list(range(2, input.dim())), False, eps)
    return result, mean, scale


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
    result, mean, scale = _batch_norm_with_statistics(input, weight, bias, new_mean, new_var, training, momentum, eps)
    return result, mean, scale, new_mean, new_var
