# Derivatives of factorisations. One with several results works them all out again, which lets higher derivatives
# pass through each. A complex `grad` is the conjugate of PyTorch's, so the usual formulas take conjugated factors.


def _d_solve_triangular_right(grad: Tensor, matrix: Tensor, upper: bool, unit_diagonal: bool) -> Tensor:
    return prim.solve_triangular(matrix.mT, grad, not upper, unit_diagonal)


def _d_solve_triangular_matrix(grad: Tensor, matrix: Tensor, upper: bool, unit_diagonal: bool, output: Tensor) -> Tensor:
    whole = -torch.matmul(_d_solve_triangular_right(grad, matrix, upper, unit_diagonal), output.mT)
    return whole.triu(int(unit_diagonal)) if upper else whole.tril(-int(unit_diagonal))


# For a Hermitian matrix, as in PyTorch.
def _d_cholesky_self(grad: Tensor, output: Tensor) -> Tensor:
    upper = output.tril().mT
    lower = torch.matmul(upper, grad.tril()).tril()
    halfway = prim.solve_triangular(upper, (lower + lower.tril(-1).mH) * 0.5, True, False)
    return prim.solve_triangular(upper, halfway.mH, True, False).mH


# A zero pivot comes from the padding of a rectangle, or is the last. No slope depends on either.
def _d_lu_self(grad: Tensor, output: Tensor, indices: Tensor) -> Tensor:
    lower = output.tril(-1) + _identity_like(output)
    upper = output.triu() + (output.diagonal(0, -2, -1) == 0).to(output.dtype).diag_embed()
    inner = torch.matmul(lower.mT, grad.tril(-1)).tril(-1) + torch.matmul(grad.triu(), upper.mT).triu()
    halfway = prim.solve_triangular(lower.mT, inner, True, True)
    swapped = prim.solve_triangular(upper, halfway.mT, True, False).mT
    return _zero_gradient(grad).scatter(-2, _row_order(indices).unsqueeze(-1).expand(grad.shape), swapped)


# The cofactors. Those of a singular matrix come from its singular values.
def _d_det_A(grad: Tensor, A: Tensor, output: Tensor) -> Tensor:
    if A.size(-1) <= 1:
        return grad[..., None, None].expand(A.shape)
    if not bool((output == 0).any()):
        return (grad * output)[..., None, None] * torch.linalg.inv_ex(A).inverse.mT
    U, S, Vh = torch.linalg.svd(A)
    others = _d_reduce_prod_self(grad * torch.linalg.det(U) * torch.linalg.det(Vh), S, [-1])
    return torch.matmul(U.conj() * others.unsqueeze(-2), Vh.conj())


def _d_pinv_A(grad: Tensor, A: Tensor, output: Tensor) -> Tensor:
    A, output = A.conj(), output.conj()
    inverse = output.mH
    left = grad.mH @ output @ inverse
    right = inverse @ output @ grad.mH
    return left - A @ (output @ left) + right - (right @ output) @ A - inverse @ grad @ inverse


# Each value less each other, with ones on the diagonal.
def _gaps(values: Tensor) -> Tensor:
    return values.unsqueeze(-2) - values.unsqueeze(-1) + _identity_like(values)


# The skew part of `turn`, twice over, divided by the gaps between the values. Its diagonal only changes phases.
def _over_gaps(turn: Tensor, values: Tensor) -> Tensor:
    return _off_diagonal(turn - turn.mH) / _gaps(values)


def _off_diagonal(x: Tensor) -> Tensor:
    return x.masked_fill(_identity_like(x) != 0, 0)


def _d_eigenvalues_A(grad: Tensor, A: Tensor, UPLO: str) -> Tensor:
    vectors = torch.linalg.eigh(A, UPLO).eigenvectors.conj()
    return (vectors * grad.unsqueeze(-2)) @ vectors.mH


