# The layers that F calls, under the names and with the arguments that they have in archives.

adaptive_avg_pool2d = F.adaptive_avg_pool2d
adaptive_avg_pool3d = F.adaptive_avg_pool3d
avg_pool2d = F.avg_pool2d
avg_pool3d = F.avg_pool3d
gelu = F.gelu
glu = F.glu
hardsigmoid = F.hardsigmoid
hardswish = F.hardswish
hardtanh = F.hardtanh
leaky_relu = F.leaky_relu
linear = F.linear
max_pool2d_with_indices = F.max_pool2d_with_indices
max_pool3d_with_indices = F.max_pool3d_with_indices
mish = F.mish
one_hot = F.one_hot
pad = F.pad
relu6 = F.relu6
scaled_dot_product_attention = F.scaled_dot_product_attention
silu = F.silu
softplus = F.softplus
softshrink = F.softshrink
col2im = F.fold
im2col = F.unfold
log_sigmoid = F.logsigmoid
native_channel_shuffle = F.channel_shuffle
pad_sequence = rnn.pad_sequence


def elu(input: Tensor, alpha: float = 1.0, scale: float = 1.0, input_scale: float = 1.0) -> Tensor:
    if scale == 1.0 and input_scale == 1.0:
        return F.elu(input, alpha)
    return _exponential_unit(input, scale, alpha * scale, input_scale, "elu")


def dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    return F.dropout(input, p, train, True)


def feature_dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    return F.dropout2d(input, p, train, True)


def adaptive_max_pool2d(input: Tensor, output_size: List[int]) -> Tuple[Tensor, Tensor]:
    return F.adaptive_max_pool2d(input, output_size, True)


def adaptive_max_pool3d(input: Tensor, output_size: List[int]) -> Tuple[Tensor, Tensor]:
    return F.adaptive_max_pool3d(input, output_size, True)


def max_unpool2d(input: Tensor, indices: Tensor, output_size: List[int]) -> Tensor:
    return _place_maxima(input, indices, _per_dimension(output_size, 2, 0, "max_unpool2d", "output_size"))


def max_unpool3d(
    input: Tensor, indices: Tensor, output_size: List[int], stride: List[int], padding: List[int]
) -> Tensor:
    return _place_maxima(input, indices, _per_dimension(output_size, 3, 0, "max_unpool3d", "output_size"))


def _pad_sides(input: Tensor, padding: List[int], rank: int, mode: str) -> Tensor:
    return F.pad(input, _per_dimension(padding, 2 * rank, min(padding), "pad", "padding"), mode)


def reflection_pad1d(input: Tensor, padding: List[int]) -> Tensor:
    return _pad_sides(input, padding, 1, "reflect")


def reflection_pad2d(input: Tensor, padding: List[int]) -> Tensor:
    return _pad_sides(input, padding, 2, "reflect")


def reflection_pad3d(input: Tensor, padding: List[int]) -> Tensor:
    return _pad_sides(input, padding, 3, "reflect")


def replication_pad1d(input: Tensor, padding: List[int]) -> Tensor:
    return _pad_sides(input, padding, 1, "replicate")


def replication_pad2d(input: Tensor, padding: List[int]) -> Tensor:
    return _pad_sides(input, padding, 2, "replicate")


def replication_pad3d(input: Tensor, padding: List[int]) -> Tensor:
    return _pad_sides(input, padding, 3, "replicate")


def _numbered(choices: List[str], number: int, name: str) -> str:
    if number < 0 or number >= len(choices):
        raise RuntimeError(f"{name} must be from 0 to {len(choices) - 1}, for {choices}, got {number}")
    return choices[number]


def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tensor:
    mode = _numbered(["bilinear", "nearest", "bicubic"], interpolation_mode, "grid_sampler: interpolation_mode")
    outside = _numbered(["zeros", "border", "reflection"], padding_mode, "grid_sampler: padding_mode")
    return F.grid_sample(input, grid, mode, outside, align_corners)


def affine_grid_generator(theta: Tensor, size: List[int], align_corners: bool) -> Tensor:
    return F.affine_grid(theta, size, align_corners)


def embedding_renorm_(weight: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> Tensor:
    _limit_row_norms(weight, indices.reshape([-1]), max_norm, norm_type)
    return weight


# The last three results serve only PyTorch's own derivative, and are empty here.
def embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    per_sample_weights: Optional[Tensor] = None,
    include_last_offset: bool = False,
    padding_idx: Optional[int] = None,
) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    combine = _numbered(["sum", "mean", "max"], mode, "embedding_bag: mode")
    bags = F.embedding_bag(
        indices,
        weight,
        offsets,
        scale_grad_by_freq=scale_grad_by_freq,
        mode=combine,
        per_sample_weights=per_sample_weights,
        include_last_offset=include_last_offset,
        padding_idx=padding_idx,
    )
    return bags, indices.new_zeros([0]), indices.new_zeros([0]), indices.new_zeros([0])


def norm_except_dim(v: Tensor, pow: int = 2, dim: int = 0) -> Tensor:
    if dim == -1:
        return linalg.vector_norm(v, pow)
    rows = v.transpose(0, dim).reshape([v.size(dim), -1])
    return linalg.vector_norm(rows, pow, [1]).view([v.size(dim)] + [1] * (v.dim() - 1)).transpose(0, dim)


@public
def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    return v * (g / torch.norm_except_dim(v, 2, dim))


@public
def _softmax(input: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return torch.softmax(input.float() if half_to_float else input, dim)


def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    transposed: bool,
    output_padding: List[int],
    groups: int,
) -> Tensor:
    rank = weight.dim() - 2
    if transposed:
        return _convolve_transposed(input, weight, bias, stride, padding, output_padding, groups, dilation, rank)
    return _convolve(input, weight, bias, stride, padding, dilation, groups, rank)


@public
def _convolution(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    transposed: bool,
    output_padding: List[int],
    groups: int,
    benchmark: bool,
    deterministic: bool,
    cudnn_enabled: bool,
    allow_tf32: bool = True,
) -> Tensor:
    return torch.convolution(input, weight, bias, stride, padding, dilation, transposed, output_padding, groups)


@public
def _convolution_mode(
    input: Tensor,
    weight: Tensor,
    bias: Optional[Tensor],
    stride: List[int],
    padding: str,
    dilation: List[int],
    groups: int,
) -> Tensor:
    return _convolve_in_mode(input, weight, bias, stride, padding, dilation, groups, weight.dim() - 2)
