# Behind the rows that name a sparse layout by its number.


def _in_layout(x: _Sparse, layout: Optional[int]) -> _Sparse:
    if layout is None or layout == torch.sparse_coo:
        return x.to_sparse()
    if layout != torch.sparse_csr:
        raise NotImplementedError("of the sparse layouts, only COO and CSR are supported")
    return x.to_sparse_csr()


def _compressed_tensor(
    offsets: Tensor,
    columns: Tensor,
    values: Tensor,
    size: Optional[List[int]],
    stored: Optional[dtype],
    layout: Optional[int],
) -> _Sparse:
    if layout is None or layout != torch.sparse_csr:
        raise NotImplementedError("of the compressed layouts, only CSR is supported")
    if stored is not None and stored != values.dtype:
        raise RuntimeError(f"a sparse tensor of {stored} cannot have values of {values.dtype}")
    return torch.sparse_csr_tensor(offsets, columns, values, size)
