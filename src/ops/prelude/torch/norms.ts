# Norms and distances under their older names. The formulas are those of torch.linalg.


def norm(
    self: Tensor,
    p: Optional[float] = None,
    dim: Optional[List[int]] = None,
    keepdim: bool = False,
    *,
    dtype: Optional[dtype] = None,
) -> Tensor:
    return torch.linalg.vector_norm(self, 2.0 if p is None else p, dim, keepdim, dtype=dtype)


def norm(
    self: Tensor, p: str, dim: Optional[List[int]] = None, keepdim: bool = False, *, dtype: Optional[dtype] = None
) -> Tensor:
    if p == "fro":
        return torch.linalg.vector_norm(self, 2.0, dim, keepdim, dtype=dtype)
    return torch.linalg.norm(self, p, dim, keepdim, dtype=dtype)


def dist(self: Tensor, other: Tensor, p: float = 2.0) -> Tensor:
    return torch.linalg.vector_norm(self - other, p)


def renorm(self: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    _require_rank_at_least("renorm", self, 2)
    if p <= 0.0 or maxnorm < 0.0:
        raise RuntimeError(f"renorm: p must be positive and maxnorm not negative, got {p} and {maxnorm}")
    kept = prim.wrap_dim(dim, self.dim())
    norms = torch.linalg.vector_norm(self, p, [other for other in range(self.dim()) if other != kept], True)
    return self * torch.where(norms > maxnorm, maxnorm / (norms + 1e-7), 1.0)


# A square root whose slope at 0 is 0, like that of a norm.
def _root(square: Tensor) -> Tensor:
    return prim.derived(_untracked(square).sqrt(), "root(square)", square)


# A product is faster but cancels digits. PyTorch takes it above 25 rows, and the rounding should agree.
def _distances_by_product(x1: Tensor, x2: Tensor, compute_mode: str) -> bool:
    if compute_mode == "use_mm_for_euclid_dist_if_necessary":
        return x1.size(-2) > 25 or x2.size(-2) > 25
    if compute_mode != "use_mm_for_euclid_dist" and compute_mode != "donot_use_mm_for_euclid_dist":
        raise ValueError(f"cdist: '{compute_mode}' is not a compute_mode")
    return compute_mode == "use_mm_for_euclid_dist"


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    _require_floating("cdist", x1.dtype)
    _require_same_dtype("cdist", x1, x2)
    if x1.dim() < 2 or x2.dim() < 2 or x1.size(-1) != x2.size(-1):
        raise RuntimeError(f"cdist: expected rows of one length, got shapes {list(x1.shape)} and {list(x2.shape)}")
    if p < 0.0:
        raise RuntimeError(f"cdist: p must not be negative, got {p}")
    if _distances_by_product(x1, x2, compute_mode) and p == 2.0:
        squares1 = (x1 * x1).sum(-1, True)
        squares2 = (x2 * x2).sum(-1).unsqueeze(-2)
        return _root((torch.matmul(x1, x2.transpose(-1, -2)) * -2.0 + squares1 + squares2).relu())
    order = p if x1.size(-1) > 0 else 1.0
    return torch.linalg.vector_norm(x1.unsqueeze(-2) - x2.unsqueeze(-3), order, [-1]).contiguous()
