# Each function does about n operations that take constant time in Python, on a container of about n items.
from typing import Dict, List, Optional, Tuple, Union


def numbers(n: int) -> List[int]:
    return [i for i in range(n)]


def table(n: int) -> Dict[int, int]:
    return {i: i for i in range(n)}


def list_ends(n: int) -> int:
    items = numbers(n)
    total = 0
    for i in range(n):
        items.append(i)
        items += [i, i]
        items.extend([i])
        items.insert(len(items) - 1, i)
        del items[-1]
        total += items.pop() + items.pop(-2) + items[-1]
    return total


def list_slices(n: int) -> int:
    items = numbers(n)
    total = 0
    for i in range(n):
        items[i] = items[n - 1 - i]
        items[i : i + 1] = [i]
        items[len(items) - 1 :] = [i, i]
        del items[-1:]
        total += len(items[i : i + 3]) + len(items[:: n // 2])
    return total


def list_searches(n: int) -> int:
    items = numbers(n)
    total = 0
    for i in range(n):
        items[0] = i
        total += int(i in items) + items.index(items[i], i) + int(any(items)) + int(all(items[:1]))
    return total


def list_comparisons(n: int) -> int:
    items = numbers(n)
    empty: List[int] = []
    total = 0
    while items != empty and items:
        total += items.pop() + int(items < [1]) + int([items] == [empty]) + len(max(items, [0]))
    return total


def list_first_turns(n: int) -> int:
    items = numbers(n)
    total = 0
    for i in range(n):
        items[0] = i
        for position, (a, b) in enumerate(zip(items, reversed(items))):
            total += position + a + b
            if position == 1:
                break
    return total


def size_of(value: Union[int, List[int]]) -> int:
    return len(value) if isinstance(value, list) else 0


def list_types(n: int) -> int:
    items = numbers(n)
    total = 0
    for i in range(n):
        value: Union[int, List[int]] = i
        if i % 2 == 0:
            value = items
        total += size_of(value)
    return total


def list_uneven_appends(n: int) -> int:
    rows: List[List[int]] = [[], []]
    kept: List[int] = []
    for i in range(n):
        rows[(i + n) % 2].append(i)
        if (i + n) % 3 == 0:
            kept.append(len(rows[0]))
    return len(rows[1]) + kept[-1]


def dict_oldest_first(n: int) -> int:
    d = table(n)
    for i in range(n - 1):
        del d[i]
    return d[n - 1]


def dict_scattered(n: int) -> int:
    d = {str(i): i for i in range(n)}
    total = 0
    for i in range(n):
        total += d.pop(str(i * 7919 % n), 0)
    return total + len(d)


def dict_pop_items(n: int) -> int:
    d = table(n)
    total = 0
    while d:
        key, value = d.popitem()
        total += key + value
    return total


def dict_as_cache(n: int) -> int:
    d = table(n)
    total = 0
    for i in range(n):
        oldest = 0
        for key in d:
            oldest = key
            break
        del d[oldest]
        d[n + i] = i
        d[n + i // 2] = d.pop(n + i // 2, 0)
        total += oldest
    return total


def dict_look_ups(n: int) -> int:
    d = table(n)
    total = 0
    for i in range(n):
        d.update({i << 32: i})
        total += d.setdefault(-i, 1) + d.get(i + 1, 0) + int(i in d) + len(d)
    return total


def dict_views(n: int) -> int:
    d = table(n)
    total = 0
    for i in range(n):
        if n + i not in d.keys():
            d[n + i] = len(d.values())
        del d[i]
        for key, value in d.items():
            total += key + value
            break
    return total


def dict_comparisons(n: int) -> int:
    d = table(n)
    empty: Dict[int, int] = {}
    total = 0
    while d != empty:
        total += d.pop(n - len(d))
    return total


def dict_refills(n: int) -> int:
    d = table(n)
    for i in range(n):
        d.clear()
        d[i] = i
    return len(d)


def string_appends(n: int) -> int:
    text = ""
    for i in range(n):
        text += "word " + str((i + n) % 10)
        text = text + ", " + "and so on"
    return len(text)


def string_uneven_appends(n: int) -> int:
    text = ""
    for i in range(n):
        if (i + n) % 3 == 0:
            text += "the first kind"
        elif (i + n) % 5 == 0:
            continue
        else:
            text += "the second kind"
        if (i + n) % 2 == 0:
            text += "!"
    return len(text)


def string_nested_appends(n: int) -> int:
    text = ""
    for i in range(n):
        for _ in range((i + n) % 3):
            text += "some more words"
        if len(text) < 0:
            return -1
    return len(text)


def string_optional_appends(n: int) -> int:
    text: Optional[str] = None
    for _ in range(n):
        text = "" if text is None else text + "some more words"
    return 0 if text is None else len(text)


def string_read_while_growing(n: int) -> int:
    text = "é"
    total = 0
    for i in range(n):
        text += "naïve café"
        total += ord(text[i * 7 % len(text)]) + ord(text[-1]) + int(text.endswith("é"))
    return total


def string_positions(n: int) -> int:
    text = "aé€" * n
    total = 0
    for i in range(n):
        at = i * 7919 % n
        total += ord(text[at]) + len(text[at : at + 3]) + len(text[at::n]) + text.find("€", at) + text.rfind("a", 0, at)
        total += int(text.startswith("é", at)) + text.count("a", at, at + 5)
    return total


def string_first_turns(n: int) -> int:
    texts = ["aé" * n, "bé" * n]
    total = 0
    for i in range(n):
        text = texts[i % 2]
        for character in text:
            total += ord(character)
            break
        total += int(text == texts[0]) + int(text < "b") + int("é" in text) + int(text.isdigit()) + len(text.strip())
    return total


def string_keys(n: int) -> int:
    keys = ["a" * n, "b" * n]
    d = {keys[0]: 0, keys[1]: 0}
    for i in range(n):
        d[keys[i % 2]] += 1
    return d[keys[0]]


class Holder:
    def __init__(self, n: int):
        self.items = numbers(n)
        self.entries = table(n)

    def move(self, key: int) -> None:
        self.items.append(self.entries.pop(key))


def passed_around(n: int) -> int:
    holder = Holder(n)
    total = 0
    for i in range(n):
        holder.move(i)
        pair: Tuple[List[int], Dict[int, int]] = (holder.items, holder.entries)
        total += len(pair[0]) + len(pair[1])
    return total
