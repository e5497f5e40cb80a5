# Behind torch._assert and torch.jit._unwrap_optional.


def _assert(condition: bool, message: str) -> None:
    assert condition, message


def _unwrap_optional(value: Optional[T]) -> T:
    if value is None:
        raise RuntimeError("expected a value, but found None")
    return value
