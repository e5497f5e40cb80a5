"""A long string grows in place only if nothing else can see it."""

from typing import List, Tuple


def tail(text: str) -> Tuple[int, str]:
    return len(text), text[-12:]


def under_other_names(n: int) -> List[Tuple[int, str]]:
    text = "-" * 300
    kept: List[str] = []
    before = text
    for i in range(n + 6):
        if i == n:
            before = text
        if (i + n) % 3 == 0:
            kept.append(text)
        text += str(i)
    return [tail(one) for one in kept + [before, text]]


def in_either_arm(n: int) -> List[Tuple[int, str]]:
    text = "-" * 300 + str(n)
    text += "."
    if n % 2 == 0:
        other = text + "even"
    elif n % 3 == 0:
        other = text + text
    else:
        other = text + "odd"
        text += "!"
    return [tail(other), tail(text)]


def after_early_exits(n: int) -> List[Tuple[int, str]]:
    text = "-" * 300
    last = ""
    for i in range(12):
        stem = text + "|"
        for j in range(3):
            last = stem + str(j)
            if (i + j + n) % 4 == 0:
                break
        if i == 2 * n:
            return [tail(text + "r"), tail(last)]
        if (i + n) % 3 == 0:
            text += "c"
            continue
        if i > n + 4:
            last = text + "b"
            break
        text = last
    return [tail(text), tail(last)]


def recursively(text: str, depth: int) -> str:
    if depth == 0:
        return text + "0"
    return recursively(text + "a", depth - 1) + text[-2:]


def forward(n: int) -> List[List[Tuple[int, str]]]:
    return [under_other_names(n), in_either_arm(n), after_early_exits(n), [tail(recursively("-" * 300, n))]]


def main() -> None:
    for n in range(4):
        print(forward(n))
