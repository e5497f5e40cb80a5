# QR and LU, with the signs and the pivots that LAPACK chooses.


class _linalg_qr(NamedTuple):
    Q: Tensor
    R: Tensor


class _linalg_lu_factor(NamedTuple):
    LU: Tensor
    pivots: Tensor


class _linalg_lu(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor


# The unit v for which I - 2 v v^T clears a [..., rows, 1] column below `start`, or zeros if it is clear already.
def _householder_vector(column: Tensor, start: int) -> Tensor:
    rows = prim.iota(column.size(-2), column.device).unsqueeze(1)
    below = torch.where(rows > start, column, 0.0)
    head = torch.slice(column, -2, start, start + 1)
    rest = torch.linalg.vector_norm(below, 2.0, [-2], True)
    lead = head + torch.copysign(torch.hypot(head, rest), head)
    return torch.where(rest == 0, 0.0, torch.where(rows == start, lead, below) / torch.hypot(lead, rest))


def _mirrored(x: Tensor, normal: Tensor) -> Tensor:
    return x - 2.0 * normal * torch.matmul(normal.transpose(-1, -2), x)


# The first `columns` columns of Q, and as many rows of R.
def _householder_qr(A: Tensor, columns: int) -> Tuple[Tensor, Tensor]:
    normals: List[Tensor] = []
    for step in range(min(A.size(-2), A.size(-1))):
        normals.append(_householder_vector(torch.slice(A, -1, step, step + 1), step))
        A = _mirrored(A, normals[step])
    Q = torch.eye(A.size(-2), columns, dtype=A.dtype, device=A.device).expand(A.shape[:-1] + [columns]).contiguous()
    for back in range(len(normals)):
        Q = _mirrored(Q, normals[-1 - back])
    return Q, torch.slice(A, -2, None, columns).triu()


def qr(A: Tensor, mode: str = "reduced") -> _linalg_qr:
    _check_matrices(A, "linalg.qr")
    if mode != "reduced" and mode != "complete" and mode != "r":
        raise RuntimeError(f"linalg.qr: mode must be 'reduced', 'complete' or 'r', got '{mode}'")
    columns = A.size(-2) if mode == "complete" else min(A.size(-2), A.size(-1))
    Q, R = _householder_qr(_untracked(A).to(torch.float64), columns)
    Q = A.new_zeros([0]) if mode == "r" else prim.derived(_column_major(Q.to(A.dtype)), "orthogonal_factor(A)", A)
    return _linalg_qr(Q, prim.derived(_column_major(R.to(A.dtype)), "triangular_factor(A)", A))


# Zeros make the matrix square. They are never chosen as pivots, and change nothing else.
def _lu_of_rectangle(A: Tensor, name: str) -> Tuple[Tensor, Tensor]:
    _check_matrices(A, name)
    side = max(A.size(-2), A.size(-1))
    factors, pivots = prim.lu(_pad_constant(A, [0, side - A.size(-1), 0, side - A.size(-2)], 0))
    return factors[..., : A.size(-2), : A.size(-1)], pivots[..., : A.size(-2)]


def lu_factor(A: Tensor) -> _linalg_lu_factor:
    factors, pivots = _lu_of_rectangle(A, "linalg.lu_factor")
    if bool((factors.diagonal(0, -2, -1) == 0).any()):
        raise RuntimeError("linalg.lu_factor: the matrix is singular")
    return _linalg_lu_factor(_column_major(factors), (pivots[..., : A.size(-1)] + 1).to(torch.int32))


def lu(A: Tensor) -> _linalg_lu:
    factors, pivots = _lu_of_rectangle(A, "linalg.lu")
    inner = min(A.size(-2), A.size(-1))
    P = prim.iota(A.size(-2), A.device).unsqueeze(1) == _row_order(pivots).unsqueeze(-2)
    L = factors[..., :inner].tril(-1) + torch.eye(A.size(-2), inner, dtype=A.dtype, device=A.device)
    return _linalg_lu(P.to(A.dtype), L, factors[..., :inner, :].triu())


def lu_solve(LU: Tensor, pivots: Tensor, B: Tensor) -> Tensor:
    _check_system(LU, B, "linalg.lu_solve")
    if pivots.dtype != torch.int32 or pivots.shape != LU.shape[:-1]:
        raise RuntimeError(f"linalg.lu_solve: expected int32 pivots of shape {list(LU.shape[:-1])}")
    return _column_major(_solve_factored(LU, pivots.to(torch.int64) - 1, B))
