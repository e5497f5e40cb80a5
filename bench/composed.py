"""Times the examples that take a saved model: in tsi, in a PyTorch loop over the same function, and batched by hand.

Times are CPU seconds on one thread, the best of three. tsi's are of the whole process, less one that has one example.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
sys.dont_write_bytecode = True
sys.path.insert(0, str(EXAMPLES))
import decode  # noqa: E402
import networks  # noqa: E402
import relax  # noqa: E402

LOOPED = 32  # The loop is timed on this many examples, and scaled.
REPEATS = 3


def read_prompts(step, prompts):
    texts = [torch.tensor([decode.END, *map(decode.token_of, prompt)]) for prompt in prompts]
    tokens = pad_sequence(texts, padding_value=-1)
    scores, state = torch.zeros(len(prompts), networks.CHARACTERS), torch.zeros(len(prompts), step.start.size(1))
    for row in tokens:
        live = (row >= 0).nonzero()[:, 0]
        scores[live], state[live] = step(row[live], state[live])
    return scores, state


@torch.no_grad()
def search_by_hand(step, examples, width, limit=80):
    """A width of 1 is greedy. Finished prompts leave the batch."""
    texts = [example["prompt"] for example in examples]
    scores, state = (x.unsqueeze(1) for x in read_prompts(step, texts))
    live, totals, paths = torch.arange(len(texts)), torch.zeros(len(texts), 1), torch.zeros(len(texts), 1, 0).long()
    for turn in range(limit + 1):
        totals, best = (totals.unsqueeze(2) + scores).flatten(1).topk(width)
        rows, parents, tokens = torch.arange(len(live)).unsqueeze(1), best // scores.size(2), best % scores.size(2)
        paths, state = paths[rows, parents], state[rows, parents]
        going = (tokens[:, 0] != decode.END) & (turn < limit)
        for index, path in zip(live[~going].tolist(), paths[~going, 0].tolist(), strict=True):
            texts[index] += "".join(map(chr, path))
        if not going.any():
            return texts
        live, totals, tokens = live[going], totals[going], tokens[going]
        paths = torch.cat([paths[going], tokens.unsqueeze(2)], 2)
        scores, state = (x.unflatten(0, tokens.shape) for x in step(tokens.flatten(), state[going].flatten(0, 1)))


def relax_by_hand(potential, examples, tolerance=0.02, limit=200):
    """Molecules of one size are stacked, so nothing is padded. Those that have settled leave the batch."""
    results = [None] * len(examples)
    for size in {len(example["elements"]) for example in examples}:
        live = torch.tensor([i for i, example in enumerate(examples) if len(example["elements"]) == size])
        elements, positions = (torch.stack([examples[i][key] for i in live]) for key in ("elements", "positions"))
        for steps in range(limit + 1):
            energies = potential.pair_energies(elements, positions.requires_grad_()).sum((1, 2))
            (slope,) = torch.autograd.grad(energies.sum(), positions)
            going = (slope.abs().amax((1, 2)) >= tolerance) & (steps < limit)
            for index, energy in zip(live[~going].tolist(), energies[~going].tolist(), strict=True):
                results[index] = (energy, steps)
            if not going.any():
                break
            moves = (relax.RATE * slope).clamp(-relax.LONGEST_MOVE, relax.LONGEST_MOVE)
            live, elements, positions = live[going], elements[going], (positions.detach() - moves)[going]
    return results


def timed(work, clock=time.process_time):
    seconds = []
    for _ in range(REPEATS):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return min(seconds), result


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_tsi(command, examples):
    lines = "".join(json.dumps(example, default=torch.Tensor.tolist) + "\n" for example in examples)
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line)["result"] for line in done.stdout.splitlines()]


def agree(one, other):
    return one == other if isinstance(one, str) else abs(one[0] - other[0]) < 1e-3 * (1 + abs(other[0]))


def compare(tsi, function, binding, by_hand, examples):
    source = sys.modules[function.__module__].__file__
    options = ["--entry", function.__name__, "--examples", "-", "--threads", "1", "--strict"]
    command = [tsi, "batch", source, binding, *options]
    start_up, _ = timed(lambda: run_tsi(command, examples[:1]), children_seconds)
    own, results = timed(lambda: run_tsi(command, examples), children_seconds)
    loaded = torch.export.load(binding.partition("=")[2]).module()
    loop, looped = timed(lambda: [function(loaded, **example) for example in examples[:LOOPED]])
    hand, batched = timed(lambda: by_hand(examples))
    same = f"{sum(map(agree, results, looped))} of {len(looped)}, {sum(map(agree, results, batched))} of {len(batched)}"
    seconds = (own - start_up, loop * len(examples) / len(looped), hand)
    print(f"| {function.__name__} | " + " | ".join(f"{s:.3f}" for s in seconds) + f" | {same} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsi", default="build/tsi")
    parser.add_argument("--count", default=512, type=int)
    options = parser.parse_args()
    torch.set_num_threads(1)
    rng, lines = random.Random(0), (EXAMPLES / "sentences.txt").read_text().splitlines()
    prompts = [{"prompt": rng.choice(lines)[: rng.randint(3, 20)]} for _ in range(options.count)]
    print("| Entry | tsi, s | PyTorch loop, s | Batched by hand, s | Same results as the loop; the batch |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        step, potential = (networks.export(name, f"{folder}/{name}.pt2") for name in ("step", "potential"))
        for function, width in ((decode.greedy, 1), (decode.beam, 4)):
            compare(
                options.tsi, function, f"step={folder}/step.pt2", partial(search_by_hand, step, width=width), prompts
            )
        sizes = [rng.randint(3, 12) for _ in range(options.count)]
        molecules = [{"elements": torch.randint(4, (n,)), "positions": torch.randn(n, 3)} for n in sizes]
        binding = f"potential={folder}/potential.pt2"
        compare(options.tsi, relax.relax, binding, partial(relax_by_hand, potential), molecules)


if __name__ == "__main__":
    main()
