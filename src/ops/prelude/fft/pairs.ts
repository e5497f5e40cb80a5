# Discrete Fourier transforms of complex numbers kept as pairs of real ones, [..., n, 2]. A short one is a matrix
# product, and a long one is made of short ones. `sign` is that of the exponent.


# exp(sign 2 pi i turns / n), in float64.
def _unit_roots(turns: Tensor, n: int, sign: int) -> Tensor:
    angles = prim.iota(n, turns.device).double() * (sign * 2 * math.pi / n)
    return torch.stack([angles.cos(), angles.sin()], 1)[turns % n]


# [rows, columns, 2]: the root of each row's number times each column's.
def _root_table(rows: int, columns: int, n: int, sign: int, place: device) -> Tensor:
    return _unit_roots(prim.iota(rows, place).unsqueeze(1) * prim.iota(columns, place), n, sign)


def _times_pairs(a: Tensor, b: Tensor) -> Tensor:
    re = a[..., 0] * b[..., 0] - a[..., 1] * b[..., 1]
    return torch.stack([re, a[..., 0] * b[..., 1] + a[..., 1] * b[..., 0]], -1)


def _conjugate_pairs(x: Tensor) -> Tensor:
    return torch.stack([x[..., 0], -x[..., 1]], -1)


def _as_pairs(x: Tensor) -> Tensor:
    return torch.view_as_real(x) if x.is_complex() else torch.stack([x, torch.zeros_like(x)], -1)


def _short_transform(x: Tensor, sign: int) -> Tensor:
    n = x.size(-2)
    roots = _root_table(n, n, n, sign, x.device).to(x.dtype)
    matrix = torch.stack([_conjugate_pairs(roots), roots.flip(-1)], 1).view(2 * n, 2 * n)
    return F.linear(x.flatten(-2), matrix).unflatten(-1, [n, 2])


# Bluestein's way for a length with no small factor: a convolution with a chirp, at a length that is a power of two.
def _chirp_transform(x: Tensor, sign: int) -> Tensor:
    n = x.size(-2)
    size = 1
    while size < 2 * n:
        size *= 2
    steps = prim.iota(n, x.device)
    chirp = _unit_roots(steps * steps, 2 * n, sign).to(x.dtype)
    against = _conjugate_pairs(chirp)
    kernel = torch.cat([against, against.new_zeros([size - 2 * n + 1, 2]), against[1:].flip(0)])
    spectrum = _transform_pairs(F.pad(_times_pairs(x, chirp), [0, 0, 0, size - n]), -1)
    convolved = _transform_pairs(_times_pairs(spectrum, _transform_pairs(kernel, -1)), 1)
    return _times_pairs(convolved[..., :n, :] / size, chirp)


# Cooley and Tukey's way: down the columns of a matrix, a turn of each element, and along the rows.
def _transform_pairs(x: Tensor, sign: int) -> Tensor:
    n = x.size(-2)
    if n <= 64:
        return _short_transform(x, sign)
    rows = 64 if n > 1024 else 32
    while n % rows != 0:
        rows -= 1
    if rows == 1:
        return _chirp_transform(x, sign)
    columns = n // rows
    matrices = x.reshape([_size_product(x.shape[:-2]), rows, columns, 2])
    turns = _root_table(rows, columns, n, sign, x.device).to(x.dtype)
    turned = _times_pairs(_short_transform(matrices.transpose(1, 2), sign).transpose(1, 2), turns)
    return _transform_pairs(turned.flatten(0, 1), sign).view(matrices.shape).transpose(1, 2).reshape(x.shape)


# The first `bins` of the transform of real numbers, [..., n], each multiplied by its weight beforehand.
def _transform_reals(x: Tensor, weights: Tensor, bins: int) -> Tensor:
    n = x.size(-1)
    if n > 512:
        return _transform_pairs(_as_pairs(x * weights), -1)[..., :bins, :].contiguous()
    basis = _root_table(bins, n, n, -1, x.device).transpose(1, 2) * weights
    return F.linear(x, basis.to(x.dtype).flatten(0, 1)).unflatten(-1, [bins, 2])


# The n real numbers, times n, whose transform starts with these n // 2 + 1 bins. The other bins mirror them.
def _restore_reals(x: Tensor, n: int) -> Tensor:
    mirrored = _conjugate_pairs(x[..., 1 : (n + 1) // 2, :].flip(-2))
    return _transform_pairs(torch.cat([x, mirrored], -2), 1)[..., 0]
