# Behind the rows of strings.table.


def _unescaped(pieces: List[str]) -> List[str]:
    return [prim.unescape_bytes(piece) for piece in pieces]


def _end_offset(text: str, end: int) -> int:
    return end if end >= 0 else max(prim.byte_length(text) + end + 1, 0)


def _start_offset(text: str, start: int) -> int:
    return start if start >= 0 else max(prim.byte_length(text) + start, 0)


def _find(text: str, sub: str, start: int, end: int, last: bool) -> int:
    return prim.byte_find(text, sub, start, _end_offset(text, end), last)


def _found(offset: int) -> int:
    if offset < 0:
        raise ValueError("substring not found")
    return offset


# An occurrence counts if it starts before `end`.
def _count_occurrences(text: str, sub: str, start: int, end: int) -> int:
    length, limit = prim.byte_length(text), _end_offset(text, end)
    count = 0
    offset = prim.byte_find(text, sub, start, length, False)
    while 0 <= offset < min(limit, length):
        count += 1
        offset = prim.byte_find(text, sub, offset + max(prim.byte_length(sub), 1), length, False)
    return count


def _has_affix(text: str, sub: str, start: int, end: int, at_end: bool) -> bool:
    first, stop = _start_offset(text, start), min(_end_offset(text, end), prim.byte_length(text))
    if first > prim.byte_length(text):
        raise IndexError(f"the start {start} is beyond the string")
    if stop < first:
        stop = prim.byte_length(text)
    length = prim.byte_length(sub)
    if stop - first < length:
        return False
    offset = stop - length if at_end else first
    return prim.byte_slice(text, offset, offset + length, 1) == sub


def _replace_bytes(text: str, old: str, new: str, limit: int) -> str:
    return prim.unescape_bytes(prim.escape_bytes(text).replace(prim.escape_bytes(old), prim.escape_bytes(new), limit))


# With no separator, the limit is ignored.
def _split_bytes(text: str, separator: Optional[str], limit: int) -> List[str]:
    if separator is None:
        return _unescaped(prim.escape_bytes(text).split())
    return text.split(separator, limit)


# A new line does not start the columns again.
def _expand_tabs(text: str, size: int) -> str:
    escaped = prim.escape_bytes(text).replace("\n", "\ue00a").replace("\r", "\ue00d")
    return prim.unescape_bytes(escaped.expandtabs(size))


def _filling(text: str, width: int, fill: str) -> str:
    if prim.byte_length(fill) != 1:
        raise TypeError("the fill character must be one byte")
    return fill * (width - prim.byte_length(text))


def _center(text: str, width: int, fill: str) -> str:
    filling = _filling(text, width, fill)
    left = (prim.byte_length(filling) + width % 2) // 2
    return prim.byte_slice(filling, 0, left, 1) + text + prim.byte_slice(filling, left, None, 1)
