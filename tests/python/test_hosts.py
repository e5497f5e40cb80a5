"""Attributes, extra files, gradients, copies of a state and operators of the host's own, for each kind of model."""

import os
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import tsi

TESTS = Path(__file__).parents[1]
DEVICE = os.environ.get("TSI_TEST_DEVICE", "cpu")
POSITIONS = np.array([[1, 2], [3, 5]], "f")
ATOMS = {"positions": POSITIONS, "charges": np.array([1, 2], "f")}
X = np.array([1, 2], "f")


def within(x, limit, strict):
    if np.isnan(x).any():
        raise ValueError("not a number")
    kept = x[x < limit] if strict else x[x <= limit]
    return kept, len(kept)


tsi.register_operator("host::within(Tensor x, float limit, *, bool strict=False) -> (Tensor kept, int count)", within)


def load_text(text, suffix=".ts", **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model" + suffix)
        path.write_text("import torch\nfrom torch import Tensor\n" + text)
        return tsi.load(path, DEVICE, **options)


class EachKind:
    """What holds for tests/library/potential.py, however it is loaded."""

    def test_attributes_are_listed_and_read(self):
        attributes = self.load().attributes
        expected = {"training", "cutoff", "species", "total", "spring.training", "spring.stiffness", "spring.offset"}
        self.assertEqual(set(attributes), expected)
        self.assertEqual([attributes[name] for name in ("cutoff", "species", "spring.offset")], [4, ["H", "O"], None])
        attributes["spring.stiffness"][0] = 9
        assert_array_equal(attributes["spring.stiffness"], [1, 2])
        for name in ("cutof", "spring", "absent.cutoff", ""):
            self.assertNotIn(name, attributes)

    def test_attributes_are_set_at_load(self):
        model = self.load(attributes={"cutoff": 2.0, "spring.offset": X, "spring.stiffness": 2 * X, "species": ["C"]})
        assert_array_equal(model.run(**ATOMS), [0, 4])
        assert_array_equal(model.batch([ATOMS, ATOMS])[1], [0, 4])
        self.assertEqual((model.attributes["cutoff"], model.attributes["species"]), (2, ["C"]))
        with self.assertRaisesRegex(tsi.Error, "has no attribute 'cutof'"):
            self.load(attributes={"cutof": 2.0})
        with self.assertRaisesRegex(tsi.Error, "attribute 'total': expected"):
            self.load(attributes={"total": "none"})

    def test_a_tensor_is_set_for_one_state(self):
        model = self.load()
        state, other = model.stateful(), model.stateful()
        state.run(**ATOMS)
        given = np.array([10, 20], "f")
        state.attributes["total"] = state.attributes["spring.stiffness"] = given
        given[:] = 0
        assert_array_equal(state["add"].run(x=X)[0], [11, 22])
        assert_array_equal(state.attributes["total"], [11, 22])
        assert_array_equal(state.run(**ATOMS), [90, 820])
        assert_array_equal(other.run(**ATOMS), [9, 82])
        assert_array_equal(model.attributes["total"], [0, 0])

    def test_a_copy_of_a_state_goes_its_own_way(self):
        state = self.load()["add"].stateful()
        unused = state.copy()
        first = state.run(x=X)
        state["forward"].run(**ATOMS)
        copy = state.copy()
        second = state.run(x=X)
        del state
        grandchild = copy.copy()
        assert_array_equal(copy.run(x=10 * X)[0], [11, 22])
        del copy
        for ours, theirs in zip(grandchild.run(x=X) + unused.run(x=X), second + first, strict=True):
            assert_array_equal(ours, theirs)

    def test_gradients_by_named_inputs(self):
        model = self.load().with_gradient("positions", "charges")
        energies, gradients = model.run(**ATOMS)
        assert_array_equal(energies, [9, 82])
        assert_array_equal(gradients["positions"], [[2, 8], [12, 0]])
        assert_array_equal(gradients["charges"], [9, 41])
        state = model.stateful()
        for _ in range(2):
            assert_array_equal(state.run(**ATOMS)[1]["charges"], [9, 41])
        assert_array_equal(model["forward"].run(**ATOMS), [9, 82])

    def test_each_example_has_its_own_gradient_of_a_shared_input(self):
        model = self.load(strict=True).with_gradient("charges")
        examples = [{"positions": POSITIONS}, {"positions": POSITIONS[:1]}, {"charges": [1, 2], "positions": POSITIONS}]
        whole, part, integers = model.batch(examples, charges=np.ones(1, "f"))
        self.assertEqual((whole[1]["charges"], part[1]["charges"]), (50, 9))
        self.assertRegex(str(integers), "the input 'charges' is .*int64")

    def test_gradients_follow_paths(self):
        model, data = self.load()["properties"], {"positions": POSITIONS, "un.used": X}
        result, gradients = model.with_gradient("data.positions", "data.un.used", of="energy").run(data=data)
        self.assertEqual(result, {"energy": 68, "stress": None})
        assert_array_equal(gradients["data.positions"], [[2, 8], [6, 20]])
        assert_array_equal(gradients["data.un.used"], [0, 0])
        for name, of, message in [
            ("data.positions", None, "the result is Dict.*name one of its parts"),
            ("data.positions", "stress", "the result's part 'stress' is no tensor"),
            ("data.absent", "energy", "absent"),
            ("data", "energy", "the input 'data' is Dict"),
            ("positions", "energy", "properties has no such parameter"),
        ]:
            with self.assertRaisesRegex(tsi.Error, message):
                model.with_gradient(name, of=of).run(data=data)

    def test_an_operator_of_the_host_runs_through_the_fallback(self):
        model = self.load()["nearby"]
        assert_array_equal(model.run(x=X), [4, 6])
        first, failed, last = model.batch([{"x": X}, {"x": [np.nan]}, {"x": [3.0, 0.5, 9.0]}])
        assert_array_equal(first, [4, 6])
        assert_array_equal(last, [2])
        self.assertRegex(str(failed), r"\.py:\d+:\d+: torch.ops.host.within: ValueError: not a number")
        refused = self.load(strict=True, threads=1)["nearby"].batch([{"x": X}, {"x": 2 * X}])
        self.assertRegex(str(refused[0]), "host.within would run one example at a time")
        with self.assertRaisesRegex(tsi.Error, "host.within"):
            model.with_gradient("x").run(x=X)


class Archive(EachKind, unittest.TestCase):
    def load(self, **options):
        return tsi.load(TESTS / "archives/potential.pt", DEVICE, **options)

    def test_extra_files(self):
        files = self.load().extra_files
        self.assertEqual(dict(files), {"config.json": '{"units": "Å"}'.encode(), "table.bin": b"\xff\x00\x01"})
        self.assertIsNone(files.get("absent"))

    def test_a_constant_of_compiled_code_is_set_for_one_state(self):
        model = self.load()
        state, other = model.stateful(), model.stateful()
        for each in (model, state, other):
            assert_array_equal(each.run(**ATOMS), [9, 82])
        state.attributes["cutoff"] = 2
        assert_array_equal(state.run(**ATOMS), [9, 24])
        state.attributes["spring.offset"] = X
        assert_array_equal(state.copy().run(**ATOMS), [0, 2])
        state.attributes["spring.offset"] = None
        assert_array_equal(state.run(**ATOMS), [9, 24])
        for result in (model.run(**ATOMS), other.run(**ATOMS), model.batch([ATOMS])[0]):
            assert_array_equal(result, [9, 82])
        with self.assertRaisesRegex(tsi.Error, "expected float"):
            state.attributes["cutoff"] = "far"

    def test_threads_set_and_copy_their_own_states(self):
        model = self.load()

        def energy(cutoff):
            model.batch([ATOMS] * 4)
            state = model.stateful()
            state.attributes["cutoff"] = cutoff
            return float(state.copy().run(positions=[[9.0, 0.0]], charges=[1.0])[0])

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(energy, range(8))), [n * n for n in range(8)])

    def test_a_copy_keeps_what_attributes_share(self):
        state = tsi.load(TESTS / "archives/stream.pt", DEVICE).stateful()
        state.run(x=X)
        state.attributes["first.calls"] = 100
        copy = state.copy()
        expected = state.run(x=X, turns=2)
        self.assertEqual(expected[2][0], 103)
        self.assertEqual(copy.run(x=X, turns=2), expected)


