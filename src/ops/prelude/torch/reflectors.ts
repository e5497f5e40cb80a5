# QR in LAPACK's compact form. Q is a product of reflectors I - tau v v^H, and each v lies below the diagonal, less the
# 1 that it starts with.


class _geqrf(NamedTuple):
    a: Tensor
    tau: Tensor


def geqrf(self: Tensor) -> _geqrf:
    _check_matrices(self, "geqrf")
    A = _doubled(self.detach())
    vectors = torch.zeros_like(A)
    tau = A.new_zeros(A.shape[:-2] + [min(A.size(-2), A.size(-1))])
    for step in range(tau.size(-1)):
        v, scale = _householder_reflector(torch.slice(A, -1, step, step + 1), step)
        A = _mirrored(A, v, scale.conj())
        vectors[..., step] = v[..., 0]
        tau[..., step] = scale[..., 0, 0]
    packed = _column_major((A.triu() + vectors.tril(-1)).to(self.dtype))
    return _geqrf(prim.derived(packed, "geqrf(self)", self), prim.derived(tau.to(self.dtype), "geqrf(self)", self))


def _check_reflectors(packed: Tensor, tau: Tensor, name: str) -> None:
    _check_matrices(packed, name)
    _require_same_dtype(name, packed, tau)
    if tau.dim() == 0 or tau.shape[:-1] != packed.shape[:-2] or tau.size(-1) > min(packed.size(-2), packed.size(-1)):
        raise RuntimeError(f"{name}: tau of shape {list(tau.shape)} does not fit reflectors of {list(packed.shape)}")


# Q x, or Q^H x.
def _reflected(packed: Tensor, tau: Tensor, x: Tensor, transpose: bool) -> Tensor:
    count = tau.size(-1)
    vectors = packed.tril(-1) + torch.eye(packed.size(-2), packed.size(-1), dtype=packed.dtype, device=packed.device)
    for turn in range(count):
        step = turn if transpose else count - 1 - turn
        scale = tau[..., step, None, None]
        x = _mirrored(x, torch.slice(vectors, -1, step, step + 1), scale.conj() if transpose else scale)
    return x


def orgqr(self: Tensor, input2: Tensor) -> Tensor:
    _check_reflectors(self, input2, "linalg.householder_product")
    if self.size(-2) < self.size(-1):
        raise RuntimeError("linalg.householder_product: the matrices must not have more columns than rows")
    identity = torch.eye(self.size(-2), self.size(-1), dtype=self.dtype, device=self.device).expand(self.shape)
    return _contiguous_copy(_reflected(self, input2, identity, False).transpose(-1, -2)).transpose(-1, -2)


def ormqr(self: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False) -> Tensor:
    _check_reflectors(self, input2, "ormqr")
    _require_same_dtype("ormqr", self, input3)
    if input3.dim() != self.dim() or input3.shape[:-2] != self.shape[:-2]:
        raise RuntimeError(f"ormqr: the batches of {list(self.shape)} and {list(input3.shape)} must be the same")
    if input2.size(-1) != min(self.size(-2), self.size(-1)):
        raise RuntimeError(f"ormqr: needs a tau for each reflector of {list(self.shape)}, not {input2.size(-1)}")
    if input3.size(-2 if left else -1) != self.size(-2):
        raise RuntimeError(f"ormqr: a Q of size {self.size(-2)} does not fit matrices of {list(input3.shape)}")
    if left:
        return _contiguous_copy(_reflected(self, input2, input3, transpose).transpose(-1, -2)).transpose(-1, -2)
    return _contiguous_copy(_reflected(self, input2, input3.mH, not transpose).conj()).transpose(-1, -2)
