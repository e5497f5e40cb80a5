# Behind the rows that a decomposed graph has for linear algebra. Their further results serve only derivatives.


def _check_factorization(info: Tensor, name: str) -> None:
    if bool(info.any()):
        raise RuntimeError(f"{name}: the matrix could not be factorised")


# PyTorch factorises whichever of A and its transpose needs no copy.
def _saved_factors(A: Tensor) -> _linalg_lu_factor_ex:
    return torch.linalg.lu_factor_ex(A.detach().mT if A.is_contiguous() and not A.is_complex() else A.detach())


def _slogdet_with_factors(A: Tensor) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    sign, magnitude = torch.linalg.slogdet(A)
    factors, pivots, _ = _saved_factors(A)
    return sign, magnitude, factors, pivots


def _solve_with_factors(
    A: Tensor, B: Tensor, *, left: bool, check_errors: bool
) -> Tuple[Tensor, Tensor, Tensor, Tensor]:
    solution, info = torch.linalg.solve_ex(A, B, left=left, check_errors=check_errors)
    factors, pivots, _ = _saved_factors(A)
    return solution, factors, pivots, info