class Source(EachKind, unittest.TestCase):
    def load(self, **options):
        return tsi.load(TESTS / "library/potential.py", DEVICE, weights={"spring.stiffness": X}, **options)

    def test_a_state_takes_only_tensors_like_its_own(self):
        state = self.load().stateful()
        with self.assertRaisesRegex(tsi.Error, "'cutoff' is no tensor"):
            state.attributes["cutoff"] = 2.0
        with self.assertRaisesRegex(tsi.Error, r"'total' is written in place, so it must stay .*float32 of \[2\]"):
            state.attributes["total"] = X[:1]

    def test_gradients_by_parameters_with_no_annotation(self):
        model = load_text("def forward(pair, k):\n    return k, (pair[1] ** k).sum()\n", ".py")
        result, gradients = model.with_gradient("pair.1", of=1).run(pair=("name", X), k=3)
        self.assertEqual(result, (3, 9))
        assert_array_equal(gradients["pair.1"], [3, 12])

    def test_functions_have_no_attributes_or_files(self):
        model = load_text("def forward() -> int:\n    return 1\n")
        self.assertEqual((dict(model.attributes), dict(model.extra_files)), ({}, {}))
        self.assertNotIn("x", model.attributes)


class Exported(unittest.TestCase):
    """The class Hosted of tests/conformance/exported/models.py."""

    DATA = {"positions": POSITIONS}

    @classmethod
    def setUpClass(cls):
        tsi.register_operator(
            "host::scale(Tensor x, float shift=0.5, *, int by=1) -> Tensor", lambda x, a, b: x * b + a
        )

    def load(self, **options):
        return tsi.load(TESTS / "library/hosted.pt2", DEVICE, **options)

    def test_attributes_and_extra_files(self):
        model = self.load(attributes={"spring.weight": [[2.0, 0.0]]})
        self.assertEqual(sorted(model.attributes), ["calls", "spring.weight"])
        assert_array_equal(model.attributes["spring.weight"], [[2, 0]])
        self.assertEqual(model.run(data=self.DATA), {"energy": 20, "calls": 10.5})
        self.assertEqual(dict(model.extra_files), {"config.json": b'{"cutoff": 4.0}'})

    def test_a_tensor_keeps_its_shape_and_dtype(self):
        state = self.load().stateful()
        for value in (X, np.zeros(1)):
            with self.assertRaisesRegex(tsi.Error, "exported for the shape and dtype that 'calls' has"):
                self.load(attributes={"calls": value})
            with self.assertRaisesRegex(tsi.Error, "exported for the shape and dtype that 'calls' has"):
                state.attributes["calls"] = value

    def test_a_state_is_set_and_copied(self):
        state = self.load().stateful()
        state.attributes["calls"] = [5.0]
        state.run(data=self.DATA)
        copy = state.copy()
        self.assertEqual([each.run(data=self.DATA)["calls"] for each in (state, state, copy)], [70.5, 80.5, 70.5])
        self.assertEqual(copy.attributes["calls"], 7)

    def test_gradients(self):
        model = self.load().with_gradient("data.positions", of="energy")
        longer = np.tile(POSITIONS, (2, 1))
        (_, first), (_, second) = model.batch([{"data": self.DATA}, {"data": {"positions": longer}}])
        assert_array_equal(first["data.positions"], [[2, 8], [6, 20]])
        assert_array_equal(second["data.positions"], longer * [2, 4])


