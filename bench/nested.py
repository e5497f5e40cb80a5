"""Times one call of a minimal `linear` on a nested tensor, in tsi and in PyTorch."""

import tempfile
from functools import partial
from pathlib import Path

import torch

from common.types import Machine
from harness import options, timing, tsi

CALLS = 20000
# Each call takes the last one's result, so that none can be moved out of the loop.
PROGRAM = """
import torch
import torch.nn.functional as F

def forward(calls: int, layout: int = torch.strided) -> torch.Tensor:
    x = torch.nested.nested_tensor([torch.ones(2, 4), torch.ones(3, 4)], layout=layout)
    weight, bias = torch.eye(4) / 2, torch.ones(4)
    for _ in range(calls):
        x = F.linear(x, weight, bias)
    return x.unbind()[1]
"""


def main():
    args = options.parse(options.parser(__doc__))
    torch.set_num_threads(1)
    script = {}
    exec(PROGRAM, script)
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "linear.ts"
        program.write_text(PROGRAM)
        own = tsi.median_seconds([args.tsi, "run", program, f"calls={CALLS}", "--threads", 1], args.repeat) / CALLS
    print(f"| Contender | Microseconds a call | Against tsi |\n| --- | --- | --- |\n| tsi | {own * 1e6:.2f} | |")
    for layout, calls in (torch.strided, CALLS), (torch.jagged, CALLS // 20):
        with torch.inference_mode():
            run = partial(script["forward"], calls, layout)
            peer = timing.median_seconds(Machine("cpu", 1), run, args.repeat) / calls
        print(f"| PyTorch, `{layout}` | {peer * 1e6:.2f} | {peer / own:.1f}x |")


if __name__ == "__main__":
    main()
