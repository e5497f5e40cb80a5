"""Tests of `tsi --device cuda` on the host stand-in. Usage: cli_test.py build/cuda-host/tsi"""

import json
import os
import shutil
import subprocess
import sys
import time
import unittest
from pathlib import Path
from unittest import mock

from commands import PROGRAMS, TSI, InFolder, batch, tsi

MIXING = f"mixing={[[0.1 * (row == column) + 0.01 * row for column in range(4)] for row in range(4)]}"
WIDTH = 32
WEIGHT_SHAPES = {
    "words": [32, WIDTH],
    "places": [16, WIDTH],
    "qkv": [3 * WIDTH, WIDTH],
    "out": [WIDTH, WIDTH],
    "bias": [WIDTH],
}


def floats(index):
    return [(-1.5) ** (place % 5) for place in range(5 + index % 8)]


def integers(index):
    return [(index + place * place) % 32 for place in range(5 + index % 8)]


class RoundTrips(InFolder):
    def counts(self, entry, examples, *words):
        calls = self.compared("batches.ts", entry, examples, *words)
        return {key: calls[key] for key in ("kernel_calls", "device_copies", "launches", "waits")}

    def assert_same_for_8_and_64(self, entry, make_example, *words):
        few, many = (self.counts(entry, [make_example(i) for i in range(size)], *words) for size in (8, 64))
        self.assertGreater(few["launches"], 0)
        self.assertEqual(few, many)

    def test_sum_then_unsqueeze(self):
        self.assert_same_for_8_and_64("add_total", lambda i: {"x": floats(i)})

    def test_encoder(self):
        self.assert_same_for_8_and_64("encoder", lambda i: {"ids": integers(i)}, self.weights(WEIGHT_SHAPES))

    def test_varying_condition(self):
        self.assert_same_for_8_and_64("halvings", lambda i: {"x": [x * (1 + i % 8) for x in floats(i)]})

    def test_scatter_sort_and_tolist(self):
        self.assert_same_for_8_and_64("histogram", lambda i: {"ids": integers(i)})

    def test_shape_that_depends_on_data(self):
        self.assert_same_for_8_and_64("positives", lambda i: {"x": floats(i)})

    def test_yields(self):
        self.assert_same_for_8_and_64("steps", lambda i: {"x": floats(i), "count": i % 4})

    def test_a_fault_repeats_no_yield(self):
        done = tsi("run", PROGRAMS / "batches.ts", "--entry", "picks", "ids=[1, 7, 0]", "--device", "cuda")
        self.assertEqual((done.returncode, done.stdout), (1, "1\n"))

    def test_lists_of_tensors(self):
        self.assert_same_for_8_and_64("join", lambda i: {"parts": [floats(i), floats(i + 1)]})


