# Python's built-in functions, for the types that the operator table does not know how to add or compare.


def max(a: Tensor, b: Tensor) -> Tensor:
    return b if b > a else a


def min(a: Tensor, b: Tensor) -> Tensor:
    return b if b < a else a


def max(items: List[Tensor]) -> Tensor:
    if len(items) == 0:
        raise ValueError("max() of an empty list")
    best = items[0]
    for item in items[1:]:
        best = max(best, item)
    return best


def min(items: List[Tensor]) -> Tensor:
    if len(items) == 0:
        raise ValueError("min() of an empty list")
    best = items[0]
    for item in items[1:]:
        best = min(best, item)
    return best


def sum(items: List[Tensor], start: Operand = 0) -> Tensor:
    if len(items) == 0:
        return start if isinstance(start, Tensor) else torch.tensor(start)
    total = torch.add(start, items[0])
    for item in items[1:]:
        total = total + item
    return total


def _merge_objects(left: List[T], right: List[T], reverse: bool) -> List[T]:
    merged: List[T] = []
    i, j = 0, 0
    while i < len(left) and j < len(right):
        if left[i] < right[j] if reverse else right[j] < left[i]:
            merged.append(right[j])
            j += 1
        else:
            merged.append(left[i])
            i += 1
    return merged + left[i:] + right[j:]


# A stable merge sort by __lt__.
def _sorted_objects(items: List[T], *, reverse: bool = False) -> List[T]:
    if len(items) < 2:
        return items.copy()
    half = len(items) // 2
    left = _sorted_objects(items[:half], reverse=reverse)
    return _merge_objects(left, _sorted_objects(items[half:], reverse=reverse), reverse)


def _sort_objects(items: List[T], reverse: bool = False) -> None:
    items[:] = _sorted_objects(items, reverse=reverse)
