# Means, spreads and histograms.


# How many elements of x went into each of `reduced`.
def _group_size(x: Tensor, reduced: Tensor) -> int:
    return x.numel() // max(reduced.numel(), 1)


def _nested_group_sizes(x: Tensor, dims: Optional[List[int]], keepdim: bool) -> Tensor:
    return _nested_reduction(prim.full_like(x, 1, torch.int64, None), "sum", dims, keepdim)


def mean(
    self: Tensor, dim: Optional[List[int]] = None, keepdim: bool = False, *, dtype: Optional[dtype] = None
) -> Tensor:
    x = _cast_if_given(self, dtype)
    _require_inexact("mean", x.dtype)
    total = _reduce_over(_widened(x), "sum", dim, keepdim)
    if x.is_nested:
        return _cast(total / _nested_group_sizes(x, dim, keepdim), x.dtype)
    return _cast(total / _group_size(x, total), x.dtype)


def nanmean(
    self: Tensor, dim: Optional[List[int]] = None, keepdim: bool = False, *, dtype: Optional[dtype] = None
) -> Tensor:
    x = _cast_if_given(self, dtype)
    _require_inexact("nanmean", x.dtype)
    return _cast(_widened(x).nansum(dim, keepdim) / (x == x).sum(dim, keepdim), x.dtype)


# In float64, where the mean of equal float32 numbers is exact and their variance is therefore zero.
def _sample_variance(
    name: str, x: Tensor, dims: Optional[List[int]], correction: Optional[Scalar], keepdim: bool
) -> Tensor:
    _require_inexact(name, x.dtype)
    wide = _doubled(x)
    squares = _reduce_over(_squared_size(wide - wide.mean(dims, True)), "sum", dims, keepdim)
    lost = 1.0 if correction is None else float(correction)
    if x.is_nested:
        return squares / (_nested_group_sizes(x, dims, keepdim) - lost).clamp_min(0.0)
    return squares / max(_group_size(x, squares) - lost, 0.0)


def var(
    self: Tensor, dim: Optional[List[int]] = None, *, correction: Optional[Scalar] = None, keepdim: bool = False
) -> Tensor:
    return _cast(_sample_variance("var", self, dim, correction, keepdim), _part_dtype(self.dtype))


def var(self: Tensor, unbiased: bool) -> Tensor:
    return torch.var(self, correction=int(unbiased))


def var(self: Tensor, dim: Optional[List[int]], unbiased: bool, keepdim: bool = False) -> Tensor:
    return torch.var(self, dim, correction=int(unbiased), keepdim=keepdim)


def std(
    self: Tensor, dim: Optional[List[int]] = None, *, correction: Optional[Scalar] = None, keepdim: bool = False
) -> Tensor:
    return _cast(_root(_sample_variance("std", self, dim, correction, keepdim)), _part_dtype(self.dtype))


def std(self: Tensor, unbiased: bool) -> Tensor:
    return torch.std(self, correction=int(unbiased))


def std(self: Tensor, dim: Optional[List[int]], unbiased: bool, keepdim: bool = False) -> Tensor:
    return torch.std(self, dim, correction=int(unbiased), keepdim=keepdim)


def var_mean(
    self: Tensor, dim: Optional[List[int]] = None, *, correction: Optional[Scalar] = None, keepdim: bool = False
) -> Tuple[Tensor, Tensor]:
    return self.var(dim, correction=correction, keepdim=keepdim), self.mean(dim, keepdim)


def var_mean(self: Tensor, unbiased: bool) -> Tuple[Tensor, Tensor]:
    return torch.var_mean(self, correction=int(unbiased))


def var_mean(self: Tensor, dim: Optional[List[int]], unbiased: bool, keepdim: bool = False) -> Tuple[Tensor, Tensor]:
    return torch.var_mean(self, dim, correction=int(unbiased), keepdim=keepdim)


def std_mean(
    self: Tensor, dim: Optional[List[int]] = None, *, correction: Optional[Scalar] = None, keepdim: bool = False
) -> Tuple[Tensor, Tensor]:
    return self.std(dim, correction=correction, keepdim=keepdim), self.mean(dim, keepdim)


