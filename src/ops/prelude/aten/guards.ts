# The checks of an exported program: on its inputs, and those that its graph holds.


def _check_exported_length(label: str, length: int, exported: int) -> None:
    if length != exported:
        raise ValueError(f"{label} has {length} items, but the program was exported with {exported}")


def _check_exported_type(label: str, fits: bool, exported: str) -> None:
    if not fits:
        raise TypeError(f"{label} must be {exported}, as it was when the program was exported")


def _check_exported_attribute(old: Tensor, new: Tensor, message: str) -> None:
    if new.shape != old.shape or new.dtype != old.dtype:
        raise ValueError(message)


def _check_exported_constant(label: str, value: T, exported: T) -> None:
    both_nan = value != value and exported != exported
    if value != exported and not both_nan:
        raise RuntimeError(f"{label} is {value}, but it was fixed at {exported} when the program was exported")


def _check_exported_rank(label: str, x: Tensor, exported: int) -> None:
    if x.dim() != exported:
        raise RuntimeError(f"{label} has shape {list(x.shape)}, but was exported with {exported} dimensions")


def _check_exported_size(label: str, size: int, exported: int, advice: str) -> None:
    if size != exported:
        how = f"to let it vary, export with {advice} in dynamic_shapes"
        raise RuntimeError(f"{label} is {size}, but it was fixed at {exported} when the program was exported; {how}")


def _check_exported_bound(label: str, size: int, bound: int, is_upper: bool) -> None:
    if size > bound if is_upper else size < bound:
        limit = f"at most {bound}" if is_upper else f"at least {bound}"
        how = "export with a wider torch.export.Dim in dynamic_shapes"
        raise RuntimeError(f"{label} is {size}, but the program was exported for {limit}; {how}")


def _check_exported_relation(label: str, size: int, wanted: Scalar, other: str) -> None:
    if size != wanted:
        how = "to untie them, export with a torch.export.Dim for each in dynamic_shapes"
        raise RuntimeError(f"{label} is {size}, but must be {wanted} to agree with {other}; {how}")


def _solve_exported_size(label: str, size: int, scale: int, shift: int) -> int:
    if size < shift or (size - shift) % scale != 0:
        raise RuntimeError(f"{label} is {size}, but the program was exported for sizes of the form {scale}*n + {shift}")
    return (size - shift) // scale


def _describe_broken_guard(guard: str, labels: List[str], values: List[int]) -> str:
    facts = "".join([f", and {label} is {value}" for label, value in zip(labels, values)])
    how = "the model's code branches on that, so export it again with such inputs as its example"
    return f"the program was exported on the condition {guard}{facts}; {how}"


def _fail_as_unsupported(message: str) -> None:
    raise NotImplementedError(message)


def _choose(condition: bool, if_true: T, if_false: T) -> T:
    return if_true if condition else if_false


def _scanned_length(xs: List[Tensor]) -> int:
    lengths = [x.size(0) for x in xs]
    if min(lengths) == 0 or min(lengths) != max(lengths):
        raise RuntimeError(f"scan and map need tensors of one length above 0, got {lengths}")
    return lengths[0]


def _assert_number(truth: Scalar, message: str) -> None:
    if not bool(truth):
        raise RuntimeError(message)


def _assert_range(size: int, least: Optional[int], most: Optional[int]) -> None:
    if least is not None and size < least:
        raise RuntimeError(f"a size that depends on the data is {size}, but must be at least {least}")
    if most is not None and size > most:
        raise RuntimeError(f"a size that depends on the data is {size}, but must be at most {most}")


def _assert_metadata(x: Tensor, size: Optional[List[int]], stride: Optional[List[int]], kind: Optional[dtype]) -> None:
    if kind is not None and x.dtype != kind:
        raise RuntimeError(f"this tensor is {x.dtype}, but was {kind} at export; give inputs of the exported dtypes")
    if size is not None and list(x.shape) != size:
        raise RuntimeError(f"this tensor has shape {list(x.shape)}, but had {size} at export")
    if stride is not None and list(x.stride()) != stride:
        raise RuntimeError(f"this tensor has strides {list(x.stride())}, but had {stride} at export")
