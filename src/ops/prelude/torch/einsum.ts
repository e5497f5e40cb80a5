# Contractions. Each dimension has a label: a letter's code, or a negative number for those under an ellipsis.


# `ellipsis` is the number of dimensions that "..." stands for. They are aligned on the right.
def _einsum_labels(term: str, ellipsis: int) -> List[int]:
    labels: List[int] = []
    for letter in term.replace("...", "~", 1):
        if letter == "~" and "..." in term:
            labels.extend(list(range(-ellipsis, 0)))
        elif ord(letter) < 128 and letter.isalpha():
            labels.append(ord(letter))
        else:
            raise RuntimeError(f"einsum: '{term}' may hold only letters and one '...'")
    return labels


def _einsum_inputs(terms: List[str], operands: List[Tensor]) -> List[List[int]]:
    if len(terms) != len(operands):
        raise RuntimeError(f"einsum: the equation names {len(terms)} operands, but {len(operands)} were given")
    inputs: List[List[int]] = []
    for position, term in enumerate(terms):
        rank = operands[position].dim()
        labels = _einsum_labels(term, rank - (len(term) - 3))
        if len(labels) != rank:
            raise RuntimeError(f"einsum: '{term}' does not fit a {rank}-d operand")
        inputs.append(labels)
    return inputs


def _einsum_output(sides: List[str], inputs: List[List[int]]) -> List[int]:
    used: List[int] = []
    for labels in inputs:
        used.extend(labels)
    ellipsis = -min(used + [0])
    if len(sides) == 1:
        return list(range(-ellipsis, 0)) + sorted([label for label in used if label > 0 and used.count(label) == 1])
    output = _einsum_labels(sides[1], ellipsis)
    for label in output:
        if label not in used or output.count(label) > 1:
            raise RuntimeError(f"einsum: each letter of the output '{sides[1]}' must come from an input, and only once")
    return output


# Leaves one dimension for each label.
def _take_diagonals(x: Tensor, labels: List[int]) -> Tuple[Tensor, List[int]]:
    distinct: List[int] = []
    for label in labels:
        if label in distinct:
            first = distinct.index(label)
            repeat = len(distinct)
            if x.size(first) != x.size(repeat):
                raise RuntimeError(f"einsum: a repeated letter has the sizes {x.size(first)} and {x.size(repeat)}")
            x = x.diagonal(0, first, repeat).movedim(-1, first)
        else:
            distinct.append(label)
    return x, distinct


def _sum_unneeded(x: Tensor, labels: List[int], needed: List[int]) -> Tuple[Tensor, List[int]]:
    dims = [dim for dim in range(len(labels)) if labels[dim] not in needed]
    if len(dims) == 0:
        return x, labels
    return x.sum(dims), [label for label in labels if label in needed]


def _aligned_to(x: Tensor, labels: List[int], order: List[int]) -> Tensor:
    x = x.permute([labels.index(label) for label in order if label in labels])
    for dim, label in enumerate(order):
        if label not in labels:
            x = x.unsqueeze(dim)
    return x


def _as_matrices(x: Tensor, labels: List[int], batch: List[int], rows: List[int], columns: List[int]) -> Tensor:
    x = _aligned_to(x, labels, batch + rows + columns)
    x = x.flatten(-len(columns)) if len(columns) > 0 else x.unsqueeze(-1)
    return x.flatten(len(batch), -2) if len(rows) > 0 else x.unsqueeze(-2)


# One matrix product, which sums over the labels that both sides have and that are not needed afterwards.
def _contract(
    left: Tensor, left_labels: List[int], right: Tensor, right_labels: List[int], needed: List[int], name: str
) -> Tuple[Tensor, List[int]]:
    batch = [label for label in needed if label in left_labels and label in right_labels]
    summed = [label for label in left_labels if label in right_labels and label not in needed]
    rows = [label for label in needed if label in left_labels and label not in right_labels]
    columns = [label for label in needed if label in right_labels and label not in left_labels]
    if len(summed) == 0:
        kept = [label for label in needed if label in left_labels or label in right_labels]
        return _aligned_to(left, left_labels, kept) * _aligned_to(right, right_labels, kept), kept
    for label in summed:
        left_dim = left_labels.index(label)
        right_dim = right_labels.index(label)
        if left.size(left_dim) != right.size(right_dim):
            if left.size(left_dim) != 1 and right.size(right_dim) != 1:
                raise RuntimeError(f"{name}: cannot sum over sizes {left.size(left_dim)} and {right.size(right_dim)}")
            left = prim.reduce(left, "sum", [left_dim], True)
            right = prim.reduce(right, "sum", [right_dim], True)
    a = _as_matrices(left, left_labels, batch, rows, summed)
    b = _as_matrices(right, right_labels, batch, summed, columns)
    product = torch.matmul(a, b)
    if len(rows) != 1 or len(columns) != 1:
        row_sizes = [left.size(left_labels.index(label)) for label in rows]
        column_sizes = [right.size(right_labels.index(label)) for label in columns]
        product = product.reshape(product.shape[:-2] + row_sizes + column_sizes)
    if len(rows) > 0 and len(columns) > 0 and needed.index(columns[-1]) < needed.index(rows[0]):
        # PyTorch exchanges the operands here, so its result can be viewed in the output's order.
        return _aligned_to(product, batch + rows + columns, batch + columns + rows).contiguous(), batch + columns + rows
    return product, batch + rows + columns


# Prefers one that shares a label, since any other makes an outer product.
def _next_operand(labels: List[int], waiting: List[int], inputs: List[List[int]]) -> int:
    for position in waiting:
        for label in inputs[position]:
            if label in labels:
                return position
    return waiting[0]


def _needed_labels(output: List[int], waiting: List[int], inputs: List[List[int]]) -> List[int]:
    needed = output.copy()
    for position in waiting:
        for label in inputs[position]:
            if label not in needed:
                needed.append(label)
    return needed


def einsum(equation: str, operands: List[Tensor]) -> Tensor:
    sides = equation.replace(" ", "").split("->", 1)
    inputs = _einsum_inputs(sides[0].split(","), operands)
    output = _einsum_output(sides, inputs)
    result, labels = _take_diagonals(operands[0], inputs[0])
    waiting = list(range(1, len(operands)))
    while len(waiting) > 0:
        chosen = _next_operand(labels, waiting, inputs)
        waiting.remove(chosen)
        needed = _needed_labels(output, waiting, inputs)
        other, other_labels = _take_diagonals(operands[chosen], inputs[chosen])
        other, other_labels = _sum_unneeded(other, other_labels, needed + labels)
        result, labels = _sum_unneeded(result, labels, needed + other_labels)
        result, labels = _contract(result, labels, other, other_labels, needed, "einsum")
    result, labels = _sum_unneeded(result, labels, output)
    return _aligned_to(result, labels, output)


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
    a_labels = list(range(a.dim()))
    b_labels = list(range(a.dim(), a.dim() + b.dim()))
    for pair in range(len(dims_self)):
        label = prim.wrap_dim(dims_self[pair], a.dim())
        b_dim = prim.wrap_dim(dims_other[pair], b.dim())
        if label in b_labels or b_labels[b_dim] < a.dim():
            raise RuntimeError(f"tensordot: a dimension is repeated in {dims_self} or {dims_other}")
        b_labels[b_dim] = label
    needed = [label for label in a_labels + b_labels if (label in a_labels) != (label in b_labels)]
    return _contract(a, a_labels, b, b_labels, needed, "tensordot")[0].contiguous()
