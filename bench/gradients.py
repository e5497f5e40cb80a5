"""Times per-example gradients in `tsi batch` and in PyTorch, and checks that they agree."""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from common.types import Machine, Weights
from harness import options, timing, tsi
from harness.conformance import load_source

PROGRAM = Path(__file__).with_suffix(".ts")
EXAMPLES = 512
CHUNKS = [16, 64, EXAMPLES]
WEIGHTS = {
    "mlp": [[128, 784], [128, 128], [10, 128]],
    "convnet": [[16, 1, 3, 3], [32, 16, 3, 3], [10, 32 * 7 * 7]],
    "rnn": [[128, 32], [128, 128], [10, 128]],
}


def make_weights(name: str) -> Weights:
    weights = {}
    for layer, shape in enumerate(WEIGHTS[name], 1):
        weights[f"w{layer}"] = torch.randn(shape) / torch.Size(shape[1:]).numel() ** 0.5
        weights[f"b{layer}"] = torch.randn(shape[0]) / 10
    return weights


def make_input(name: str) -> Tensor:
    return torch.randn({"mlp": [784], "convnet": [1, 28, 28], "rnn": [int(torch.randint(5, 61, [])), 32]}[name])


def in_pytorch(
    args: argparse.Namespace, name: str, w: Weights, xs: list[Tensor], labels: Tensor
) -> tuple[float, Weights]:
    """Its time, as a loop if the inputs are ragged and else under vmap at its best chunk size; the last gradients."""

    def median_seconds(work: Callable[[], object]) -> float:
        return timing.median_seconds(Machine("cpu", args.threads), work, args.repeat)

    loss = getattr(load_source(PROGRAM), f"{name}_loss")
    last = torch.func.grad(loss)(w, xs[-1], labels[-1])
    if name == "rnn":
        tracked = {key: weight.clone().requires_grad_() for key, weight in w.items()}
        leaves = list(tracked.values())
        pairs = list(zip(xs, labels, strict=True))
        return median_seconds(lambda: [torch.autograd.grad(loss(tracked, *pair), leaves) for pair in pairs]), last
    mapped, stacked = torch.vmap(torch.func.grad(loss), in_dims=(None, 0, 0)), torch.stack(xs)

    def in_chunks(size: int) -> float:
        pairs = list(zip(stacked.split(size), labels.split(size), strict=True))
        return median_seconds(lambda: [mapped(w, *pair) for pair in pairs])

    return min(map(in_chunks, CHUNKS)), last


def in_tsi(args: argparse.Namespace, name: str, w: Weights, xs: list[Tensor], labels: Tensor) -> tuple[float, Weights]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        save_file(w, folder / "w.safetensors")
        lines = [json.dumps({"x": x.tolist(), "label": int(label)}) for x, label in zip(xs, labels, strict=True)]
        (folder / "examples.jsonl").write_text("\n".join(lines))
        out = folder / "out.safetensors"
        files = [f"w={folder / 'w.safetensors'}", "--examples", folder / "examples.jsonl", "--out", out]
        command = [args.tsi, "batch", PROGRAM, "--entry", name, "--threads", args.threads, *files]
        seconds = tsi.median_seconds(command, args.repeat)
        gradients = load_file(out)
        return seconds, {key: gradients[f"{len(xs) - 1}.{key}"].clone() for key in w}


def main() -> None:
    parser = options.parser(__doc__, WEIGHTS)
    options.add_threads(parser)
    args = options.parse(parser, WEIGHTS)
    torch.set_num_threads(args.threads)
    for name in args.names:
        torch.manual_seed(0)
        w, xs, labels = make_weights(name), [make_input(name) for _ in range(EXAMPLES)], torch.randint(10, [EXAMPLES])
        ours, got = in_tsi(args, name, w, xs, labels)
        theirs, wanted = in_pytorch(args, name, w, xs, labels)
        torch.testing.assert_close(got, wanted, rtol=1e-3, atol=1e-4)
        print(f"{name}: tsi {ours * 1000:.1f} ms, PyTorch {theirs * 1000:.1f} ms, {theirs / ours:.2f} times as fast")


if __name__ == "__main__":
    main()
