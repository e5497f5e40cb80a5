# Where Python source needs more than TorchScript has.


def _int_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("an int cannot have a negative power that depends on the data; use a float")
    result = 1
    while exponent > 0:
        if exponent % 2 == 1:
            result *= base
        base *= base
        exponent //= 2
    return result


def _check_unpacked(length: int, count: int, has_star: bool) -> None:
    if length < count or (length > count and not has_star):
        raise ValueError(f"expected {count} values to unpack, but there are {length}")
