# Singular values and Hermitian eigenvalues, in double precision: by one-sided Jacobi rotations, or the latter for a
# real matrix on the CPU by QR steps. A vector's sign or phase is not defined, and may differ from LAPACK's.


class _linalg_svd(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


class _linalg_eigh(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class _linalg_lstsq(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


# Turns each pair of rows until their first `width` elements are orthogonal, and says which pairs were not.
def _rotate_pairs(upper: Tensor, lower: Tensor, width: int) -> Tuple[Tensor, Tensor, Tensor]:
    first = upper[..., :width]
    second = lower[..., :width]
    first_square = _squared_size(first).sum(-1, True)
    second_square = _squared_size(second).sum(-1, True)
    overlap = (first * second.conj_physical()).sum(-1, True)
    skewed = overlap.abs() > 1e-15 * (first_square * second_square).sqrt() + 1e-60
    gap = second_square - first_square
    root = torch.copysign(torch.hypot(gap, 2.0 * overlap.abs()), gap)
    tangent = torch.where(skewed, 2.0 * overlap / (gap + root), 0.0)
    cosine = torch.rsqrt(1.0 + _squared_size(tangent))
    return cosine * (upper - tangent * lower), cosine * (lower + tangent.conj_physical() * upper), skewed


# In a sweep every row meets every other, as in a round-robin tournament, and ends where it began.
def _orthogonalize_rows(rows: Tensor, width: int) -> Tensor:
    if _has_decompositions(rows):
        return prim.orthogonal_rows(rows, width < rows.size(-1))
    count = rows.size(-2)
    half = (count + 1) // 2
    rows = _pad_constant(rows, [0, 0, 0, count % 2], 0)
    if count < 2:
        return rows[..., :count, :]
    seats = [0, half] + list(range(1, half - 1)) + list(range(half + 1, 2 * half)) + [half - 1]
    next_round = torch.tensor(seats if half > 1 else [0, 1], device=rows.device)
    for _sweep in range(60):
        turned = prim.full([], False, torch.bool, rows.device)
        for _round in range(2 * half - 1):
            upper, lower, skewed = _rotate_pairs(rows[..., :half, :], rows[..., half:, :], width)
            rows = torch.cat([upper, lower], -2).index_select(-2, next_round)
            turned = turned | skewed
        if not bool(turned.any()):
            break
    return rows[..., :count, :]


# Matrices in double precision with elements of at most 1, so that squares stay in range, and their [..., 1] scales.
def _unit_scaled(A: Tensor, name: str) -> Tuple[Tensor, Tensor]:
    if not bool(A.isfinite().all()):
        raise RuntimeError(f"{name}: the matrix holds an infinity or a NaN")
    x = _doubled(_untracked(A))
    scales = _pad_constant(x.abs().flatten(-2), [0, 1], 1e-300).amax([-1], True)
    return x / scales.unsqueeze(-1), scales


# Orthogonal rows, longest first, and the orthogonal matrix that turns `rows` into them.
def _rotated_with_basis(rows: Tensor) -> Tuple[Tensor, Tensor]:
    count = rows.size(-2)
    width = rows.size(-1)
    basis = torch.eye(count, dtype=rows.dtype, device=rows.device).expand(rows.shape[:-1] + [count])
    both = _orthogonalize_rows(torch.cat([rows, basis], -1), width)
    order = torch.linalg.vector_norm(both[..., :width], 2.0, [-1], True).argsort(-2, True)
    both = both.gather(-2, order.expand(both.shape))
    return both[..., :width], both[..., width:]


def svdvals(A: Tensor) -> Tensor:
    _check_matrices(A, "linalg.svdvals")
    wide, scales = _unit_scaled(A if A.size(-2) <= A.size(-1) else A.transpose(-1, -2), "linalg.svdvals")
    lengths = torch.linalg.vector_norm(_orthogonalize_rows(wide, wide.size(-1)), 2.0, [-1])
    return prim.derived((lengths.sort(-1, True).values * scales).to(A.real.dtype), "singular_values(A)", A)


def svd(A: Tensor, full_matrices: bool = True) -> _linalg_svd:
    _check_matrices(A, "linalg.svd")
    is_wide = A.size(-2) <= A.size(-1)
    wide, scales = _unit_scaled(A if is_wide else A.transpose(-1, -2), "linalg.svd")
    rows, basis = _rotated_with_basis(wide)
    # QR normalises the rows, and completes them to a basis where some are zero or missing.
    Q, R = _householder_qr(rows.transpose(-1, -2), wide.size(-1) if full_matrices else wide.size(-2))
    basis = torch.where(R.diagonal(0, -2, -1).real.unsqueeze(-1) < 0, -basis, basis).to(A.dtype).conj()
    S = (torch.linalg.vector_norm(rows, 2.0, [-1]) * scales).to(A.real.dtype)
    U = basis.transpose(-1, -2) if is_wide else Q.to(A.dtype)
    Vh = Q.to(A.dtype).transpose(-1, -2) if is_wide else basis
    return _linalg_svd(
        prim.derived(_column_major(U), "left_vectors(A)", A),
        prim.derived(S, "singular_values(A)", A),
        prim.derived(_column_major(Vh), "right_vectors(A)", A),
    )


def _hermitian(A: Tensor, UPLO: str, name: str) -> Tensor:
    _check_square(A, name)
    if UPLO.upper() != "L" and UPLO.upper() != "U":
        raise RuntimeError(f"{name}: UPLO must be 'L' or 'U', got '{UPLO}'")
    lower = A if UPLO.upper() == "L" else A.mH
    return lower.tril(-1) + lower.tril(-1).mH + lower.diagonal(0, -2, -1).real.diag_embed()


# The conjugates of the eigenvectors as rows, and their values.
def _diagonalized(x: Tensor) -> Tuple[Tensor, Tensor]:
    if _has_decompositions(x):
        return prim.diagonalize(x)
    # Shifted until no eigenvalue is negative, a Hermitian matrix has its eigenvectors as singular vectors.
    shift = torch.linalg.vector_norm(x, 2.0, [-2, -1], True)
    basis = _rotated_with_basis(shift * _identity_like(x) - x)[1]
    return basis, (torch.matmul(basis, x) * basis.conj()).real.sum(-1)


def eigh(A: Tensor, UPLO: str = "L") -> _linalg_eigh:
    x, scales = _unit_scaled(_hermitian(A, UPLO, "linalg.eigh"), "linalg.eigh")
    basis, unordered = _diagonalized(x)
    values, order = unordered.sort(-1)
    vectors = basis.gather(-2, order.unsqueeze(-1).expand(basis.shape)).mH
    if A.is_complex():  # LAPACK's start with a real number.
        vectors = vectors * torch.where(vectors[..., :1, :] == 0, 1.0, vectors[..., :1, :].sgn().conj())
    return _linalg_eigh(
        prim.derived((values * scales).to(A.real.dtype), "eigenvalues(A, UPLO)", A, UPLO),
        prim.derived(_column_major(vectors.to(A.dtype)), "eigenvectors(A, UPLO)", A, UPLO),
    )


def eigvalsh(A: Tensor, UPLO: str = "L") -> Tensor:
    return torch.linalg.eigh(A, UPLO).eigenvalues


# A tolerance for each matrix, as [..., 1].
def _tolerances(given: Operand, S: Tensor) -> Tensor:
    return _operand_tensor(given, torch.float64, S.device).detach().unsqueeze(-1)


# Which singular values count as more than rounding.
def _significant(S: Tensor, A: Tensor, atol: Optional[Operand], rtol: Optional[Operand]) -> Tensor:
    floor = _tolerances(0.0 if atol is None else atol, S)
    rounding = (floor <= 0).double() * (torch.finfo(A.dtype).eps * max(A.size(-2), A.size(-1)))
    share = rounding if rtol is None else _tolerances(rtol, S)
    return (S > floor) & (S > S[..., :1] * share)


def matrix_rank(
    A: Tensor, *, atol: Optional[Operand] = None, rtol: Optional[Operand] = None, hermitian: bool = False
) -> Tensor:
    S = torch.linalg.svdvals(_hermitian(A, "L", "linalg.matrix_rank") if hermitian else A)
    return _significant(S, A, atol, rtol).sum(-1)


def matrix_rank(A: Tensor, tol: Operand, hermitian: bool = False) -> Tensor:
    return torch.linalg.matrix_rank(A, atol=tol, rtol=0.0, hermitian=hermitian)


def _pseudoinverse_and_rank(A: Tensor, atol: Optional[Operand], rtol: Optional[Operand]) -> Tuple[Tensor, Tensor]:
    U, S, Vh = torch.linalg.svd(_untracked(A), False)
    kept = _significant(S, A, atol, rtol)
    scaled = Vh.mH * torch.where(kept, S.reciprocal(), 0.0).unsqueeze(-2)
    return torch.matmul(scaled, U.mH), kept.sum(-1)


def pinv(
    A: Tensor, *, atol: Optional[Operand] = None, rtol: Optional[Operand] = None, hermitian: bool = False
) -> Tensor:
    inverse = _pseudoinverse_and_rank(_hermitian(A, "L", "linalg.pinv") if hermitian else A, atol, rtol)[0]
    return prim.derived(inverse, "pinv(A)", A)


def pinv(A: Tensor, rcond: Operand, hermitian: bool = False) -> Tensor:
    return torch.linalg.pinv(A, rtol=rcond, hermitian=hermitian)


# The shortest solution. The driver decides which other results are given, and "gels" takes the rank to be full.
def lstsq(A: Tensor, B: Tensor, rcond: Optional[float] = None, *, driver: Optional[str] = None) -> _linalg_lstsq:
    method = "gelsy" if driver is None else driver.lower()
    if method not in ["gels", "gelsy", "gelsd", "gelss"]:
        raise RuntimeError(f"linalg.lstsq: driver must be 'gels', 'gelsy', 'gelsd' or 'gelss', not '{method}'")
    _check_matrices(A, "linalg.lstsq")
    if A.dim() - B.dim() != 0 and A.dim() - B.dim() != 1:
        raise RuntimeError(f"linalg.lstsq: B must have {A.dim()} dimensions, or one fewer, but has {B.dim()}")
    inverse, rank = _pseudoinverse_and_rank(A, None, 0.0 if method == "gels" else rcond)
    is_full = method == "gelsy" or bool((rank == min(A.size(-2), A.size(-1))).all())
    if method == "gels" and not is_full:
        raise RuntimeError("linalg.lstsq: the driver 'gels' needs a matrix of full rank")
    sides = B.unsqueeze(-1) if _holds_vectors(A, B) else B
    solution = torch.matmul(prim.derived(inverse, "pinv(A)", A), sides)
    batch = solution.shape[:-2]
    residuals = singular_values = A.real.new_zeros([0])
    if method != "gelsy" and is_full and A.size(-2) > A.size(-1):
        residuals = (torch.matmul(A, solution) - sides).abs().square().sum(-2)
    if method == "gelsd" or method == "gelss":
        singular_values = torch.linalg.svdvals(A.detach()).expand(batch + [-1]).contiguous()
    rank = rank.new_zeros([0]) if method == "gels" else rank.expand(batch).contiguous()
    return _linalg_lstsq(solution.squeeze(-1) if _holds_vectors(A, B) else solution, residuals, rank, singular_values)


# A singular matrix has no inverse, and an infinite condition number.
def _condition_number(norm: Tensor, inverse_norm: Tensor) -> Tensor:
    return torch.where(inverse_norm.isfinite(), norm * inverse_norm, math.inf)


def cond(A: Tensor, p: Optional[float] = None) -> Tensor:
    if p is not None and abs(p) != 2.0:
        inverse = torch.linalg.inv_ex(A).inverse
        return _condition_number(torch.linalg.matrix_norm(A, p), torch.linalg.matrix_norm(inverse, p))
    S = torch.linalg.svdvals(A)
    if S.size(-1) == 0:
        return S.sum(-1)
    return S[..., -1] / S[..., 0] if p is not None and p < 0.0 else S[..., 0] / S[..., -1]


def cond(A: Tensor, p: str) -> Tensor:
    inverse = torch.linalg.inv_ex(A).inverse
    return _condition_number(torch.linalg.matrix_norm(A, p), torch.linalg.matrix_norm(inverse, p))
