# Products and powers of matrices.


def matmul(input: Tensor, other: Tensor) -> Tensor:
    return torch.matmul(input, other)


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    return A.diagonal(offset, dim1, dim2)


def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    _require_inexact("linalg.vecdot", x.dtype)
    _require_same_dtype("linalg.vecdot", x, y)
    return (x.conj() * y).sum(dim)


def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    _require_same_dtype("cross", input, other)
    if input.dim() != other.dim() or input.size(dim) != 3 or other.size(dim) != 3:
        raise RuntimeError(
            f"cross: {list(input.shape)} and {list(other.shape)} must have one rank, and size 3 in dimension {dim}"
        )
    ax, ay, az = input.select(dim, 0), input.select(dim, 1), input.select(dim, 2)
    bx, by, bz = other.select(dim, 0), other.select(dim, 1), other.select(dim, 2)
    return torch.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], dim)


# Multiplies first the neighbours that are cheapest.
def multi_dot(tensors: List[Tensor]) -> Tensor:
    if len(tensors) < 2:
        raise RuntimeError(f"linalg.multi_dot: expected at least 2 tensors, got {len(tensors)}")
    for position, tensor in enumerate(tensors):
        if tensor.dim() != 1 or (position > 0 and position < len(tensors) - 1):
            _require_rank("linalg.multi_dot", tensor, 2)
    chain = tensors.copy()
    while len(chain) > 1:
        costs = [chain[i].numel() * chain[i + 1].numel() // max(chain[i].size(-1), 1) for i in range(len(chain) - 1)]
        cheapest = costs.index(min(costs))
        right = chain.pop(cheapest + 1)
        chain[cheapest] = torch.matmul(chain[cheapest], right)
    return chain[0]


def matrix_power(A: Tensor, n: int) -> Tensor:
    if A.dim() < 2 or A.size(-1) != A.size(-2):
        raise RuntimeError(f"matrix_power: expected square matrices, got shape {list(A.shape)}")
    if n == 0:
        return _contiguous_copy(_identity_like(A).expand(A.shape))
    base = A if n > 0 else torch.linalg.inv(A)
    result = _contiguous_copy(base)
    remaining = abs(n) - 1
    while remaining > 0:
        if remaining % 2 == 1:
            result = torch.matmul(result, base)
        remaining = remaining // 2
        if remaining > 0:
            base = torch.matmul(base, base)
    return result


# A Taylor series of the matrix scaled to a norm below 1, then squared back up.
def matrix_exp(A: Tensor) -> Tensor:
    if A.dim() < 2 or A.size(-1) != A.size(-2):
        raise RuntimeError(f"matrix_exp: expected square matrices, got shape {list(A.shape)}")
    _require_inexact("matrix_exp", A.dtype)
    if A.numel() == 0:
        return A.clone()
    x = _doubled(A)
    norms = torch.linalg.matrix_norm(x.detach(), 1.0, [-2, -1], True)
    halvings = torch.nan_to_num(norms.log2().ceil(), 0.0, 0.0, 0.0).relu()
    x = x * (-halvings).exp2()
    identity = _identity_like(x)
    result = identity
    for term in range(18, 0, -1):
        result = identity + torch.matmul(x, result) / term
    for step in range(int(halvings.max())):
        result = torch.where(halvings > step, torch.matmul(result, result), result)
    return result.to(A.dtype)


def vander(x: Tensor, *, N: Optional[int] = None) -> Tensor:
    x = torch.atleast_1d(x)
    columns = x.size(-1) if N is None else N
    if columns <= 1:
        raise RuntimeError(f"linalg.vander: N must be more than 1, got {columns}")
    return x.unsqueeze(-1).pow(prim.iota(columns, x.device))