def _d_eigenvectors_A(grad: Tensor, A: Tensor, UPLO: str) -> Tensor:
    values, vectors = torch.linalg.eigh(A, UPLO)
    _require_free_phases("linalg.eigh", vectors.mT @ grad)
    return vectors.conj() @ _over_gaps(vectors.mT @ grad / 2, values) @ vectors.mT


# Each complex eigenvector may be turned by any phase, so PyTorch refuses a result that depends on it.
def _require_free_phases(name: str, turn: Tensor) -> None:
    if turn.is_complex() and bool((turn.diagonal(0, -2, -1).imag.abs() > 1e-2).any()):
        raise RuntimeError(f"{name}: the result depends on the phases of the eigenvectors, so it has no gradient")


def _d_general_eigenvalues_A(grad: Tensor, A: Tensor) -> Tensor:
    vectors = torch.linalg.eig(A).eigenvectors
    return torch.linalg.solve_ex(vectors.mT, grad.unsqueeze(-1) * vectors.mT).result


# The vectors keep a length of 1.
def _d_general_eigenvectors_A(grad: Tensor, A: Tensor) -> Tensor:
    values, vectors = torch.linalg.eig(A)
    turn = vectors.mT @ grad
    _require_free_phases("linalg.eig", turn)
    turn = turn - vectors.mT @ (vectors.conj() * turn.diagonal(0, -2, -1).real.unsqueeze(-2))
    return torch.linalg.solve_ex(vectors.mT, (_off_diagonal(turn) / _gaps(values)) @ vectors.mT).result


def _d_singular_values_A(grad: Tensor, A: Tensor) -> Tensor:
    U, _, Vh = torch.linalg.svd(A, False)
    return (U.conj() * grad.unsqueeze(-2)) @ Vh.conj()


# Vectors that only complete a basis are arbitrary, and are left out. A change of phase is shared by both sides.
def _through_left_vectors(grad: Tensor, U: Tensor, S: Tensor, Vh: Tensor) -> Tensor:
    grad = grad[..., : S.size(-1)]
    turn = U.mH @ grad
    share = U @ (_over_gaps(turn, S * S) * S.unsqueeze(-2))
    if turn.is_complex():
        share = share + U * (turn.diagonal(0, -2, -1).imag / S * 0.5j).unsqueeze(-2)
    if U.size(-2) > U.size(-1):
        share = share + (grad - U @ turn) / S.unsqueeze(-2)
    return share @ Vh


def _d_left_vectors_A(grad: Tensor, A: Tensor) -> Tensor:
    U, S, Vh = torch.linalg.svd(A, False)
    return _through_left_vectors(grad, U.conj(), S, Vh.conj())


def _d_right_vectors_A(grad: Tensor, A: Tensor) -> Tensor:
    U, S, Vh = torch.linalg.svd(A, False)
    return _through_left_vectors(grad.mH, Vh.mT, S, U.mT).mH


def _through_qr(Q_grad: Tensor, R_grad: Tensor, Q: Tensor, R: Tensor) -> Tensor:
    if Q_grad.shape != Q.shape or R_grad.shape != R.shape:
        raise RuntimeError("linalg.qr: a complete factorisation of a tall matrix has no derivative")
    side = R.size(-2)
    turn = Q.mH @ Q_grad - R_grad @ R.mH
    skew = turn - turn.mH
    share = Q @ ((skew.tril() + skew.tril(-1)) * 0.5)
    if Q.size(-2) > side:
        share = share + Q_grad - Q @ (Q.mH @ Q_grad)
    share = prim.solve_triangular(R[..., :side], share.mH, True, False).mH
    return _pad_constant(share, [0, R.size(-1) - side], 0) + Q @ R_grad


def _d_orthogonal_factor_A(grad: Tensor, A: Tensor) -> Tensor:
    Q, R = torch.linalg.qr(A)
    return _through_qr(grad, _zero_gradient(R), Q.conj(), R.conj())


def _d_triangular_factor_A(grad: Tensor, A: Tensor) -> Tensor:
    Q, R = torch.linalg.qr(A)
    return _through_qr(_zero_gradient(Q), grad, Q.conj(), R.conj())
