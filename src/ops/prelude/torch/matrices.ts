# The parts of linear algebra that are also functions of torch, and methods.


class _slogdet(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class _svd(NamedTuple):
    U: Tensor
    S: Tensor
    V: Tensor


def inverse(self: Tensor) -> Tensor:
    return torch.linalg.inv(self)


def det(self: Tensor) -> Tensor:
    return torch.linalg.det(self)


def slogdet(self: Tensor) -> _slogdet:
    sign, magnitude = torch.linalg.slogdet(self)
    return _slogdet(sign, magnitude)


def logdet(self: Tensor) -> Tensor:
    sign, magnitude = torch.linalg.slogdet(self)
    if self.is_complex():
        return sign.log() + magnitude
    return torch.where(sign < 0, math.nan, magnitude)


def matrix_power(self: Tensor, n: int) -> Tensor:
    return torch.linalg.matrix_power(self, n)


def matrix_exp(self: Tensor) -> Tensor:
    return torch.linalg.matrix_exp(self)


def cholesky_solve(self: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    _check_system(input2, self, "cholesky_solve")
    lower = input2.mH if upper else input2
    halfway = prim.solve_triangular(lower, self, False, False)
    return _column_major(prim.solve_triangular(lower.mH, halfway, True, False))


def cholesky_inverse(self: Tensor, upper: bool = False) -> Tensor:
    _check_square(self, "cholesky_inverse")
    if bool((self.diagonal(0, -2, -1) == 0).any()):
        raise RuntimeError("cholesky_inverse: the matrix is singular")
    return torch.cholesky_solve(_identity_like(self), self, upper)


def pinverse(self: Tensor, rcond: float = 1e-15) -> Tensor:
    return torch.linalg.pinv(self, rtol=rcond)


def svd(self: Tensor, some: bool = True, compute_uv: bool = True) -> _svd:
    U, S, Vh = torch.linalg.svd(self, not (some and compute_uv))
    if compute_uv:
        return _svd(U, S, Vh.mH)
    return _svd(torch.zeros_like(U), S, torch.zeros_like(Vh))


def chain_matmul(matrices: List[Tensor]) -> Tensor:
    for matrix in matrices:
        _require_rank("chain_matmul", matrix, 2)
    return matrices[0].clone() if len(matrices) == 1 else torch.linalg.multi_dot(matrices)


def cholesky(self: Tensor, upper: bool = False) -> Tensor:
    return torch.linalg.cholesky(self, upper=upper)


def qr(self: Tensor, some: bool = True) -> _linalg_qr:
    return torch.linalg.qr(self, "reduced" if some else "complete")


class _triangular_solve(NamedTuple):
    solution: Tensor
    cloned_coefficient: Tensor


def triangular_solve(
    self: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> _triangular_solve:
    matrix = A.mT if transpose else A
    solution = torch.linalg.solve_triangular(matrix, self, upper=upper != transpose, unitriangular=unitriangular)
    return _triangular_solve(solution, A.expand(solution.shape[:-2] + A.shape[-2:]).clone())


def lu(self: Tensor, pivot: bool = True, get_infos: Literal[False] = False) -> Tuple[Tensor, Tensor]:
    factors, pivots, _ = torch.linalg.lu_factor_ex(self, pivot=pivot)
    return factors, pivots


def lu(self: Tensor, pivot: bool = True, get_infos: Literal[True] = True) -> _linalg_lu_factor_ex:
    return torch.linalg.lu_factor_ex(self, pivot=pivot)


def lu_solve(self: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    return torch.linalg.lu_solve(LU_data, LU_pivots, self)


def lu_unpack(LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True) -> _linalg_lu:
    _require_rank_at_least("lu_unpack", LU_data, 2)
    L, U = _triangles(LU_data) if unpack_data else (LU_data.new_empty([0]), LU_data.new_empty([0]))
    return _linalg_lu(_permutation_matrix(LU_pivots, LU_data) if unpack_pivots else LU_data.new_empty([0]), L, U)
