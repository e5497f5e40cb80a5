# Norms of vectors and matrices.


def _norm_input(x: Tensor, dtype: Optional[dtype], name: str) -> Tensor:
    _require_inexact(name, x.dtype)
    if dtype is None:
        return x
    if torch.promote_types(x.dtype, dtype) != dtype or dtype.is_complex != x.is_complex():
        raise RuntimeError(f"{name}: {x.dtype} does not convert to {dtype} without loss")
    return x.to(dtype)


def _p_norm(x: Tensor, p: float, dims: List[int], keepdim: bool) -> Tensor:
    if p == 2.0:
        return prim.reduce(x * x, "sum", dims, keepdim).sqrt()
    if p == 1.0:
        return prim.reduce(x.abs(), "sum", dims, keepdim)
    if p == 0.0:
        return prim.reduce((x != 0).to(x.dtype), "sum", dims, keepdim)
    if p == math.inf or p == -math.inf:
        return prim.reduce(x.abs(), "max" if p > 0.0 else "min", dims, keepdim)
    if p < 0.0 and x.numel() == 0:
        # Like a minimum, a negative order has no value over nothing, and fails in the same cases.
        return prim.reduce(x, "min", dims, keepdim)
    return prim.reduce(x.abs().pow(p), "sum", dims, keepdim).pow(1.0 / p)


def vector_norm(
    x: Tensor,
    ord: float = 2.0,
    dim: Optional[List[int]] = None,
    keepdim: bool = False,
    *,
    dtype: Optional[dtype] = None,
) -> Tensor:
    x = _norm_input(x, dtype, "norm")
    if x.is_complex():
        x = x.abs()
    every: List[int] = []
    dims = every if dim is None else dim
    wide = _working(x)
    return prim.derived(_p_norm(_untracked(wide), ord, dims, keepdim), "norm(x, p, dims)", wide, ord, dims).to(x.dtype)


def _matrices_last(A: Tensor, dim: List[int], dtype: Optional[dtype]) -> Tensor:
    _require_rank_at_least("matrix_norm", A, 2)
    if len(dim) != 2:
        raise RuntimeError(f"matrix_norm: expected two dimensions, got {dim}")
    return _norm_input(A, dtype, "matrix_norm").movedim(dim, [-2, -1])


def _keep_matrix_dims(norms: Tensor, dim: List[int], keepdim: bool) -> Tensor:
    return norms.unsqueeze(-1).unsqueeze(-1).movedim([-2, -1], dim) if keepdim else norms


def matrix_norm(
    A: Tensor, ord: str = "fro", dim: List[int] = [-2, -1], keepdim: bool = False, *, dtype: Optional[dtype] = None
) -> Tensor:
    matrices = _matrices_last(A, dim, dtype)
    if ord == "fro":
        return torch.linalg.vector_norm(A, 2.0, dim, keepdim, dtype=dtype)
    if ord != "nuc":
        raise RuntimeError(f"matrix_norm: the order must be a number, 'fro' or 'nuc', got '{ord}'")
    return _keep_matrix_dims(torch.linalg.svdvals(matrices).sum(-1), dim, keepdim)


def matrix_norm(
    A: Tensor, ord: float, dim: List[int] = [-2, -1], keepdim: bool = False, *, dtype: Optional[dtype] = None
) -> Tensor:
    matrices = _matrices_last(A, dim, dtype)
    if abs(ord) == 2.0:
        candidates = torch.linalg.svdvals(matrices)
    elif abs(ord) == 1.0:
        candidates = matrices.abs().sum(-2)
    elif abs(ord) == math.inf:
        candidates = matrices.abs().sum(-1)
    else:
        raise RuntimeError(f"matrix_norm: a numeric order must be 1, 2, infinity or their negatives, got {ord}")
    if ord > 0.0 and candidates.size(-1) == 0:
        return _keep_matrix_dims(candidates.sum(-1), dim, keepdim)
    return _keep_matrix_dims(prim.reduce(candidates, "max" if ord > 0.0 else "min", [-1], False), dim, keepdim)


def _norm_dims(A: Tensor, dim: Optional[List[int]]) -> List[int]:
    dims = list(range(A.dim())) if dim is None else dim
    if len(dims) != 1 and len(dims) != 2:
        raise RuntimeError(f"linalg.norm: a norm with an order or a dim spans 1 or 2 dimensions, not {len(dims)}")
    return dims


def norm(
    A: Tensor,
    ord: Optional[float] = None,
    dim: Optional[List[int]] = None,
    keepdim: bool = False,
    *,
    dtype: Optional[dtype] = None,
) -> Tensor:
    if ord is None and dim is None:
        return torch.linalg.vector_norm(A, 2.0, None, keepdim, dtype=dtype)
    dims = _norm_dims(A, dim)
    if ord is None:
        return torch.linalg.vector_norm(A, 2.0, dims, keepdim, dtype=dtype)
    if len(dims) == 1:
        return torch.linalg.vector_norm(A, ord, dims, keepdim, dtype=dtype)
    return torch.linalg.matrix_norm(A, ord, dims, keepdim, dtype=dtype)


def norm(
    A: Tensor, ord: str, dim: Optional[List[int]] = None, keepdim: bool = False, *, dtype: Optional[dtype] = None
) -> Tensor:
    return torch.linalg.matrix_norm(A, ord, _norm_dims(A, dim), keepdim, dtype=dtype)
