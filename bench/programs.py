"""Times `tsi batch` and a loop over `torch.jit.script` on conformance programs, with random data of realistic size."""

import json
import tempfile
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch.utils.flop_counter import FlopCounterMode

from common.types import Machine
from harness import options, timing, tsi
from harness.conformance import SUITE, load_source


def weights(shapes):
    """Scaled so that activations keep their size."""
    return {name: torch.randn(shape) / max(1, np.prod(shape[1:])) ** 0.5 for name, shape in shapes.items()}


def layers(shapes):
    biases = {f"{name}.bias": shape[:1] for name, shape in shapes.items()}
    return weights({f"{name}.weight": shape for name, shape in shapes.items()} | biases)


def between(low, high):
    return int(torch.randint(low, high + 1, ()))


def conv1d_audio():
    w = layers({"conv1": (64, 1, 10), "conv2": (64, 64, 5), "depthwise": (64, 1, 3), "out": (12, 64)})
    return {"w": w}, [{"wave": torch.randn(between(8000, 24000))} for _ in range(128)]


def conv2d_image():
    w = layers({"out": (10, 128)})
    for name, channels in ("stem", 3), ("block1", 32), ("block2", 32):
        w |= weights({f"{name}.weight": (32, channels, 3, 3)})
        w |= {f"{name}.{part}": torch.rand(32) + 0.5 for part in ("mean", "var", "scale", "shift")}
    return {"w": w}, [{"image": torch.rand(between(48, 128), between(48, 128), 3) * 255} for _ in range(128)]


def attention_pool():
    w = layers({"attend": (128, 256), "out": (192, 512)}) | {"context": torch.randn(128) / 11}
    return {"w": w}, [{"frames": torch.randn(between(20, 200), 256)} for _ in range(512)]


def mixture_of_experts():
    w = weights({"router": (8, 256)}) | {"up": torch.randn(8, 512, 256) / 16, "down": torch.randn(8, 256, 512) / 22}
    return {"w": w}, [{"x": torch.randn(between(8, 64), 256)} for _ in range(256)]


def message_passing():
    w = layers({"input": (64, 16), "graph": (2, 128)}) | {"node": torch.randn(64) / 8}
    w |= {name: torch.randn(3, 64, 128) / 11 for name in ("message", "update")}
    atoms = [between(8, 50) for _ in range(1024)]
    return {"w": w}, [{"x": torch.randn(n, 16), "edge_index": torch.randint(n, (2, 2 * n))} for n in atoms]


def kalman_filter():
    identity = torch.eye(4)
    model = {"transition": identity + 0.1 * identity.roll(2, 1).triu(), "observation": torch.randn(3, 4)}
    model |= {"prior.mean": torch.zeros(4), "prior.covariance": identity, "process_noise": 0.01 * identity}
    model |= {"sensor_noise": torch.full((3,), 0.1)}
    tracks = [torch.randn(between(20, 100), 3, dtype=torch.float64) for _ in range(64)]
    examples = [{"readings": track.masked_fill(torch.rand(track.shape) < 0.1, torch.nan)} for track in tracks]
    return {"model": {name: tensor.double() for name, tensor in model.items()}}, examples


PROGRAMS = [conv1d_audio, conv2d_image, attention_pool, mixture_of_experts, message_passing, kalman_filter]


def write_inputs(folder, shared, examples):
    """Returns them as arguments for tsi."""
    for name, tensors in shared.items():
        safetensors.torch.save_file(tensors, folder / f"{name}.safetensors")
    with open(folder / "examples.jsonl", "w") as lines:
        for index, example in enumerate(examples):
            for name, tensor in example.items():
                np.save(folder / f"{index}.{name}.npy", tensor.numpy())
            print(json.dumps({name: f"{index}.{name}.npy" for name in example}), file=lines)
    return [f"{name}={folder / name}.safetensors" for name in shared] + ["--examples", folder / "examples.jsonl"]


def product_flops(forward, shared, examples):
    with FlopCounterMode(display=False) as counter:
        for example in examples:
            forward(**example, **shared)
    return counter.get_total_flops()


def measure(make, machine, args):
    torch.manual_seed(0)
    shared, examples = make()
    program = SUITE / f"programs/{make.__name__}.ts"
    eager = load_source(program).forward
    scripted = torch.jit.script(eager)
    with torch.inference_mode():
        peer = timing.median_seconds(machine, lambda: [scripted(**each, **shared) for each in examples], args.repeat)
    with tempfile.TemporaryDirectory() as scratch:
        files = [*write_inputs(Path(scratch), shared, examples), "--out", Path(scratch) / "out.safetensors"]
        own = tsi.median_seconds([args.tsi, "batch", program, *files, "--threads", machine.threads], args.repeat)
    share = product_flops(eager, shared, examples) / own / timing.sgemm_peak(machine)
    figures = f"{len(examples)} | {peer:.3f} | {own:.3f} | {peer / own:.1f}x | {share:.0%}"
    print(f"| `{make.__name__}` | {figures} |", flush=True)


def main():
    programs = {make.__name__: make for make in PROGRAMS}
    parser = options.parser(__doc__, programs)
    options.add_threads(parser)
    args = options.parse(parser, programs)
    torch.set_num_threads(args.threads)
    print("| Program | Examples | Loop, s | tsi, s | Ratio | Of the peak |\n| --- | --- | --- | --- | --- | --- |")
    for name in args.names:
        measure(programs[name], Machine("cpu", args.threads), args)


if __name__ == "__main__":
    main()
