# CPython's hashes of numbers and tuples, and the order that they give a set. Ints wrap here, as its C code's do.


def _shift_unsigned(bits: int, count: int) -> int:
    return (bits >> count) & ((1 << (64 - count)) - 1)


def _hash_number(number: Scalar) -> int:
    """The number modulo the prime 2^61 - 1, in which doubling is a rotation of 61 bits."""
    prime = (1 << 61) - 1
    if isinstance(number, float):
        if math.isinf(number) or math.isnan(number):
            return 314159 if number > 0 else -314159
        fraction, exponent = math.frexp(abs(float(number)))
        digits, turn = int(fraction * 9007199254740992.0), (exponent - 53) % 61
        size = ((digits << turn) & prime) | (digits >> (61 - turn))
    else:
        size = (prime - int(number) % prime if number < 0 else int(number)) % prime
    signed = -size if number < 0 else size
    return -2 if signed == -1 else signed


def _hash_tuple(hashes: List[int]) -> int:
    """A round of xxHash for each item's hash."""
    first, second, fifth = -7046029288634856825, -4417276706812531889, 2870177450012600261
    state = fifth
    for item in hashes:
        state += item * second
        state = ((state << 31) | _shift_unsigned(state, 33)) * first
    state += len(hashes) ^ fifth ^ 3527539
    return 1546275796 if state == -1 else state


# A set's table holds the times at which its items were added, -1 in an unused place, and -2 in a vacated one.


def _set_place(table: List[int], hash: int, wanted: int) -> int:
    """Where `wanted` is along the probes of a hash. For -1, a vacated place on the way comes first."""
    mask = len(table) - 1
    start, perturbation, vacated = hash & mask, hash, -1
    while True:
        for place in range(start, start + (10 if start + 9 <= mask else 1)):
            if table[place] == wanted:
                return vacated if wanted == -1 and vacated >= 0 else place
            if table[place] == -2:
                vacated = place
        perturbation = _shift_unsigned(perturbation, 5)
        start = (start * 5 + 1 + perturbation) & mask
    return -1


def _set_size_above(count: int) -> int:
    size = 8
    while size <= count:
        size *= 2
    return size


def _set_size_for(used: int) -> int:
    return _set_size_above(used * (2 if used > 50000 else 4))


def _set_rehashed(table: List[int], hashes: Dict[int, int], size: int) -> List[int]:
    rehashed = [-1] * size
    for time in table:
        if time >= 0:
            rehashed[_set_place(rehashed, hashes[time], -1)] = time
    return rehashed


def _set_table(events: List[Tuple[int, str, int]]) -> List[int]:
    """Replays what happened to a set. An event is a time and "add" with a hash, "remove" with an item's time, "reserve"
    with a count of items to come, "copy" with the size of the new table or else 0, or "prune"."""
    table, used, filled = [-1] * 8, 0, 0
    hashes: Dict[int, int] = {}
    for time, action, number in sorted(events):
        mask, size = len(table) - 1, 0
        if action == "add":
            place = _set_place(table, number, -1)
            is_new = table[place] == -1
            table[place], hashes[time] = time, number
            used, filled = used + 1, filled + int(is_new)
            if is_new and filled * 5 >= mask * 3:
                size = _set_size_for(used)
        elif action == "remove":
            table[_set_place(table, hashes[number], number)] = -2
            used -= 1
        elif action == "reserve" and (filled + number) * 5 >= mask * 3:
            size = _set_size_above((used + number) * 2)
        elif action == "prune" and filled - used > mask // 4:
            size = _set_size_for(used)
        elif action == "copy":
            size = number if number > 0 else _set_size_above(used * 2) if used >= 5 else 8
            size = 0 if size == len(table) and filled == used else size
        if size > 0:
            table, filled = _set_rehashed(table, hashes, size), used
    return table


def _set_order(events: List[Tuple[int, str, int]]) -> List[int]:
    return [time for time in _set_table(events) if time >= 0]
