"""What the Batcher makes of Arrow's columns, and the Arrow types that it gives to results."""

import importlib.util
import io
import itertools
import unittest
from pathlib import Path
from typing import Any

import numpy as np

import tsi

RESULTS = Path(__file__).parents[1] / "library/results.ts"
HAS_ARROW = importlib.util.find_spec("pyarrow") is not None
if HAS_ARROW:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from tsi.ray import Batcher


def call(entry: str, x: Any, **options: Any) -> Any:
    return Batcher(RESULTS, entry, **options)(pa.table({"x": x}))


def table_of(*numbers: int) -> Any:
    return pa.table({"n": pa.array(numbers, pa.int64())})


@unittest.skipUnless(HAS_ARROW, "needs pyarrow")
class Arguments(unittest.TestCase):
    def test_numbers_keep_their_dtype_wherever_they_are(self) -> None:
        for value, kind in [(1e9 + 0.25, pa.float64()), (0.5, pa.float32()), (-300, pa.int16()), (True, pa.bool_())]:
            plain = pa.array([value], kind)
            cases = [
                ("same", plain),
                ("same", pa.array([value, None], kind)),
                ("same", plain.dictionary_encode()),
                ("same", pa.RunEndEncodedArray.from_arrays([1], plain)),
                ("field", pa.array([{"a": value}], pa.struct({"a": kind}))),
                ("field", pa.array([[("a", value)]], pa.map_(pa.string(), kind))),
            ]
            for entry, column in cases:
                with self.subTest(type=column.type):
                    self.assertEqual(call(entry, column)["result"][0], plain[0])

    def test_numpy_batches_keep_their_dtype(self) -> None:
        output = Batcher(RESULTS, "same")({"x": np.array([1e9 + 0.25])})
        self.assertEqual(output["result"], pa.array([1e9 + 0.25]))

    def test_an_empty_cell_has_its_dtype_and_fixed_sizes(self) -> None:
        for kind, shape in [(pa.list_(pa.int16()), [0]), (pa.list_(pa.int16(), 4), [0, 4])]:
            output = call("described", pa.array([[]], pa.list_(kind)))
            self.assertEqual(output["result"].to_pylist(), [{"0": shape, "1": 2}])

    def test_a_tensor_column_keeps_its_shape_and_dtype(self) -> None:
        whole = np.arange(72).reshape(3, 2, 3, 4)
        for dtype, order in itertools.product(("float64", "float16", "uint8"), ([0, 1, 2], [2, 0, 1])):
            kind = pa.fixed_shape_tensor(pa.from_numpy_dtype(dtype), [2, 3, 4], permutation=order)
            storage = pa.array([*whole.astype(dtype).reshape(3, -1), None], kind.storage_type)
            column = pa.ExtensionArray.from_storage(kind, storage)[1:]
            output = call("same", column)
            self.assertEqual(output["result"].to_pylist(), [*(x.transpose(order).tolist() for x in whole[1:]), None])
            self.assertEqual(output["result"].type, pa.list_(pa.list_(pa.list_(kind.value_type))))
            self.assertEqual(call("same", column, result_type=kind)["result"].chunk(0), column)

    def test_dtypes_refuses_a_row_that_it_would_change(self) -> None:
        cases = {
            "uint8": ([255, 0, 7.0], [256, -1, 0.5, float("nan"), "7"]),
            "int64": ([2.0**62, -(2.0**63)], [2.0**63, float("inf"), np.uint64(2**63)]),
            "float32": ([2**24, -(2**63), 0.5, float("inf")], [2**24 + 1, 2**63 - 1, 1e39]),
            "float16": ([2048], [2049, 70000, 70000.0]),
            "bool": ([0, 1.0], [2, 0.5]),
        }
        for dtype, (held, changed) in cases.items():
            batcher = Batcher(RESULTS, "same", dtypes={"x": dtype})
            for value in held:
                result = batcher(pa.table({"x": [[value]]}))["result"]
                self.assertEqual((result.to_pylist(), result.type.value_type), ([[value]], pa.from_numpy_dtype(dtype)))
            for value, column in itertools.product(changed, (lambda x: [x], lambda x: [[x]], lambda x: [[[x]]])):
                error = batcher(pa.table({"x": column(value)}))["error"][0].as_py()
                self.assertRegex(str(error), f"argument 'x': .*{dtype}")

    def test_dtypes_rounds_floats_and_reaches_each_tensor(self) -> None:
        self.assertEqual(call("same", [0.1], dtypes={"x": "f"})["result"].to_pylist(), [float(np.float32(0.1))])
        output = call("widths", [[[1], [2, 3]], [[300]], [], [[1], [2]]], dtypes={"x": "int8"})
        self.assertEqual(output["result"].to_pylist(), [[1, 1], None, [], [1, 1]])
        with self.assertRaisesRegex(tsi.Error, "dtypes names 'y'"):
            Batcher(RESULTS, "same", dtypes={"y": "f"})


