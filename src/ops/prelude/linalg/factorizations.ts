# QR and LU, with the signs and the pivots that LAPACK chooses.

householder_product = torch.orgqr


class _linalg_qr(NamedTuple):
    Q: Tensor
    R: Tensor


class _linalg_lu_factor(NamedTuple):
    LU: Tensor
    pivots: Tensor


class _linalg_lu_factor_ex(NamedTuple):
    LU: Tensor
    pivots: Tensor
    info: Tensor


class _linalg_lu(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor


# The v and tau of a reflector I - tau v v^H. Its adjoint clears a [..., rows, 1] column below `start`, and leaves a
# real number there. v is 1 at `start`.
def _householder_reflector(column: Tensor, start: int) -> Tuple[Tensor, Tensor]:
    rows = prim.iota(column.size(-2), column.device).unsqueeze(1)
    below = torch.where(rows > start, column, 0.0)
    head = torch.slice(column, -2, start, start + 1)
    rest = torch.linalg.vector_norm(below, 2.0, [-2], True)
    image = -torch.copysign(torch.hypot(head.abs(), rest), head.real)
    is_clear = (rest == 0) & head.isreal()
    v = torch.where(rows == start, 1.0, torch.where(is_clear, 0.0, below / (head - image)))
    return v, torch.where(is_clear, 0.0, (image - head) / image)


def _mirrored(x: Tensor, v: Tensor, tau: Tensor) -> Tensor:
    return x - tau * v * torch.matmul(v.mH, x)


def _has_decompositions(A: Tensor) -> bool:
    return A.is_cpu and A.dtype == torch.float64


# The first `columns` columns of Q, and as many rows of R.
def _householder_qr(A: Tensor, columns: int) -> Tuple[Tensor, Tensor]:
    if _has_decompositions(A):
        return prim.qr(A, columns)
    reflectors: List[Tuple[Tensor, Tensor]] = []
    for step in range(min(A.size(-2), A.size(-1))):
        v, tau = _householder_reflector(torch.slice(A, -1, step, step + 1), step)
        reflectors.append((v, tau))
        A = _mirrored(A, v, tau.conj())
    Q = torch.eye(A.size(-2), columns, dtype=A.dtype, device=A.device).expand(A.shape[:-1] + [columns]).contiguous()
    for back in range(len(reflectors)):
        v, tau = reflectors[-1 - back]
        Q = _mirrored(Q, v, tau)
    return Q, torch.slice(A, -2, None, columns).triu()


def qr(A: Tensor, mode: str = "reduced") -> _linalg_qr:
    _check_matrices(A, "linalg.qr")
    if mode != "reduced" and mode != "complete" and mode != "r":
        raise RuntimeError(f"linalg.qr: mode must be 'reduced', 'complete' or 'r', got '{mode}'")
    columns = A.size(-2) if mode == "complete" else min(A.size(-2), A.size(-1))
    Q, R = _householder_qr(_doubled(_untracked(A)), columns)
    Q = A.new_zeros([0]) if mode == "r" else prim.derived(_column_major(Q.to(A.dtype)), "orthogonal_factor(A)", A)
    return _linalg_qr(Q, prim.derived(_column_major(R.to(A.dtype)), "triangular_factor(A)", A))


# Zeros make the matrix square. They are never chosen as pivots, and change nothing else.
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> _linalg_lu_factor_ex:
    _check_matrices(A, "linalg.lu_factor")
    if not pivot:
        raise RuntimeError("linalg.lu_factor: pivot=False is not supported, as on PyTorch's CPU")
    rows, columns = A.size(-2), A.size(-1)
    square, swaps = prim.lu(_pad_constant(A, [0, max(rows - columns, 0), 0, max(columns - rows, 0)], 0))
    factors = square[..., :rows, :columns]
    info = _first_failure(factors.diagonal(0, -2, -1) == 0)
    if check_errors and bool(info.any()):
        raise RuntimeError("linalg.lu_factor: the matrix is singular")
    return _linalg_lu_factor_ex(_column_major(factors), (swaps[..., : min(rows, columns)] + 1).to(torch.int32), info)


def lu_factor(A: Tensor, *, pivot: bool = True) -> _linalg_lu_factor:
    factors, pivots, _ = torch.linalg.lu_factor_ex(A, pivot=pivot, check_errors=True)
    return _linalg_lu_factor(factors, pivots)


# LAPACK's pivots, counted from 0, with one for each of `rows`.
def _row_swaps(pivots: Tensor, factors: Tensor, name: str) -> Tensor:
    rows = factors.size(-2)
    shape = factors.shape[:-2] + [min(rows, factors.size(-1))]
    if pivots.dtype != torch.int32 or pivots.shape != shape or bool(((pivots < 1) | (pivots > rows)).any()):
        raise RuntimeError(f"{name}: expected int32 pivots of shape {list(shape)}, from 1 to {rows}")
    unmoved = prim.iota(rows, pivots.device)[shape[-1] :]
    return torch.cat([pivots.long() - 1, unmoved.expand(shape[:-1] + [-1])], -1)


def _permutation_matrix(pivots: Tensor, factors: Tensor) -> Tensor:
    order = _row_order(_row_swaps(pivots, factors, "lu_unpack"))
    return (prim.iota(factors.size(-2), factors.device).unsqueeze(1) == order.unsqueeze(-2)).to(factors.dtype)


def _triangles(factors: Tensor) -> Tuple[Tensor, Tensor]:
    inner = min(factors.size(-2), factors.size(-1))
    diagonal = torch.eye(factors.size(-2), inner, dtype=factors.dtype, device=factors.device)
    return factors[..., :inner].tril(-1) + diagonal, factors[..., :inner, :].triu()


def lu(A: Tensor, *, pivot: bool = True) -> _linalg_lu:
    factors, pivots, _ = torch.linalg.lu_factor_ex(A, pivot=pivot)
    L, U = _triangles(factors)
    return _linalg_lu(_permutation_matrix(pivots, factors), L.contiguous(), U.contiguous())


# Solves A^T X = B, from the factors of A.
def _solve_transposed(factors: Tensor, swaps: Tensor, B: Tensor) -> Tensor:
    halfway = prim.solve_triangular(factors.mT, B, False, False)
    solution = prim.solve_triangular(factors.mT, halfway, True, True)
    return solution.gather(-2, _row_order(swaps).argsort(-1).unsqueeze(-1).expand(solution.shape))


def lu_solve(LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False) -> Tensor:
    _require_rank_at_least("linalg.lu_solve", B, 2)
    sides = B if left else B.mT
    _check_system(LU, sides, "linalg.lu_solve")
    swaps = _row_swaps(pivots, LU, "linalg.lu_solve")
    factors = LU.conj() if adjoint else LU
    solution = _solve_transposed(factors, swaps, sides) if adjoint == left else _solve_factored(factors, swaps, sides)
    return _column_major(solution) if left else _column_major(solution).mT