class Waits(InFolder):
    def test_look_ups_and_divisions_do_not_wait(self):
        examples = [{"links": [1, 2, 0, 1], "turns": 20}] * 4
        self.assertLessEqual(self.compared("waits.ts", "chase", examples)["waits"], 2)

    def test_a_fault_that_is_seen_late_has_its_own_place_and_prints(self):
        tables = [[1, 2, 0, 1], [1, 2, 7, 1], [1, 2, 1, 0], [3, 0, 1]]
        examples = [{"links": links, "turns": 9} for links in tables]
        self.compared("waits.ts", "chase", examples)
        self.assertEqual(["error" in line for line in batch("waits.ts", "chase", examples)], [False, True, True, True])

    def test_a_fault_ends_an_endless_loop(self):
        lines, counts = self.counted("waits.ts", "chase_for_ever", [{"links": [1, 5]}, {"links": [9]}])
        self.assertIn("index 5 is out of range", lines[0]["error"])
        self.assertLess(counts["launches"], 3000)

    def test_a_fault_ends_an_endless_loop_on_the_host(self):
        for entry in ("count_down", "count_down_in_words"):
            self.compared("waits.ts", entry, [{"ids": [2]}, {"ids": [9]}], "table=[1,2,3]", "--max-steps", 0)

    def test_integer_inputs_are_read_on_the_host(self):
        counts = self.compared("waits.ts", "read_all", [{"ids": integers(i)} for i in range(8)])
        self.assertEqual((counts["launches"], counts["device_copies"]), (0, 1))

    def test_a_write_is_seen_by_later_reads(self):
        for count in (1, 5):
            self.compared(
                "waits.ts", "read_after_writing", [{"ids": integers(i + 2)} for i in range(count)], "table=[4,5]"
            )

    def settle(self, count):
        examples = [{"y": [1.0 + i % 7, -0.5, 0.25 * (i % 5), 2.0], "rate": 0.2 + i % 3 / 10} for i in range(count)]
        lines, counts = self.counted("waits.ts", "settle", examples, MIXING)
        on_cpu = batch("waits.ts", "settle", examples, MIXING, device="cpu")
        self.assert_close([line["result"] for line in lines], [[*line["result"][:2], "cuda:0"] for line in on_cpu])
        self.assertGreater(max(line["result"][1] for line in lines), 40)
        self.assertLess(counts["launches"], 100)

    def test_a_small_loop_of_few_examples_is_a_circuit(self):
        self.settle(150)

    def test_a_small_loop_of_many_examples_is_one_kernel(self):
        sources = Path(os.environ.get("CUDA_HOST_SOURCES", self.folder))
        with mock.patch.dict(os.environ, CUDA_HOST_SOURCES=str(sources), XDG_CACHE_HOME=str(self.folder / "cache")):
            self.settle(1200)
        self.assertTrue(any("iterate_circuit" in file.read_text() for file in sources.glob("*/kernel.cu")))

    def test_a_loop_on_the_device_is_seldom_stopped_to_look_at_the_clock(self):
        examples = [{"y": [1.0 + i % 7, -0.5, 0.25, 2.0], "rate": 0.01} for i in range(1200)]
        words = "waits.ts", "settle", examples, MIXING
        (lines, free), (_, timed) = (self.counted(*words, *limit) for limit in ([], ["--timeout", "100"]))
        self.assertGreater(lines[0]["result"][1], 1000)
        self.assertEqual(timed["launches"], free["launches"])


class Launches(InFolder):
    def launches_for_each_turn(self, entry, examples_for):
        few, many = (self.compared("pairs.ts", entry, examples_for(turns))["launches"] for turns in (2, 4))
        return (many - few) / 2

    def test_two_chains_share_a_launch(self):
        def examples(turns):
            return [{"x": [0.5 * index, -1.0, 2.0], "turns": turns} for index in range(3)]

        self.assertEqual(self.launches_for_each_turn("cell", examples), 1)

    def test_a_chain_after_a_branch_shares_the_launch_of_each_arm(self):
        def examples(turns):
            return [{"x": [1.0 + index, -1.0], "flags": [index == 0] * turns} for index in range(2)]

        self.assertEqual(self.launches_for_each_turn("arms", examples), 2)

    def test_saved_models_get_pairs_for_a_gpu_only(self):
        for model in ("conformance/archives/lstm_tagger.ts", "archives/numbers.pt", "conformance/exported/vision.pt2"):
            words = ["batch", PROGRAMS.parents[1] / model, "--emit", "--device"]
            self.assertIn("prim.fused_pair", tsi(*words, "cuda").stdout)
            self.assertNotIn("prim.fused_pair", tsi(*words, "cpu").stdout)

    def test_chains_of_ragged_tensors(self):
        self.compared("pairs.ts", "cell", [{"x": floats(index), "turns": 3} for index in range(4)])

    def test_results_keep_their_dtypes_and_faults_their_lines(self):
        for divisors in ([2, 2], [0, 0], [2, 0]):
            self.compared("pairs.ts", "other_dtypes", [{"ids": [by, 4, -5], "by": by} for by in divisors])

    def test_results_keep_their_sizes_and_strides(self):
        x = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
        for ys in ([[1.0, 2.0], [3.0, 4.0]], [[1.0, 2.0], [1.0, 2.0, 3.0]]):
            self.compared("pairs.ts", "other_layouts", [{"x": x, "y": y} for y in ys])

    def test_results_keep_their_devices(self):
        self.compared("pairs.ts", "other_devices", [{"x": [1.0, 2.0]}, {"x": [3.0, 4.0]}])


