"""Times SmolLM2 in three forms: the program of the `chat` rows, examples/llama.py, and that module's exported step.

FOLDER holds config.json and model.safetensors of HuggingFaceTB/SmolLM2-135M-Instruct. The forms take turns, and each
time is the best of its turns. All three must give the same tokens.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

BENCH = Path(__file__).resolve().parent
EXAMPLES = BENCH.parent / "examples"
sys.path.insert(0, str(EXAMPLES))
from llama import KVCache, Llama  # noqa: E402

NEW_TOKENS, NO_TOKEN = 64, -1


class MaskedCache(KVCache):
    """An export cannot branch on a length, so a mask serves the prompt and the later tokens alike."""

    def __init__(self, key: Tensor, value: Tensor) -> None:
        self.seen = key, value

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        assert self.seen is not None
        key, value = torch.cat([self.seen[0], key], 1), torch.cat([self.seen[1], value], 1)
        self.seen = key, value
        positions = torch.arange(key.size(1))
        mask = positions <= positions[:, None].narrow(0, key.size(1) - query.size(1), query.size(1))
        return F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)


class Step(nn.Module):
    def __init__(self, llama: Llama, heads: int, width: int) -> None:
        super().__init__()
        self.llama = llama
        layers = len(llama.model.layers)
        self.register_buffer("empty_cache", llama.lm_head.weight.new_zeros(layers, heads, 0, width))

    def forward(
        self, ids: Tensor, keys: list[Tensor], values: list[Tensor]
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        caches = [MaskedCache(key, value) for key, value in zip(keys, values, strict=True)]
        logits = self.llama(ids, caches)
        seen = [cache.seen for cache in caches if cache.seen is not None]
        return logits, [key for key, _ in seen], [value for _, value in seen]


def export_step(folder: Path, config: dict, path: Path) -> None:
    llama = Llama(**config).eval()
    llama.load_state_dict(load_file(folder / "model.safetensors"), strict=False)
    heads, width = config["num_key_value_heads"], config["hidden_size"] // config["num_attention_heads"]
    keys, values = ([llama.lm_head.weight.new_zeros(heads, 7, width) for _ in llama.model.layers] for _ in range(2))
    seen = [{1: torch.export.Dim.AUTO}] * len(keys)
    shapes = {0: torch.export.Dim.AUTO}, seen, seen
    with torch.no_grad():
        program = torch.export.export(Step(llama, heads, width), (torch.arange(5), keys, values), dynamic_shapes=shapes)
    torch.export.save(program, path)


def write_prompts(path: Path, count: int) -> None:
    chooser = random.Random(1)
    rows = [[chooser.randrange(1000, 20000) for _ in range(chooser.randint(12, 40))] for _ in range(count)]
    path.write_text("".join(json.dumps({"ids": ids}) + "\n" for ids in rows))


def run(tsi: str, words: list[str], scratch: Path) -> tuple[float, list[list[int]]]:
    stats = scratch / "stats.json"
    options = ["--examples", str(scratch / "prompts.jsonl"), "--repeat", "3", "--stats", str(stats)]
    done = subprocess.run([tsi, "batch", *words, *options], stdout=subprocess.PIPE, text=True, check=True)
    results = [json.loads(line)["result"] for line in done.stdout.splitlines()]
    tokens = [result["data"] if isinstance(result, dict) else result for result in results]
    return min(json.loads(stats.read_text())["compute_seconds"][1:]), tokens


def report(tsi: str, forms: dict[str, list[str]], count: int, turns: int, scratch: Path) -> None:
    write_prompts(scratch / "prompts.jsonl", count)
    runs = [{name: run(tsi, words, scratch) for name, words in forms.items()} for _ in range(turns)]
    expected, *others = (tokens for _, tokens in runs[0].values())
    if any(tokens != expected for tokens in others):
        raise SystemExit("the forms give different tokens")
    first, *later = (min(turn[name][0] for turn in runs) for name in forms)
    cells = [f"{seconds:.2f}: {seconds / first:.2f}x" for seconds in later]
    print(f"| {count} | {first:.2f} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tsi", default="build/tsi")
    parser.add_argument("--step", type=Path, default=Path("build/llama_step.pt2"), help="exported if it is not there")
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    config = json.loads((options.folder / "config.json").read_text()) | {"eos_token_id": NO_TOKEN}
    if not options.step.exists():
        export_step(options.folder, config, options.step)
    weights = options.folder / "model.safetensors"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "config.json").write_text(json.dumps(config))
        files = ["--config", str(scratch / "config.json"), "--weights", str(weights)]
        forms = {
            "Functions": [str(BENCH / "models/programs/smollm.ts"), f"w={weights}", f"new_tokens={NEW_TOKENS}"],
            "Module": [str(EXAMPLES / "llama.py"), *files, "--entry", "generate", f"max_tokens={NEW_TOKENS}"],
            "Exported step": [str(BENCH / "llama_loop.py"), f"step={options.step}", f"max_tokens={NEW_TOKENS}"],
        }
        print(f"| Prompts | {' | '.join(f'{form}, s' for form in forms)} |\n| --- | --- | --- | --- |")
        for count in 1, 32:
            report(options.tsi, forms, count, options.turns, scratch)


if __name__ == "__main__":
    main()
