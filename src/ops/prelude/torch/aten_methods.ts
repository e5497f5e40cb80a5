# Archives call every method and attribute of a tensor as a function of torch.

as_strided_ = Tensor.as_strided_
bernoulli_ = Tensor.bernoulli_
cauchy_ = Tensor.cauchy_
contiguous = Tensor.contiguous
copy_ = Tensor.copy_
cpu = Tensor.cpu
cuda = Tensor.cuda
dim = Tensor.dim
element_size = Tensor.element_size
expand = Tensor.expand
expand_as = Tensor.expand_as
exponential_ = Tensor.exponential_
fill_diagonal_ = Tensor.fill_diagonal_
geometric_ = Tensor.geometric_
get_device = Tensor.get_device
index_add_ = Tensor.index_add_
index_copy_ = Tensor.index_copy_
index_fill_ = Tensor.index_fill_
index_reduce_ = Tensor.index_reduce_
is_contiguous = Tensor.is_contiguous
item = Tensor.item
log_normal_ = Tensor.log_normal_
masked_fill_ = Tensor.masked_fill_
masked_scatter_ = Tensor.masked_scatter_
new_empty = Tensor.new_empty
new_full = Tensor.new_full
new_ones = Tensor.new_ones
new_zeros = Tensor.new_zeros
normal_ = Tensor.normal_
put_ = Tensor.put_
random_ = Tensor.random_
repeat = Tensor.repeat
requires_grad_ = Tensor.requires_grad_
reshape_as = Tensor.reshape_as
scatter_ = Tensor.scatter_
scatter_add_ = Tensor.scatter_add_
scatter_reduce_ = Tensor.scatter_reduce_
size = Tensor.size
squeeze_ = Tensor.squeeze_
storage_offset = Tensor.storage_offset
stride = Tensor.stride
sum_to_size = Tensor.sum_to_size
swapaxes_ = Tensor.swapaxes_
swapdims_ = Tensor.swapdims_
t_ = Tensor.t_
to = Tensor.to
transpose_ = Tensor.transpose_
type_as = Tensor.type_as
unfold = Tensor.unfold
uniform_ = Tensor.uniform_
unsqueeze_ = Tensor.unsqueeze_
view = Tensor.view
view_as = Tensor.view_as
unsafe_chunk = torch.chunk
unsafe_split = torch.split
unsafe_split_with_sizes = torch.split_with_sizes


def alias(input: Tensor) -> Tensor:
    return input.view(input.shape)


def lift_fresh(input: Tensor) -> Tensor:
    return input


def numpy_T(input: Tensor) -> Tensor:
    return input.T


def mT(input: Tensor) -> Tensor:
    return input.mT


def mH(input: Tensor) -> Tensor:
    return input.mH


def matrix_H(input: Tensor) -> Tensor:
    return input.H


def nonzero_numpy(input: Tensor) -> List[Tensor]:
    return torch.nonzero(torch.atleast_1d(input)).unbind(1)


@public
def _unsafe_view(input: Tensor, size: List[int]) -> Tensor:
    return input.view(size)


@public
def _shape_as_tensor(input: Tensor) -> Tensor:
    return torch.tensor(input.shape, dtype=torch.int64)


@public
def _assert_async(input: Tensor, assert_msg: str = "Expected Tensor with single nonzero value") -> None:
    if not bool(input):
        raise RuntimeError(assert_msg)


@public
def _unique2(
    input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False
) -> Tuple[Tensor, Tensor, Tensor]:
    return _distinct(input, None, True)


def unique_dim(
    input: Tensor, dim: int, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False
) -> Tuple[Tensor, Tensor, Tensor]:
    return _distinct(input, dim, True)


def frobenius_norm(input: Tensor, dim: List[int], keepdim: bool = False) -> Tensor:
    return linalg.vector_norm(input, 2.0, dim, keepdim)


def cdist(x1: Tensor, x2: Tensor, p: float, compute_mode: Optional[int]) -> Tensor:
    return torch.cdist(x1, x2, p)


def einsum(equation: str, tensors: List[Tensor], *, path: Optional[List[int]]) -> Tensor:
    return torch.einsum(equation, tensors)


def is_autocast_enabled(device_type: str) -> bool:
    return False


def is_autocast_cpu_enabled() -> bool:
    return False


def get_autocast_dtype(device_type: str) -> torch.dtype:
    return torch.bfloat16 if device_type == "cpu" else torch.float16


# That of a device on which the model does not run has no effect.
def _check_autocast(device_type: str, enabled: bool) -> None:
    if enabled and (device_type == "cpu") != torch.cuda.is_available():
        raise NotImplementedError("autocast to a lower precision is not supported")
