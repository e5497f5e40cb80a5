# The eigenvalues of matrices that need not be symmetric: see src/ops/eigen.


class _linalg_eig(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


# For each matrix a row of eigenvalues, and then perhaps a row for each eigenvector.
def _eigen_rows(A: Tensor, with_vectors: bool, name: str) -> Tensor:
    _check_square(A, name)
    side = A.size(-1)
    numbers = torch.view_as_real(A.detach().resolve_conj()) if A.is_complex() else A.detach().unsqueeze(-1)
    matrices: List[List[float]] = _stacked_matrices(numbers.flatten(-2)).flatten(1).tolist()
    epsilon = torch.finfo(A.dtype).eps
    if A.is_complex():
        found = [prim.complex_eigen(matrix, epsilon, with_vectors) for matrix in matrices]
    else:
        found = [prim.eigen(matrix, epsilon, with_vectors) for matrix in matrices]
    parts = torch.tensor(found, dtype=numbers.dtype, device=A.device)
    return torch.view_as_complex(parts.view(A.shape[:-2] + [1 + side * int(with_vectors), side, 2]))


def eigvals(A: Tensor) -> Tensor:
    return prim.derived(_eigen_rows(A, False, "linalg.eigvals").squeeze(-2), "general_eigenvalues(A)", A)


def eig(A: Tensor) -> _linalg_eig:
    rows = _eigen_rows(A, True, "linalg.eig")
    return _linalg_eig(
        prim.derived(_contiguous_copy(rows[..., 0, :]), "general_eigenvalues(A)", A),
        prim.derived(_contiguous_copy(rows[..., 1:, :]).transpose(-1, -2), "general_eigenvectors(A)", A),
    )