class Streams(InFolder):
    def test_the_next_window_is_read_while_one_is_computed(self):
        """The first example never ends, and the input is a window and a half."""
        lines = [{"endless": index == 0, "ballast": "x" * 65536} for index in range(192)]
        words = ["batch", PROGRAMS / "waits.ts", "--entry", "stall", "--examples", "-", "--device", "cuda"]
        (self.folder / "in.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        with (self.folder / "in.jsonl").open("rb") as file:
            process = subprocess.Popen([TSI, *words, "--threads", "1", "--max-steps", "0"], stdin=file)
            self.addCleanup(process.wait)
            self.addCleanup(process.kill)
            size, deadline = os.fstat(file.fileno()).st_size, time.monotonic() + 30
            while os.lseek(file.fileno(), 0, os.SEEK_CUR) < size and time.monotonic() < deadline:
                time.sleep(0.01)
            self.assertEqual(os.lseek(file.fileno(), 0, os.SEEK_CUR), size)
            self.assertIsNone(process.poll())

    def test_a_failure_ends_the_job_without_waiting_for_the_next_window(self):
        examples = [{"endless": index == 190, "ballast": "x" * 65536} for index in range(192)]
        words = ["batch", PROGRAMS / "waits.ts", "--entry", "stall", "--examples", "-", "--device", "cuda"]
        words += ["--threads", "1", "--max-steps", "0"]
        full = tsi(*words, "--out", "/dev/full", examples=examples)
        self.assertIn("No space left", full.stderr)
        failed = tsi(*words, examples=examples, CUDA_HOST_FAIL_AT="1")
        self.assertIn("CUDA failed", failed.stderr)
        self.assertEqual((full.returncode, failed.returncode, failed.stdout), (1, 1, ""))

    def test_several_windows_come_out_whole_and_in_order(self):
        examples = [{"endless": False, "ballast": "x" * (65536 + index)} for index in range(500)]
        lines = batch("waits.ts", "stall", examples, "--threads", "1")
        self.assertEqual([line["result"] for line in lines], [2 * (65536 + index) for index in range(500)])


class Replays(InFolder):
    def replayed(self, links):
        words = ["batch", PROGRAMS / "waits.ts", "--entry", "chase", "turns=3", "--examples", "-", "--device", "cuda"]
        path, examples = str(self.folder / "downloads"), [{"links": links}, {"links": [1, 0, 1]}]
        return [tsi(*words, examples=examples, **{f"CUDA_HOST_{mode}": path}) for mode in ("RECORD", "REPLAY")]

    def test_a_replay_gives_the_recorded_results(self):
        recorded, replayed = self.replayed([1, 2, 1])
        self.assertEqual((replayed.returncode, replayed.stdout), (0, recorded.stdout))

    def test_a_replay_of_a_run_with_a_fault_fails(self):
        self.assertIn("downloads", self.replayed([1, 7, 1])[1].stderr)


class Resources(InFolder):
    def test_workers_share_one_copy_of_the_weights(self):
        examples = [{"ids": integers(i)[:2]} for i in range(3100)]
        weights = self.weights(WEIGHT_SHAPES | {"unused": [512, 512]})
        one, four = (self.compared("waits.ts", "embed", examples, weights, "--threads", n) for n in (1, 4))
        self.assertGreater(four["launches"], one["launches"])
        self.assertLess(four["bytes"], one["bytes"] + (1 << 19))

    def test_a_ragged_tensor_s_addresses_are_uploaded_once(self):
        examples = [{"x": [[float(i + t)] for t in range(40 + i % 5)]} for i in range(600)]
        counts = self.compared("batches.ts", "sum_rows", examples, "--threads", 1)
        addresses = 8 * sum(len(example["x"]) for example in examples)
        self.assertLess(counts["bytes"], addresses)  # The elements are half of that.

    def test_each_kind_of_kernel_finds_the_rows_of_a_ragged_tensor(self):
        examples = [{"x": [[(i + t * c) % 7 / 9 for c in range(WIDTH)] for t in range(1 + i % 6)]} for i in range(150)]
        for flag in ("false", "true"):
            words = self.weights(WEIGHT_SHAPES), f"from_both_ends={flag}", "--threads", 1
            lines = batch("batches.ts", "use_rows", examples, *words, TSI_CUDA_CACHE="0")
            self.assertEqual([line for line in lines if "error" in line], [])
            self.assert_close(lines, batch("batches.ts", "use_rows", examples, *words, device="cpu"))

    def test_workers_write_to_copies_of_shared_arguments(self):
        examples = [{"x": [float(i)]} for i in range(3000)]
        words = "a=[1.0]", "b=[2.0]", "--threads", 4, "--batch-size", 100
        for _ in range(5):  # Which worker is first to need an upload is a matter of chance.
            self.compared("waits.ts", "add_to_both", examples, *words, TSI_CUDA_CACHE="0")

    def test_blocks_of_growing_sizes_do_not_pile_up(self):
        examples = [{"ids": integers(i)} for i in range(16)]
        counts = self.compared("waits.ts", "widen", examples, self.weights(WEIGHT_SHAPES))
        self.assertLess(counts["held_bytes"], 4 * counts["peak_bytes"])

    def test_spare_memory_stays_within_the_limit(self):
        examples = [{"ids": integers(i)} for i in range(16)]
        counts = self.compared("waits.ts", "widen", examples, self.weights(WEIGHT_SHAPES), "--max-memory", 1 << 20)
        self.assertLess(counts["held_bytes"], 1.25 * (1 << 20))

    def test_generated_kernels_are_kept_and_damage_is_mended(self):
        sources = self.folder / "sources"
        sources.mkdir()
        settings = {"TSI_CUDA_COMPILE": "always", "XDG_CACHE_HOME": str(self.folder), "CUDA_HOST_SOURCES": str(sources)}

        def compilations():
            self.compared("batches.ts", "add_total", [{"x": floats(i)} for i in range(3)], **settings)
            return len(list(sources.iterdir()))

        self.assertEqual([compilations(), compilations()], [1, 1])
        (kept,) = (self.folder / "tsi").glob("*/*")
        kept.write_bytes(kept.read_bytes()[:-100])
        self.assertEqual([compilations(), compilations()], [2, 2])

    def test_a_failed_device_ends_the_job_and_leaves_only_true_results(self):
        examples, out = self.folder / "examples.jsonl", self.folder / "out.jsonl"
        examples.write_text("".join(json.dumps({"x": floats(i)}) + "\n" for i in range(40)))
        words = ["batch", PROGRAMS / "batches.ts", "--entry", "add_total", "--examples", examples]
        words += ["--device", "cuda", "--batch-size", 4]
        expected = tsi(*words).stdout
        done = tsi(*words, "--out", out, CUDA_HOST_FAIL_AT="9")
        self.assertEqual(done.returncode, 1)
        self.assertIn("CUDA failed", done.stderr)
        self.assertEqual(out.read_text().splitlines(), expected.splitlines()[:16])
        self.assertEqual(tsi(*words, "--out", out, "--resume").returncode, 0)
        self.assertEqual(out.read_text(), expected)


class Quantized(InFolder):
    def test_products_round_as_the_cpus_do(self):
        weights = self.weights({"weight": [67, 70], "bias": [67], "experts": [2, 67, 70]})
        for entry in ("layer", "stacked", "expert", "sliding"):
            for counts in ([1], [2, 0, 1], [5, 5, 1, 6] if entry == "sliding" else [5, 5, 1, 30]):
                examples = [{"count": count} for count in counts]
                rounded = batch("quantized.ts", entry, examples, weights, "--quantize", "int8")
                self.assertIn("result", rounded[0])
                expected = batch("quantized.ts", entry, examples, weights, "--quantize", "int8", device="cpu")
                self.assert_close(rounded, expected)
                with self.assertRaises(AssertionError):
                    self.assert_close(rounded, batch("quantized.ts", entry, examples, weights))


class Devices(unittest.TestCase):
    def test_where_tensors_are(self):
        gpu, cpu = "cuda:0", "cpu"
        expected = [gpu, cpu, gpu, cpu, gpu, gpu, cpu, cpu, cpu, gpu, cpu, gpu, gpu, cpu]
        lines = batch("devices.ts", "places", [{"x": [1.0]}, {"x": [1.0, 2.0]}])
        self.assertEqual(lines, [{"result": expected}] * 2)

    def test_two_devices_are_an_error_that_names_both(self):
        (line,) = batch("devices.ts", "mixed", [{"x": [1.0, 2.0]}])
        self.assertIn("cuda:0 and cpu", line["error"])

    def test_an_index_out_of_range_fails_its_own_example(self):
        lines = batch("devices.ts", "look_up", [{"x": [4, 5], "index": [index]} for index in (1, 7, -2)])
        self.assertEqual([lines[0]["result"]["data"], lines[2]["result"]["data"]], [[5], [4]])
        self.assertIn("index 7 is out of range", lines[1]["error"])

    def test_a_batch_that_does_not_fit_is_split(self):
        sizes = [200, 201, 202, 2000, 203, 204]
        lines = batch("devices.ts", "outer_sum", [{"n": n} for n in sizes], CUDA_HOST_MEMORY=str(1 << 20))
        for n, line in zip(sizes, lines, strict=True):
            if n < 2000:
                self.assertEqual(line["result"]["data"], (n * (n - 1) // 2) ** 2)
            else:
                self.assertIn("out of memory", line["error"])

    def test_a_second_device(self):
        (line,) = batch("devices.ts", "look_up", [{"x": [4, 5], "index": [1]}], device="cuda:1", CUDA_HOST_DEVICES="2")
        self.assertEqual(line["result"]["data"], [5])
        self.assertIn("\ncuda:1  host stand-in", tsi("devices", CUDA_HOST_DEVICES="2").stdout)


class Refusals(InFolder):
    def run_on(self, device, **settings):
        return tsi("run", PROGRAMS / "batches.ts", "--entry", "add_total", "x=[1.0]", "--device", device, **settings)

    def assert_refused(self, advice, **settings):
        done = self.run_on("cuda", **settings)
        self.assertEqual(done.returncode, 2)
        self.assertIn(advice, done.stderr)
        self.assertIn(advice, tsi("devices", **settings).stdout)

    def install_program_alone(self):
        (self.folder / "bin").mkdir()
        return shutil.copy(TSI, self.folder / "bin")

    def test_no_driver(self):
        self.assert_refused("no NVIDIA driver was found: install one", CUDA_HOST_DEVICES="-1")

    def test_no_device(self):
        self.assert_refused("no CUDA device was found: check", CUDA_HOST_DEVICES="0")

    def test_no_such_index(self):
        done = self.run_on("cuda:3")
        self.assertEqual(done.returncode, 2)
        self.assertIn("there is no device cuda:3: this machine has 1", done.stderr)

    def test_an_old_toolkit_is_passed_over(self):
        nvcc = self.folder / "nvcc"
        nvcc.write_text("#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
        nvcc.chmod(0o755)
        command = ["make", "--dry-run", "-C", PROGRAMS.parents[2], f"NVCC={nvcc}", f"BUILD={self.folder / 'build'}"]
        environment = {"PATH": os.environ["PATH"]}
        plan = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
        self.assertIn("building without CUDA: the CUDA back end needs nvcc 12.5 or later", plan)
        self.assertNotIn(".cu ", plan)
        asked = subprocess.run([*command, "cuda"], env=environment, capture_output=True, text=True, check=False)
        self.assertIn("is 11.8", asked.stderr)

    def test_no_back_end(self):
        self.assert_refused("run `make cuda`", program=self.install_program_alone())

    def test_damaged_back_end(self):
        program = self.install_program_alone()
        (self.folder / "bin" / "libtsi-cuda.so").write_text("not a library")
        self.assert_refused("cannot load the CUDA back end", program=program)

    def test_installed_back_end(self):
        program = self.install_program_alone()
        (self.folder / "lib" / "tsi").mkdir(parents=True)
        shutil.copy(TSI.parent / "libtsi-cuda.so", self.folder / "lib" / "tsi")
        self.assertEqual(self.run_on("cuda", program=program).stdout, "tensor([2.])\n")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
