# Derivatives of factorisations. One with several results works them all out again, which lets higher derivatives
# pass through each.


def _d_solve_triangular_right(grad: Tensor, matrix: Tensor, upper: bool, unit_diagonal: bool) -> Tensor:
    return prim.solve_triangular(matrix.mT, grad, not upper, unit_diagonal)


def _d_solve_triangular_matrix(grad: Tensor, matrix: Tensor, upper: bool, unit_diagonal: bool, output: Tensor) -> Tensor:
    whole = -torch.matmul(_d_solve_triangular_right(grad, matrix, upper, unit_diagonal), output.mT)
    return whole.triu(int(unit_diagonal)) if upper else whole.tril(-int(unit_diagonal))


# For a symmetric matrix, as in PyTorch.
def _d_cholesky_self(grad: Tensor, output: Tensor) -> Tensor:
    upper = output.tril().mT
    lower = torch.matmul(upper, grad.tril()).tril()
    halfway = prim.solve_triangular(upper, (lower + lower.tril(-1).mT) * 0.5, True, False)
    return prim.solve_triangular(upper, halfway.mT, True, False)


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
    return torch.matmul(U * others.unsqueeze(-2), Vh)


def _d_pinv_A(grad: Tensor, A: Tensor, output: Tensor) -> Tensor:
    inverse = output.mT
    left = grad.mT @ output @ inverse
    right = inverse @ output @ grad.mT
    return left - A @ (output @ left) + right - (right @ output) @ A - inverse @ grad @ inverse


# The antisymmetric part of `turn`, twice over, divided by the gaps between the values.
def _over_gaps(turn: Tensor, values: Tensor) -> Tensor:
    return (turn - turn.mT) / (values.unsqueeze(-2) - values.unsqueeze(-1) + _identity_like(turn))


def _d_eigenvalues_A(grad: Tensor, A: Tensor, UPLO: str) -> Tensor:
    vectors = torch.linalg.eigh(A, UPLO).eigenvectors
    return (vectors * grad.unsqueeze(-2)) @ vectors.mT


def _d_eigenvectors_A(grad: Tensor, A: Tensor, UPLO: str) -> Tensor:
    values, vectors = torch.linalg.eigh(A, UPLO)
    return vectors @ _over_gaps(vectors.mT @ grad / 2, values) @ vectors.mT


def _d_singular_values_A(grad: Tensor, A: Tensor) -> Tensor:
    U, _, Vh = torch.linalg.svd(A, False)
    return (U * grad.unsqueeze(-2)) @ Vh


# Vectors that only complete a basis are arbitrary, and are left out.
def _through_left_vectors(grad: Tensor, U: Tensor, S: Tensor, Vh: Tensor) -> Tensor:
    grad = grad[..., : S.size(-1)]
    turn = U.mT @ grad
    share = U @ (_over_gaps(turn, S * S) * S.unsqueeze(-2))
    if U.size(-2) > U.size(-1):
        share = share + (grad - U @ turn) / S.unsqueeze(-2)
    return share @ Vh


def _d_left_vectors_A(grad: Tensor, A: Tensor) -> Tensor:
    U, S, Vh = torch.linalg.svd(A, False)
    return _through_left_vectors(grad, U, S, Vh)


def _d_right_vectors_A(grad: Tensor, A: Tensor) -> Tensor:
    U, S, Vh = torch.linalg.svd(A, False)
    return _through_left_vectors(grad.mT, Vh.mT, S, U.mT).mT


def _through_qr(Q_grad: Tensor, R_grad: Tensor, Q: Tensor, R: Tensor) -> Tensor:
    if Q_grad.shape != Q.shape or R_grad.shape != R.shape:
        raise RuntimeError("linalg.qr: a complete factorisation of a tall matrix has no derivative")
    side = R.size(-2)
    turn = Q.mT @ Q_grad - R_grad @ R.mT
    share = Q @ (turn - turn.mT).tril()
    if Q.size(-2) > side:
        share = share + Q_grad - Q @ (Q.mT @ Q_grad)
    share = prim.solve_triangular(R[..., :side], share.mT, True, False).mT
    return _pad_constant(share, [0, R.size(-1) - side], 0) + Q @ R_grad


def _d_orthogonal_factor_A(grad: Tensor, A: Tensor) -> Tensor:
    Q, R = torch.linalg.qr(A)
    return _through_qr(grad, _zero_gradient(R), Q, R)


def _d_triangular_factor_A(grad: Tensor, A: Tensor) -> Tensor:
    Q, R = torch.linalg.qr(A)
    return _through_qr(_zero_gradient(Q), grad, Q, R)
