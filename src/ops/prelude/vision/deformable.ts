# Deformable convolution: each element of the kernel reads the image at an offset of its own, between pixels.


def _deformed_size(
    input: Tensor, weight: Tensor, stride: List[int], padding: List[int], dilation: List[int]
) -> List[int]:
    _require_rank("deform_conv2d", input, 4)
    _require_rank("deform_conv2d", weight, 4)
    if min(stride + dilation + weight.shape[2:]) <= 0 or min(padding) < 0:
        raise RuntimeError("deform_conv2d: the kernel, stride and dilation must be positive, and padding not negative")
    room = [input.size(2 + i) + 2 * padding[i] - dilation[i] * (weight.size(2 + i) - 1) - 1 for i in range(2)]
    if min(room) < 0:
        raise RuntimeError(f"deform_conv2d: the kernel is larger than the padded input {list(input.shape)}")
    return [room[i] // stride[i] + 1 for i in range(2)]


def _check_deforming(what: str, x: Tensor, input: Tensor, shape: List[int]) -> None:
    _require_same_dtype("deform_conv2d", input, x)
    if list(x.shape) != shape:
        raise RuntimeError(f"deform_conv2d: expected the {what} to have shape {shape}, got {list(x.shape)}")


# The two pixels round each point and their weights, in a new last dimension. One outside is the margin, at `size`.
def _deformed_taps(points: Tensor, size: int) -> Tuple[Tensor, Tensor]:
    below = points.detach().floor()
    taps, shares = torch.stack([below, below + 1.0], -1), torch.stack([1.0 - (points - below), points - below], -1)
    inside = (taps >= 0) & (taps < size)
    return torch.where(inside, taps, size).to(torch.int64), torch.where(points.isinf().unsqueeze(-1), 0.0, shares)


# Reads [images, rows, columns, sets] points from a table of pixels, and gives each the channels of its set.
def _deformed_samples(table: Tensor, y: Tensor, x: Tensor) -> Tensor:
    rows, down = _deformed_taps(y, table.size(1) - 1)
    columns, across = _deformed_taps(x, table.size(2) - 1)
    images = prim.iota(table.size(0), table.device).view([-1, 1, 1, 1, 1, 1])
    pixels = ((images * table.size(1) + rows.unsqueeze(5)) * table.size(2) + columns.unsqueeze(4)).flatten(4)
    places = pixels * table.size(3) + prim.iota(table.size(3), table.device).unsqueeze(1)
    values = table.flatten(0, 3).index_select(0, places.flatten()).view(places.shape + [table.size(4)])
    return ((down.unsqueeze(5) * across.unsqueeze(4)).flatten(4).unsqueeze(4) @ values).squeeze(4)


def _deform_conv2d(
    input: Tensor,
    weight: Tensor,
    offset: Tensor,
    mask: Optional[Tensor],
    bias: Tensor,
    stride: List[int],
    padding: List[int],
    dilation: List[int],
    groups: int,
    sets: int,
) -> Tensor:
    size = _deformed_size(input, weight, stride, padding, dilation)
    _require_floating("deform_conv2d", input.dtype)
    _require_same_dtype("deform_conv2d", input, weight)
    images, channels, kernel = input.size(0), input.size(1), weight.size(2) * weight.size(3)
    if min(groups, sets) <= 0 or weight.size(1) * groups != channels or weight.size(0) % groups + channels % sets != 0:
        raise RuntimeError(
            f"deform_conv2d: a weight of shape {list(weight.shape)}, in {groups} groups and with {sets} groups of "
            f"offsets, does not fit {channels} channels"
        )
    _check_deforming("offset", offset, input, [images, sets * kernel * 2] + size)
    if mask is not None:
        _check_deforming("mask", mask, input, [images, sets * kernel] + size)
    table = F.pad(_working(input).permute([0, 2, 3, 1]), [0, 0, 0, 1, 0, 1]).contiguous()
    table = table.unflatten(3, [sets, channels // sets])
    shifts = _working(offset).unflatten(1, [sets, kernel, 2]).permute([2, 3, 0, 4, 5, 1])
    tops = (prim.iota(size[0], input.device) * stride[0] - padding[0]).view([-1, 1, 1])
    lefts = (prim.iota(size[1], input.device) * stride[1] - padding[1]).view([-1, 1])
    filters = _working(weight).flatten(2).unflatten(0, [groups, weight.size(0) // groups]).permute([3, 0, 2, 1])
    total = prim.full([groups, images * size[0] * size[1], filters.size(3)], 0, table.dtype, input.device)
    # One element of the kernel at a time, so that memory does not grow with the kernel.
    for k in range(kernel):
        y = tops + k // weight.size(3) * dilation[0] + shifts[k, 0]
        x = lefts + k % weight.size(3) * dilation[1] + shifts[k, 1]
        samples = _deformed_samples(table, y, x)
        if mask is not None:
            samples = samples * mask[:, k::kernel].permute([0, 2, 3, 1]).unsqueeze(4)
        grouped = samples.reshape([total.size(1), groups, weight.size(1)]).transpose(0, 1)
        total = total + grouped @ filters[k].contiguous()
    result = total.unflatten(1, [images] + size).permute([1, 0, 4, 2, 3]).flatten(1, 2)
    return (result + bias.view([weight.size(0), 1, 1])).to(input.dtype).contiguous()
