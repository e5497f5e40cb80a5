# Contractions. src/ops/builtins/contraction.c plans them, as lists of ints:
#   for an operand, three: its position; pairs of dimensions with one letter; dimensions that nothing else needs
#   for each after the first, five more, which `_contract` reads
#   last, the order of the result's dimensions.


def _reduced_operand(x: Tensor, repeats: List[int], alone: List[int]) -> Tensor:
    for at in range(0, len(repeats), 2):
        first, repeat = repeats[at], repeats[at + 1]
        if x.size(first) != x.size(repeat):
            raise RuntimeError(f"einsum: a repeated letter has the sizes {x.size(first)} and {x.size(repeat)}")
        x = x.diagonal(0, first, repeat).movedim(-1, first)
    return x.sum(alone) if len(alone) > 0 else x


def _with_new_dims(x: Tensor, dims: List[int]) -> Tensor:
    for dim in dims:
        x = x.unsqueeze(dim)
    return x


# The `count` dimensions from `first` on, as one.
def _merged_dims(x: Tensor, first: int, count: int) -> Tensor:
    if count == 1:
        return x
    return x.flatten(first, first + count - 1) if count > 1 else x.unsqueeze(first)


# Splits a dimension into `count` of those of `model`, from `first` on.
def _unmerged_dims(x: Tensor, dim: int, model: Tensor, first: int, count: int) -> Tensor:
    if count == 1:
        return x
    return x.unflatten(dim, model.shape[first : first + count]) if count > 1 else x.squeeze(dim)


# Many tiny products are mostly the cost of starting each, which one with a single term can do without.
def _matrix_product(a: Tensor, b: Tensor) -> Tensor:
    if a.dim() > 2 and a.size(-1) == 1 and min(a.size(-2), b.size(-1)) == 1 and a.dtype == b.dtype != torch.bool:
        return (a * b).contiguous()
    return torch.matmul(a, b)


# One matrix product, or with nothing to sum an element-wise one. The plan has: how many dimensions of each kind there
# are; the order of each operand's; and the dimensions that each gains for an element-wise product.
def _contract(left: Tensor, right: Tensor, plan: List[List[int]], at: int, name: str) -> Tensor:
    batch, rows, summed, columns, is_swapped = plan[at]
    left, right = left.permute(plan[at + 1]), right.permute(plan[at + 2])
    if summed == 0:
        return _with_new_dims(left, plan[at + 3]) * _with_new_dims(right, plan[at + 4])
    for dim in range(batch, batch + summed):
        left_size, right_size = left.size(dim + rows), right.size(dim)
        if left_size != right_size:
            if left_size != 1 and right_size != 1:
                raise RuntimeError(f"{name}: cannot sum over sizes {left_size} and {right_size}")
            left = prim.reduce(left, "sum", [dim + rows], True)
            right = prim.reduce(right, "sum", [dim], True)
    if rows == 0 and columns == 0 and left.dtype == right.dtype and left.is_floating_point() and left.element_size() >= 4:
        return (left * right).sum(list(range(batch, batch + summed)))
    a = _merged_dims(_merged_dims(left, batch + rows, summed), batch, rows)
    b = _merged_dims(_merged_dims(right, batch + summed, columns), batch, summed)
    if is_swapped == 0:
        product = _unmerged_dims(_matrix_product(a, b), batch + 1, right, batch + summed, columns)
        return _unmerged_dims(product, batch, left, batch, rows)
    # PyTorch exchanges the operands here, so its result can be viewed in the output's order. Weights stay on the right.
    product = _matrix_product(b.mT, a.mT) if batch > 0 else torch.matmul(a, b).mT.contiguous()
    return _unmerged_dims(_unmerged_dims(product, batch + 1, left, batch, rows), batch, right, batch + summed, columns)


def einsum(equation: str, operands: List[Tensor]) -> Tensor:
    plan = prim.einsum_plan(equation, [operand.dim() for operand in operands])
    result = _reduced_operand(operands[0], plan[1], plan[2])
    for at in range(3, len(plan) - 1, 8):
        other = _reduced_operand(operands[plan[at][0]], plan[at + 1], plan[at + 2])
        result = _contract(result, other, plan, at + 3, "einsum")
    return result.permute(plan[-1])


def tensordot(a: Tensor, b: Tensor, dims: int = 2) -> Tensor:
    if dims < 0 or dims > min(a.dim(), b.dim()):
        raise RuntimeError(f"tensordot: cannot sum over {dims} dimensions of {list(a.shape)} and {list(b.shape)}")
    return torch.tensordot(a, b, list(range(-dims, 0)), list(range(dims)))


def tensordot(a: Tensor, b: Tensor, dims: Tuple[List[int], List[int]]) -> Tensor:
    return torch.tensordot(a, b, dims[0], dims[1])


def tensordot(a: Tensor, b: Tensor, dims: List[List[int]]) -> Tensor:
    if len(dims) != 2:
        raise RuntimeError(f"tensordot: dims must hold a list for each of the two tensors, got {dims}")
    return torch.tensordot(a, b, dims[0], dims[1])


def tensordot(a: Tensor, b: Tensor, dims_self: List[int], dims_other: List[int]) -> Tensor:
    _require_same_dtype("tensordot", a, b)
    if len(dims_self) != len(dims_other):
        raise RuntimeError(f"tensordot: the dimensions {dims_self} and {dims_other} do not pair up")
    return _contract(a, b, prim.tensordot_plan(a.dim(), dims_self, b.dim(), dims_other), 0, "tensordot").contiguous()
