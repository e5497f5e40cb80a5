# Inverses and systems of tensors, whose dimensions are flattened into those of a square matrix.


def tensorinv(A: Tensor, ind: int = 2) -> Tensor:
    rows, columns = _size_product(A.shape[:ind]), _size_product(A.shape[ind:])
    if ind <= 0 or rows != columns:
        raise RuntimeError(f"linalg.tensorinv: the shape {list(A.shape)} makes no square matrix when split at {ind}")
    return torch.linalg.inv(A.reshape([rows, columns])).reshape(A.shape[ind:] + A.shape[:ind])


def tensorsolve(A: Tensor, B: Tensor, dims: Optional[List[int]] = None) -> Tensor:
    if dims is not None:
        A = A.movedim(dims, list(range(A.dim() - len(dims), A.dim())))
    shape = A.shape[B.dim() :]
    side = _size_product(shape)
    if _size_product(A.shape[: B.dim()]) != side:
        raise RuntimeError(f"linalg.tensorsolve: the shape {list(A.shape)} makes no square matrix for {list(B.shape)}")
    return torch.linalg.solve(A.reshape([side, side]), B.flatten()).reshape(shape)
