"""Classes, and objects and recursion whose form depends on the data."""

import copy
import enum
import uuid
from collections import namedtuple
from dataclasses import dataclass, field

import torch

Pair = namedtuple("Pair", "name score")


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


class Shape:
    sides = 0

    def __init__(self, size):
        self.size = size

    @property
    def area(self):
        return self.size**2

    def describe(self):
        return f"{type(self).__name__} with {self.sides} sides"


class Square(Shape):
    sides = 4


class Triangle(Shape):
    sides = 3

    @property
    def area(self):
        return super().area / 2

    def describe(self):
        return super().describe().upper()


class Node:
    height = 1

    def __init__(self, key):
        self.key, self.left, self.right = key, None, None

    def insert(self, key):
        side = "left" if key < self.key else "right"
        if key < self.key:
            self.left = Node(key) if self.left is None else self.left.insert(key)
        else:
            self.right = Node(key) if self.right is None else self.right.insert(key)
        self.last_side = side
        self.height = 1 + max(child.height for child in (self.left, self.right) if child is not None)
        return self

    def __iter__(self):
        if self.left:
            yield from self.left
        yield self.key
        if self.right:
            yield from self.right


@dataclass
class Beam:
    tokens: list = field(default_factory=list)
    score: float = 0.0

    def __lt__(self, other):
        return self.score < other.score


def shapes(sizes):
    made = [Square(size) if size % 2 else Triangle(size) for size in sizes]
    return [shape.area for shape in made], [shape.describe() for shape in made], [isinstance(s, Square) for s in made]


def search_tree(keys):
    root = Node(keys[0])
    for key in keys[1:]:
        root.insert(key)
    return list(root), root.height


def linked(n):
    head = None
    for i in range(n):
        node = Node(i)
        node.right, head = head, node
    keys = []
    while head is not None:
        keys.append(head.key)
        head = head.right
    return keys


def shared_object(n):
    a = Beam()
    b = a if n > 1 else Beam([5])
    for i in range(n):
        b.tokens.append(i)
        b.score += 1
    return a.tokens, a.score, b.tokens, a is b, a == b


def beams(xs):
    kept = [Beam()]
    for x in xs:
        grown = [Beam([*beam.tokens, sign], beam.score * 0.5 + sign * x) for beam in kept for sign in (1, -1)]
        kept = sorted(grown, reverse=True)[:2]
    return [beam.tokens for beam in kept], max(kept).score


def named_tuples(scores):
    pairs = [Pair(f"p{i}", score) for i, score in enumerate(scores)]
    best = max(pairs, key=lambda pair: pair.score)
    return best.name, best._replace(score=0), [isinstance(pair, Pair) for pair in pairs]


def enums(xs):
    colours = [Colour.RED if x > 0 else Colour.GREEN for x in xs]
    return [colour.name for colour in colours], colours.count(Colour.RED), Colour(1 + len(xs) % 2).name


def functions_in_lists(xs):
    steps = [abs if x < 0 else str for x in xs]
    return [step(x) for step, x in zip(steps, xs, strict=True)]


def copies(n):
    original = Beam([1, [2]], 1.0)
    shallow, deep = copy.copy(original), copy.deepcopy(original)
    original.tokens[1].append(n)
    return shallow.tokens, deep.tokens


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def walk(n, base):
    visited, calls = [], 0

    def visit(k, depth):
        nonlocal calls
        calls += 1
        visited.append(k + base)
        for part in (k // 2, k // 3) if k > 1 else ():
            visit(part, depth + 1)

    visit(n, 0)
    return visited, calls


def halves(x):
    if len(x) == 1:
        return x[0], 0
    (left, a), (right, b) = halves(x[: len(x) // 2]), halves(x[len(x) // 2 :])
    return torch.tanh(left - right), max(a, b) + 1


def flatten(tree):
    if isinstance(tree, dict):
        return [leaf for key in tree for leaf in flatten(tree[key])]
    return [leaf for branch in tree for leaf in flatten(branch)] if isinstance(tree, list) else [tree]


class Lazy:
    level = -1

    def __hash__(self):
        return 7


def sometimes_set(n: int):
    lazy = Lazy()
    if n > 1:
        lazy.cache, lazy.level = [n], n
    found = hasattr(lazy, "cache"), getattr(lazy, "cache", [0]), lazy.level
    if not hasattr(lazy, "cache"):
        lazy.cache = [-n]
    return found, lazy.cache


def positional_only(n: int):
    def split(a, /, b=0, **named):
        return a, b, named

    return split(1, a=n, b=2), (lambda a, /, **named: a + named["a"])(1, a=n)


def hashes(n: int):
    return hash(n), hash(n > 0), hash(Lazy())


class Secretive:
    __shared = 5

    def __init__(self):
        self.__own = 1

    def __doubled(self, __by=2):
        return self.__own * __by

    def reveal(self):
        return self.__doubled() + self.__shared


class _MoreSecretive(Secretive):
    def __init__(self, own):
        super().__init__()
        self.__own = own

    def __doubled(self):
        return -1


def private_names(n: int):
    secretive = _MoreSecretive(n)
    return secretive.reveal(), list(vars(secretive)), secretive._MoreSecretive__own


class Keyed:
    def __init__(self, *args):
        super().__init__(*args)
        self.key = str(uuid.uuid4())


def keyed(cls):
    cls.__bases__ = (Keyed, *cls.__bases__)
    return cls


@keyed
class KeyedSquare(Square):
    pass


def changed_bases(n: int):
    a, b = KeyedSquare(n), KeyedSquare(n)
    return a.area, len(a.key), a.key == b.key, [base.__name__ for base in KeyedSquare.__bases__]


def asks_either(n: int):
    value = [n] if n > 1 else n
    return hasattr(value, "append")
