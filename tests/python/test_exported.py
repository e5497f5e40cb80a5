"""Programs from torch.export. tests/conformance/exported/models.py has their modules."""

import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import tsi

EXPORTED = Path(__file__).parents[1] / "conformance/exported"


class Exported(unittest.TestCase):
    def test_nested_arguments_and_results(self):
        one, zero = np.ones(1, "f"), np.zeros(1, "f")
        batch = {"x": np.array([0, 1], "f"), "parts": [one, zero]}
        bounds = (np.array(2, "f"), np.array(3, "f"))
        result = tsi.load(EXPORTED / "nested.pt2").run(
            batch=batch, bounds=bounds, rest_0=np.zeros(3, "f"), rest_1={"a": zero}
        )
        self.assertEqual(list(result), ["range", "list", "last"])
        assert_array_equal(result["range"], [[2, 3.5], [1, 3]])
        self.assertEqual(result["list"][1:], [None, 3])

    def test_a_guard_fails_the_call(self):
        with self.assertRaisesRegex(tsi.Error, "dimension 0 of tokens is 13"):
            tsi.load(EXPORTED / "block.pt2").run(tokens=np.zeros(13, np.int64))

    def test_a_state_keeps_its_buffers(self):
        with self.assertWarnsRegex(Warning, "training mode"):
            model = tsi.load(EXPORTED / "state_decomposed.pt2")
        state = model.stateful()
        for place in (0, 1):
            state.run(x=np.array([[1, 2], [3, 5], [4, 4]], "f"), place=np.array([place]))
        self.assertEqual(state.attributes["norm.num_batches_tracked"], 2)
        self.assertEqual(model.attributes["norm.num_batches_tracked"], 0)

    def test_a_weight_is_set_at_load(self):
        zeros = {"linear.weight": np.zeros((2, 2), "f"), "linear.bias": np.zeros(2, "f")}
        turns, small = tsi.load(EXPORTED / "control.pt2", attributes=zeros).run(x=np.ones((3, 2), "f"))
        self.assertEqual((turns, small.any()), (0, False))

    def test_source_takes_models(self):
        model = tsi.load(EXPORTED / "composed.py", models={"model": EXPORTED / "block.pt2"})["decode"]
        results = model.batch([{"prompt": [0, 1], "count": 3}, {"prompt": [4], "count": 1}])
        self.assertEqual([len(tokens) for tokens in results], [5, 2])
        self.assertEqual(model.run(prompt=[0, 1], count=3), results[0])
        with self.assertRaisesRegex(tsi.Error, "absent.pt2"):
            tsi.load(EXPORTED / "composed.py", models={"model": "absent.pt2"})

    def test_a_state_of_source_keeps_what_its_models_write_in_place(self):
        archives = EXPORTED.parents[1] / "archives"
        models = {
            "potential": archives / "potential.pt",
            "first": archives / "stream.pt",
            "second": archives / "stream.pt",
        }
        model = tsi.load(EXPORTED / "composed.py", models=models)
        state, x = model["accumulate"].stateful(), np.ones(2, "f")
        assert_array_equal([state.run(x=x) for _ in range(2)], [[1, 1], [2, 2]])
        with self.assertRaisesRegex(tsi.Error, "keeps only what is written to tensors in place"):
            model["streams"].stateful().run(x=x, turns=1)