def std_mean(self: Tensor, unbiased: bool) -> Tuple[Tensor, Tensor]:
    return torch.std_mean(self, correction=int(unbiased))


def std_mean(self: Tensor, dim: Optional[List[int]], unbiased: bool, keepdim: bool = False) -> Tuple[Tensor, Tensor]:
    return torch.std_mean(self, dim, correction=int(unbiased), keepdim=keepdim)


def cov(
    self: Tensor, *, correction: int = 1, fweights: Optional[Tensor] = None, aweights: Optional[Tensor] = None
) -> Tensor:
    _require_rank_between("cov", self, 0, 2)
    _refuse_bool("cov", self.dtype)
    if fweights is not None and (fweights.is_floating_point() or fweights.dtype == torch.bool):
        raise RuntimeError(f"cov: fweights must be integers, not {fweights.dtype}")
    if aweights is not None:
        _require_floating("cov", aweights.dtype)
        self = _cast(self, torch.promote_types(self.dtype, aweights.dtype))
    samples = _widened(torch.atleast_2d(self))
    weights = _observation_weights(samples.real, fweights)
    reliability = _observation_weights(samples.real, aweights)
    weights = weights * reliability
    total = weights.sum()
    centred = samples - (samples * weights).sum(1, True) / total
    freedom = (total - correction * (weights * reliability).sum() / total.clamp_min(1e-30)).clamp_min(0)
    return _cast(((centred * weights) @ centred.mH / freedom).squeeze(), _real_dtype(self))


def _observation_weights(samples: Tensor, weights: Optional[Tensor]) -> Tensor:
    if weights is None:
        return samples.new_ones([samples.size(1)])
    if weights.dim() > 1 or weights.numel() != samples.size(1) or bool((weights < 0).any()):
        raise RuntimeError(f"cov: needs one weight, not negative, for each of the {samples.size(1)} observations")
    return _cast(weights, samples.dtype)


def corrcoef(self: Tensor) -> Tensor:
    covariance = torch.cov(self)
    if covariance.dim() == 0:
        return covariance / covariance
    deviations = covariance.diagonal().sqrt()
    ratios = covariance / deviations.unsqueeze(1) / deviations
    if ratios.is_complex():
        return torch.complex(ratios.real.clamp(-1, 1), ratios.imag.clamp(-1, 1))
    return ratios.clamp(-1, 1)


def bincount(self: Tensor, weights: Optional[Tensor] = None, minlength: int = 0) -> Tensor:
    _require_rank_between("bincount", self, 1, 1)
    _require_count("bincount", "minlength", minlength)
    if self.numel() == 0:
        return prim.full([minlength], 0, torch.int64, self.device)
    if _is_inexact(self.dtype) or self.dtype == torch.bool or int(self.min()) < 0:
        raise RuntimeError("bincount: can only count integers that are not negative")
    bins = max(int(self.max()) + 1, minlength)
    if weights is None:
        return prim.full([bins], 0, torch.int64, self.device).scatter_(0, self.long(), 1, reduce="add")
    if not weights.is_same_size(self):
        raise RuntimeError(f"bincount: there are {self.numel()} values, but weights of shape {list(weights.shape)}")
    amounts = weights if weights.dtype == torch.float32 else _real_double(weights)
    return amounts.new_zeros([bins]).scatter_add_(0, self.long(), amounts)


def histc(self: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    _require_floating("histc", self.dtype)
    low, high = min, max
    if low == high and self.numel() > 0:
        low, high = float(self.min()), float(self.max())
    if low == high:
        low, high = low - 1, high + 1
    if bins <= 0 or not (low < high and high - low < math.inf):
        raise RuntimeError(f"histc: cannot make {bins} bins from {low} to {high}")
    values = _widened(self).flatten()
    inside = (values >= low) & (values <= high)
    positions = torch.where(inside, (values - low) * bins / (high - low), 0.0).long().clamp_max(bins - 1)
    return _cast(positions.new_zeros([bins]).scatter_add_(0, positions, inside.long()), self.dtype)