@unittest.skipUnless(HAS_ARROW, "needs pyarrow")
class Results(unittest.TestCase):
    def results(self, entry: str, *batches: tuple[int, ...], **options: Any) -> Any:
        """The results of one Batcher's batches, which must have one schema, after a trip through Parquet."""
        batcher = Batcher(RESULTS, entry, **options)
        file = io.BytesIO()
        pq.write_table(pa.concat_tables(batcher(table_of(*batch)) for batch in batches), file)
        return pq.read_table(file)["result"].to_pylist()

    def test_the_signature_gives_the_type_before_any_row_succeeds(self) -> None:
        cases = {
            "numbers": [[], [0]],
            "maybe": [None, 0.5],
            "table": [[], [("0", 0)]],
            "number": [0.0, 0.5],
            "record": [
                {"0": {"0": n, "1": 0.1}, "1": {"side": n}, "2": word} for n, word in enumerate(("even", "odd"))
            ],
        }
        for entry, expected in cases.items():
            self.assertEqual(self.results(entry, (), (-1,), (0,), (1,)), [None, *expected])

    def test_a_union_is_a_struct_with_one_field_set(self) -> None:
        rows = self.results("either", (-1, 0), (1,), (2, 3), (4, 5))
        self.assertEqual(rows[:2], [None, None])
        chosen = [{name: item for name, item in row.items() if item is not None} for row in rows[2:]]
        expected = [{"bool": True}, {"str": "two"}, {"List[str]": ["three"]}, {"List[int]": [4]}, {"int": 5}]
        self.assertEqual(repr(chosen), repr(expected))
        first = {"Tensor": None, "str": "first"}
        self.assertEqual(self.results("tensor_or_reason", (1,), (0,)), [[first, {"Tensor": [1], "str": None}], [first]])

    def test_tensors_keep_the_type_that_they_first_had(self) -> None:
        self.assertEqual(self.results("boxes", (0, 1), (-1,), (), (0,)), [[], [[1, 1]], None, []])
        batcher = Batcher(RESULTS, "boxes")
        outputs = [batcher(table_of(n))["result"].to_pylist() for n in (-1, 0, 1)]
        self.assertEqual(outputs, [[None], [[]], [[[1, 1]]]])
        found = self.results("detections", (1,), (-1,), (0,))
        self.assertEqual(found, [{"boxes": [[1, 1]], "score": 0.5}, None, {"boxes": [], "score": 0.5}])

    def test_any_is_learnt_from_the_results(self) -> None:
        rows = [{"a": ["x"], "b": 1.5}, {"a": [], "b": None}]
        self.assertEqual(call("anything", rows)["result"].to_pylist(), rows)

    def test_a_result_that_does_not_fit_fails_its_row_alone(self) -> None:
        detections, same = Batcher(RESULTS, "detections"), Batcher(RESULTS, "same")
        detections(table_of(1))
        same({"x": np.ones(1, "f")})
        for words, output in [
            ("no field 'crowd'", detections(table_of(1, 3))),
            ("float32 cannot hold 0.1", same(pa.table({"x": [0.5, 0.1]}))),
            (r"shape \[1\]", pa.table(same({"x": [1, [1]]}) | {"x": [0, 0]})),
            ("complex", pa.table(same({"x": [1, np.complex64(1)]}) | {"x": [0, 0]})),
            ("cannot hold 9007199254740993", Batcher(RESULTS, "number")(table_of(2, 2**53 + 1))),
            ("int8 cannot hold 300", call("same", [[1], [300]], result_type=pa.list_(pa.int8()))),
            ("int64 cannot hold 1.5", call("anything", [1.0, 1.5], result_type=pa.int64())),
            ("float32 cannot hold 1e.300", call("same", [0.1, 1e300], result_type=pa.float32())),
            (r"shape \[2\]", call("same", [[1], [1, 2]], result_type=pa.list_(pa.int64(), 1))),
        ]:
            self.assertEqual(output["result"].is_valid().to_pylist(), [True, False])
            self.assertRegex(output["error"][1].as_py(), f"result_type.*{words}")

    def test_result_type_may_make_structs_of_dicts(self) -> None:
        kind = pa.struct({"0": pa.int8(), "1": pa.int8()})
        self.assertEqual(self.results("table", (1, 3), result_type=kind), [{"0": 0, "1": None}, {"0": 0, "1": 1}])
        kind = pa.struct({"shape": pa.list_(pa.int8()), "width": pa.int8()})
        self.assertEqual(call("described", [[1]], result_type=kind)["result"].to_pylist(), [{"shape": [1], "width": 8}])
