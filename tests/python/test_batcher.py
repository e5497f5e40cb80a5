"""The Batcher on its own. cluster.py runs it under Ray."""

import importlib.util
import unittest
from pathlib import Path

import numpy as np

import tsi

FUNCTIONS = Path(__file__).parents[1] / "library/functions.ts"
HAS_ARROW = importlib.util.find_spec("pyarrow") is not None
if HAS_ARROW:
    import pyarrow as pa

    from tsi.ray import Batcher


@unittest.skipUnless(HAS_ARROW, "needs pyarrow")
class Columns(unittest.TestCase):
    def test_a_table_gains_results_and_errors(self):
        rows = [[[1, 2]], [[1, 2], [3, 4]], [[1, 2, 3]], [[1], [1, 2]], None]
        table = pa.table({"name": list("abcde"), "x": rows, "scale": [None, 2.0, None, None, None]})
        batcher = Batcher(FUNCTIONS, shared={"w": {"weight": np.eye(2, dtype="f")}}, dtypes={"x": "f"}, keep=["name"])
        output = batcher(table)
        self.assertEqual(output.column_names, ["name", "result", "error"])
        self.assertEqual(output["result"].type, pa.list_(pa.list_(pa.float32())))
        self.assertEqual(output["result"].to_pylist(), [[[1, 2]], [[2, 4], [6, 8]], None, None, None])
        self.assertEqual(output["error"].is_valid().to_pylist(), [False, False, True, True, True])
        self.assertIn("ragged", output["error"][3].as_py())
        self.assertEqual(batcher(table.slice(0, 0)).num_rows, 0)

    def test_columns_keep_their_dtype(self):
        for kind in (pa.list_(pa.int16()), pa.large_list(pa.float32()), pa.list_(pa.bool_(), 1)):
            output = Batcher(FUNCTIONS, "same")(pa.table({"x": pa.array([[1]]).cast(kind)}))
            self.assertEqual(output["result"].type.value_type, kind.value_type)

    def test_numpy_batches_and_tuples(self):
        batcher = Batcher(FUNCTIONS, "overwrite", shared={"names": ["a"]}, result_column="y", error_column="why")
        output = batcher({"x": np.array([[1, 2], [3, 4]])})
        self.assertEqual(list(output), ["x", "y", "why"])
        self.assertEqual(output["y"].to_pylist(), [{"0": [2, 3], "1": 2}, {"0": [4, 5], "1": 2}])

    def test_a_nan_that_may_be_a_null_is_refused(self):
        with self.assertRaisesRegex(tsi.Error, "column 'x' holds NaN.*pyarrow"):
            Batcher(FUNCTIONS, "same")({"x": pa.array([1, None]).to_numpy(zero_copy_only=False)})
        for batch in (pa.table({"x": [np.nan]}), {"x": np.full((1, 2), np.nan)}):
            self.assertEqual(Batcher(FUNCTIONS, "same")(batch)["result"].null_count, 0)

    def test_indices_come_from_a_column(self):
        numbers = tsi.load(FUNCTIONS, seed=3)["draw"].batch([{}] * 6)
        output = Batcher(FUNCTIONS, "draw", index_column="row", seed=3)(pa.table({"row": [5, 2]}))
        self.assertEqual(output["result"].to_pylist(), [numbers[5], numbers[2]])
        for column, words in [([None], "holds None"), ([-1], "holds -1"), ([0.5], "holds 0.5")]:
            with self.assertRaisesRegex(tsi.Error, words):
                Batcher(FUNCTIONS, "draw", index_column="row")(pa.table({"row": column}))
        with self.assertRaisesRegex(tsi.Error, "no column 'row'"):
            Batcher(FUNCTIONS, "draw", index_column="row")(pa.table({"id": [1]}))

    def test_a_program_that_draws_needs_indices(self):
        for entry, shared in [("draw", {}), ("sample", {"temperature": 1.0})]:
            with self.assertRaisesRegex(tsi.Error, f"{entry} draws .*index_column"):
                Batcher(FUNCTIONS, entry, shared=shared)
        self.assertEqual(Batcher(FUNCTIONS, "seeded")(pa.table({"id": [1]}))["result"].null_count, 0)
        for greedy in (Batcher(FUNCTIONS, "sample"), Batcher(FUNCTIONS, "sample", shared={"temperature": 0})):
            self.assertEqual(greedy(pa.table({"x": [1.5]}))["result"].to_pylist(), [1.5])
            with self.assertRaisesRegex(tsi.Error, "index_column"):
                greedy(pa.table({"x": [1.5], "temperature": [1.0]}))

    def test_an_input_column_is_never_overwritten(self):
        for name in ("result", "error"):
            for batch in (pa.table({"x": [1], name: [2]}), {"x": np.ones(1), name: np.ones(1)}):
                with self.assertRaisesRegex(tsi.Error, f"has a column '{name}': give another {name}_column"):
                    Batcher(FUNCTIONS, "same")(batch)
                self.assertEqual(len(Batcher(FUNCTIONS, "same", keep=["x"])(batch)["result"]), 1)
        with self.assertRaisesRegex(tsi.Error, "both 'error'"):
            Batcher(FUNCTIONS, "same", result_column="error")
        with self.assertRaisesRegex(tsi.Error, "several columns are named 'id'"):
            Batcher(FUNCTIONS, "same")(pa.table([[1], [2], [3]], ["x", "id", "id"]))
