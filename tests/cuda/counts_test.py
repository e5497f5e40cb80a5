"""Launches and waits of the benchmark's programs, at small sizes. Usage: counts_test.py build/cuda-host/tsi"""

import random
import sys
import unittest

from commands import PROGRAMS, InFolder

WORKLOADS = PROGRAMS.parents[2] / "bench/workloads"
WIDTH, WORDS, LONGEST = 24, 20, 12


def linear(name, inputs, outputs):
    return {f"{name}.weight": [outputs, inputs], f"{name}.bias": [outputs]}


def norm(name):
    return {f"{name}.weight": [WIDTH], f"{name}.bias": [WIDTH]}


def transformer():
    shapes = {"embedding": [WORDS, WIDTH], "position": [4 * LONGEST, WIDTH]} | norm("norm")
    for layer in ("layer0.", "layer1."):
        shapes |= linear(layer + "qkv", WIDTH, 3 * WIDTH) | linear(layer + "proj", WIDTH, WIDTH)
        shapes |= linear(layer + "up", WIDTH, 2 * WIDTH) | linear(layer + "down", 2 * WIDTH, WIDTH)
        shapes |= norm(layer + "norm1") | norm(layer + "norm2")
    return shapes


def sentences(key):
    generator = random.Random(0)
    return [{key: [generator.randrange(WORDS) for _ in range(1 + i % LONGEST)]} for i in range(2 * LONGEST)]


def tree(leaves, leans_left):
    """The nodes in post-order, as (word, left, right)."""
    nodes = []

    def span(count):
        if count == 1:
            nodes.append((len(nodes) % WORDS, -1, -1))
        else:
            first = count - 1 if leans_left else count // 2
            nodes.append((-1, span(first), span(count - first)))
        return len(nodes) - 1

    span(leaves)
    return {"words": [node[0] for node in nodes], "children": [node[1:] for node in nodes]}


class Counts(InFolder):
    def check(self, name, shapes, examples, *words, launches, waits):
        counts = self.compared(WORKLOADS / name / "program.ts", "forward", examples, self.weights(shapes), *words)
        self.assertLessEqual(counts["launches"], launches)
        loading = len(shapes) + 1  # The stream that uploads waits after each weight, and when it is closed.
        self.assertLessEqual(counts["waits"], waits + loading)

    def test_lstm(self):
        shapes = {"embedding": [WORDS, WIDTH]} | linear("tag", WIDTH, 30)
        shapes |= linear("input", WIDTH, 4 * WIDTH) | linear("hidden", WIDTH, 4 * WIDTH)
        self.check("lstm", shapes, sentences("tokens"), launches=4 * LONGEST + 8, waits=2)

    def test_encoder(self):
        self.check("encoder", transformer(), sentences("tokens"), "layers=2", launches=10 * 2 + 6, waits=2)

    def test_decode(self):
        turns, shapes = 10, transformer() | linear("output", WIDTH, WORDS + 4)
        shapes["embedding"] = [WORDS + 4, WIDTH]
        words = "layers=2", "stop=-1", f"limit={turns}"
        self.check("decode", shapes, sentences("prompt"), *words, launches=(11 * 2 + 6) * turns, waits=turns + 2)

    def test_beam(self):
        turns, shapes = 2 * LONGEST + 10, {name: [30, WIDTH] for name in ("source", "target", "position")}
        shapes |= linear("encode", WIDTH, WIDTH) | linear("combine", 2 * WIDTH, WIDTH) | linear("output", WIDTH, 30)
        shapes |= linear("input", WIDTH, 3 * WIDTH) | linear("hidden", WIDTH, 3 * WIDTH)
        self.check("beam", shapes, sentences("source"), launches=21 * turns, waits=turns + 4)

    def test_tree(self):
        shapes = {"embedding": [WORDS, WIDTH]} | linear("classify", WIDTH, 30)
        shapes |= linear("leaf", WIDTH, 3 * WIDTH) | linear("branch", 2 * WIDTH, 5 * WIDTH)
        trees = [tree(1 + i // 2, i % 2) for i in range(2 * LONGEST)]
        self.check("tree", shapes, trees, launches=5 * 2 * LONGEST, waits=2)

    def test_viterbi(self):
        shapes = {"emission": [WORDS, 8], "transition": [8, 8], "start": [8], "end": [8]}
        self.check("viterbi", shapes, sentences("tokens"), launches=5 * LONGEST, waits=LONGEST + 3)

    def test_ode(self):
        generator = random.Random(0)
        states = ([generator.uniform(-2, 2) for _ in range(8)] for _ in range(200))
        examples = [{"y": {"dtype": "float64", "shape": [8], "data": y}, "mu": 2.0} for y in states]
        coupling = [float(i % 5 == 0) for i in range(16)]
        weights = f'w={{"coupling": {{"dtype": "float64", "shape": [4, 4], "data": {coupling}}}}}'
        counts = self.compared(WORKLOADS / "ode/program.ts", "forward", examples, weights)
        self.assertLess(counts["launches"], 100)
        self.assertLess(counts["waits"], 30)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
