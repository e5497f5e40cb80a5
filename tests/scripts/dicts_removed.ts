"""A dict keeps its order of insertion through removals, for everything that reads it."""

from typing import Dict, List, Tuple


def thinned(n: int) -> Dict[int, int]:
    d = {i: i * n for i in range(16)}
    for i in range(n + 1):
        del d[(5 * i + 1) % 16]
    d[1] = -1
    return d


def views_are_copies(n: int) -> List[int]:
    d = thinned(n)
    keys = d.keys()
    del d[0]
    grown = d.values()
    grown.append(n)
    found = [int(0 in keys), int(0 in d.keys()), len(keys), len(grown), d.keys()[n], d.values()[-1], d.items()[-2][0]]
    for key in d.keys():
        if key % 2 == 0:
            del d[key]
    return found + list(d)


def forward(n: int) -> Tuple[List[Dict[int, int]], str, List[bool], List[int]]:
    merged = {-1: -1}
    merged.update(thinned(n))
    same = thinned(n)
    equal = [same == same, thinned(n) == thinned(n), thinned(n) == thinned(n + 1), thinned(n) in [merged, thinned(n)]]
    dicts = [thinned(n), thinned(n).copy(), merged, {key: 0 for key in thinned(n)}]
    return dicts, str([thinned(n)]), equal, views_are_copies(n)


def main() -> None:
    print(forward(2))