class Operators(unittest.TestCase):
    def test_arguments_of_each_type_and_overloads(self):
        seen = []

        def note(*arguments):
            seen.append(arguments)
            return arguments[0]

        tail = "int[] dims=[1, 2], str mode='a,b)', Tensor? extra=None, Scalar by=1, ScalarType? dtype=None"
        tsi.register_operator(f"host::note(Tensor[] xs, {tail}) -> Tensor[]", note)
        tsi.register_operator("host::note.number(float x) -> (float y)", note)
        text = "def forward(x: Tensor):\n    return torch.ops.host.note([x, -x])[1], torch.ops.host.note.number(0.5)\n"
        for suffix in (".ts", ".py"):
            seen.clear()
            results = load_text(text, suffix, threads=1).batch([{"x": 1}, {"x": 2}])
            self.assertEqual(results, [(-1, 0.5), (-2, 0.5)])
            self.assertIn(([2, -2], [1, 2], "a,b)", None, 1, None), seen)
            self.assertEqual(len(seen), 3)

    def test_a_long_loop_and_rows_call_it_each_time(self):
        tsi.register_operator("host::halve(Tensor x) -> Tensor", lambda x: x / 2)
        loop = "def forward(x):\n    for _ in range(300):\n        x = torch.ops.host.halve(x) + 1\n    return x\n"
        self.assertEqual(load_text(loop).batch([{"x": 0.0}, {"x": 8.0}]), [2, 2])
        rows = "def forward(x: Tensor):\n    return torch.vmap(torch.ops.host.halve)(x)\n"
        assert_array_equal(load_text(rows).run(x=POSITIONS), POSITIONS / 2)

    def test_a_result_must_fit_and_an_interrupt_gets_through(self):
        def wrong(n):
            if n:
                raise KeyboardInterrupt
            return "text"

        tsi.register_operator("host::wrong(int n) -> int", wrong)
        model = load_text("def forward(n: int):\n    return torch.ops.host.wrong(n)\n")
        with self.assertRaisesRegex(tsi.Error, "host.wrong: its result: expected int"):
            model.run(n=0)
        with self.assertRaises(KeyboardInterrupt):
            model.run(n=1)

    def test_bad_schemas_are_refused(self):
        for schema, message in [
            ("within(Tensor x) -> Tensor", "expected ::"),
            ("host::within(Tensor x) -> Tensor", "already registered"),
            ("aten::add(Tensor x) -> Tensor", "PyTorch's own"),
            ("host::f(Tensor(a!) x) -> Tensor", "may not write or alias"),
            ("host::f(Generator g) -> Tensor", "expected Tensor, .* before 'Generator"),
            ("host::f(Tensor x) -> ()", "must have a result"),
            ("host::f(Tensor x) -> (Tensor[], int)", "must be the only result"),
            ("host::f(Tensor x", r"expected \) at its end"),
            ("host::f(int n='a') -> int", "must be int"),
            ("host::f(int n=[1) -> int", r"expected \)"),
            ("host::f(int n, int n) -> int", "'n'"),
            ("host::f(int n) -> int int int", "expected the end"),
        ]:
            with self.subTest(schema), self.assertRaisesRegex(tsi.Error, message):
                tsi.register_operator(schema, within)
