# L D L^T of symmetric matrices, with Bunch and Kaufman's pivots, in LAPACK's compact form.
# D has blocks of one or two rows. As in PyTorch, there is no derivative.


class _linalg_ldl_factor(NamedTuple):
    LD: Tensor
    pivots: Tensor


class _linalg_ldl_factor_ex(NamedTuple):
    LD: Tensor
    pivots: Tensor
    info: Tensor


def _stacked_matrices(A: Tensor) -> Tensor:
    return A.reshape([_size_product(A.shape[:-2])] + A.shape[-2:])


def _mirror_image(x: Tensor, hermitian: bool) -> Tensor:
    return x.mH if hermitian else x.mT


def _rows_exchanged(x: Tensor, first: int, second: int) -> Tensor:
    rows = prim.iota(x.size(0), x.device)
    return x.index_select(0, torch.where(rows == first, second, torch.where(rows == second, first, rows)))


# The size of the next block of D, and the row to exchange with its last.
def _next_pivot(rest: Tensor) -> Tuple[int, int]:
    threshold = (1 + math.sqrt(17.0)) / 8  # This bounds the growth of elements best.
    sizes = rest.real.abs() + rest.imag.abs() if rest.is_complex() else rest.abs()
    others = sizes.tril(-1) + sizes.triu(1)
    row = int(others[0].argmax())
    head, in_column, in_row = float(sizes[0, 0]), float(others[0, row]), float(others[row].max())
    if not head < threshold * in_column or head >= threshold * in_column * (in_column / in_row):
        return 1, 0
    return 1 if float(sizes[row, row]) >= threshold * in_row else 2, row


# The inverse of a block of D times `rows`. Dividing by the corner first keeps the determinant in range.
def _over_pivot_block(block: Tensor, rows: Tensor, hermitian: bool) -> Tensor:
    if block.size(0) == 1:
        return rows / block
    corners = torch.stack([block[1, 0].conj() if hermitian else block[1, 0], block[1, 0]])
    diagonal, scaled = block.diagonal() / corners, rows / corners.unsqueeze(1)
    return (diagonal.flip([0]).unsqueeze(1) * scaled - scaled.flip([0])) / (diagonal.prod() - 1)


# Fills in the factors and pivots of one matrix, and returns LAPACK's `info`.
def _factor_indefinite(rest: Tensor, factors: Tensor, pivots: Tensor, hermitian: bool) -> int:
    done, info = 0, 0
    while rest.size(0) > 0:
        size, row = _next_pivot(rest)
        rest = _rows_exchanged(_rows_exchanged(rest, size - 1, row).t(), size - 1, row).t()
        block, beside = rest[:size, :size], rest[:size, size:]
        is_singular = size == 1 and not float(block.abs()) > 0
        if is_singular and info == 0:
            info = done + 1
        multipliers = beside if is_singular else _over_pivot_block(block, beside, hermitian)
        factors[done:, done : done + size] = torch.cat([block.tril(), _mirror_image(multipliers, hermitian)])
        pivots[done : done + size] = (done + row + 1) * (1 if size == 1 else -1)
        rest = rest[size:, size:] - rest[size:, :size] @ multipliers
        done += size
    return info


def ldl_factor_ex(A: Tensor, *, hermitian: bool = False, check_errors: bool = False) -> _linalg_ldl_factor_ex:
    _check_square(A, "linalg.ldl_factor")
    lower = _stacked_matrices(_doubled(A.detach()))
    matrices = _hermitian(lower, "L", "linalg.ldl_factor") if hermitian else lower.tril() + lower.tril(-1).mT
    factors = matrices.new_zeros(matrices.shape)
    pivots = matrices.new_zeros(matrices.shape[:2], dtype=torch.int32)
    failures = [_factor_indefinite(matrices[i], factors[i], pivots[i], hermitian) for i in range(matrices.size(0))]
    if check_errors and any([failure != 0 for failure in failures]):
        raise RuntimeError("linalg.ldl_factor: the matrix is singular")
    info = torch.tensor(failures, dtype=torch.int32, device=A.device).view(A.shape[:-2])
    LD = prim.derived(_column_major(factors.view(A.shape).to(A.dtype)), "ldl_factor(A)", A)
    return _linalg_ldl_factor_ex(LD, pivots.view(A.shape[:-1]), info)


def ldl_factor(A: Tensor, *, hermitian: bool = False) -> _linalg_ldl_factor:
    LD, pivots, _ = torch.linalg.ldl_factor_ex(A, hermitian=hermitian, check_errors=True)
    return _linalg_ldl_factor(LD, pivots)


def _solve_indefinite(factors: Tensor, pivots: List[int], B: Tensor, hermitian: bool) -> Tensor:
    blocks: List[Tuple[int, int]] = []
    start = 0
    while start < len(pivots):
        end = start + (1 if pivots[start] > 0 else 2)
        if end > len(pivots) or not 0 < abs(pivots[start]) <= len(pivots):
            raise RuntimeError("linalg.ldl_solve: these are not the pivots of linalg.ldl_factor")
        B = _rows_exchanged(B, end - 1, abs(pivots[start]) - 1)
        B[end:] -= factors[end:, start:end] @ B[start:end]
        B[start:end] = _over_pivot_block(factors[start:end, start:end], B[start:end], hermitian)
        blocks.append((start, end))
        start = end
    for first, stop in reversed(blocks):
        B[first:stop] -= _mirror_image(factors[stop:, first:stop], hermitian) @ B[stop:]
        B = _rows_exchanged(B, stop - 1, abs(pivots[first]) - 1)
    return B


def ldl_solve(LD: Tensor, pivots: Tensor, B: Tensor, *, hermitian: bool = False) -> Tensor:
    _check_system(LD, B, "linalg.ldl_solve")
    if pivots.is_floating_point() or pivots.shape != LD.shape[:-1]:
        raise RuntimeError(f"linalg.ldl_solve: expected integer pivots of shape {list(LD.shape[:-1])}")
    batch = torch.broadcast_shapes(LD.shape[:-2], B.shape[:-2])
    factors = _doubled(_stacked_matrices(LD.detach().expand(batch + LD.shape[-2:])))
    sides = _doubled(_stacked_matrices(B.detach().expand(batch + B.shape[-2:])))
    orders: List[List[int]] = pivots.expand(batch + [LD.size(-1)]).reshape(factors.shape[:2]).tolist()
    solutions = B.new_zeros(sides.shape)
    for i in range(sides.size(0)):
        solutions[i] = _solve_indefinite(factors[i], orders[i], sides[i], hermitian)
    return prim.derived(_column_major(solutions.view(batch + B.shape[-2:])), "ldl_solve(LD, B)", LD, B)
