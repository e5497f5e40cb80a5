"""Times the examples' modules against the same models written as functions, on their real weights.

Times are CPU seconds of whole processes on one thread, which other work on the machine disturbs least.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
FIRST_RUNS = EXTRA_PASSES = 3
NEW_TOKENS = 16


@dataclass
class Usage:
    user: float
    total: float
    megabytes: float


@dataclass
class Row:
    name: str
    functions: list[str]
    module: list[str]
    example_count: int
    generates: bool


def usage_of(command: list[str]) -> Usage:
    timed = ["time", "--format", "%U %S %M", *command, "--threads", "1"]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return Usage(user, user + system, kilobytes / 1024)


def write_examples(path: Path, count: int) -> None:
    chooser = random.Random(0)
    rows = [[chooser.randrange(1000, 20000) for _ in range(chooser.randint(4, 40))] for _ in range(count)]
    path.write_text("".join(json.dumps({"ids": ids}) + "\n" for ids in rows))


def measure(tsi: str, row: Row, words: list[str], examples: Path) -> tuple[float, float, float]:
    """Seconds and megabytes to a first result, and seconds for a later pass over the examples."""
    alone = [tsi, "run", *words, f"ids={list(range(1000, 1010))}", *["max_tokens=1"] * row.generates]
    first = min((usage_of(alone) for _ in range(FIRST_RUNS)), key=lambda usage: usage.total)
    batch = [tsi, "batch", *words, "--examples", str(examples), *[f"max_tokens={NEW_TOKENS}"] * row.generates]
    once, often = usage_of(batch), usage_of([*batch, "--repeat", str(1 + EXTRA_PASSES)])
    return first.total, first.megabytes, (often.user - once.user) / EXTRA_PASSES


def report(tsi: str, row: Row, examples: Path, repeat: int) -> None:
    write_examples(examples, row.example_count)
    runs = [[measure(tsi, row, words, examples) for words in (row.functions, row.module)] for _ in range(repeat)]
    cells = [row.name]
    # Page faults make a first result vary severalfold, and only upwards.
    for figure, (digits, summary) in enumerate([(2, min), (0, min), (2, statistics.median)]):
        functions, module = (summary([run[form][figure] for run in runs]) for form in (0, 1))
        cells.append(f"{functions:.{digits}f}, {module:.{digits}f}: {module / functions:.2f}x")
    print(f"| {' | '.join(cells)} |", flush=True)


def forms(folder: Path, functions: Path, module: str, *options: str) -> tuple[list[str], list[str]]:
    weights = folder / "model.safetensors"
    files = ["--config", str(folder / "config.json"), "--weights", str(weights)]
    return [str(functions), f"w={weights}"], [str(EXAMPLES / module), *files, *options]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsi", default="build/tsi")
    parser.add_argument("--models", type=Path, default=Path("build/models"), help="as `make minilm gpt2` fills it")
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument(
        "--llama",
        nargs=2,
        type=Path,
        action="append",
        default=[],
        metavar=("SCRIPT", "FOLDER"),
        help="a row for llama.py on the files in FOLDER, against a script's forward(ids, w, max_tokens)",
    )
    options = parser.parse_args()
    embedder = options.models / "sentence-transformers/all-MiniLM-L6-v2"
    generator = options.models / "distilbert/distilgpt2"
    rows = [
        Row("MiniLM", *forms(embedder, EXAMPLES / "minilm.ts", "minilm.py", "--module", "Embedder"), 128, False),
        Row("GPT-2", *forms(generator, EXAMPLES / "gpt2.ts", "gpt2.py", "--entry", "generate"), 8, True),
    ]
    for script, folder in options.llama:
        rows.append(Row(folder.name, *forms(folder, script, "llama.py", "--entry", "generate"), 8, True))
    print("Each cell has the figure of the functions, that of the module, and their ratio.\n")
    print("| Model | First result, s | Its peak memory, MB | A later pass, s |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows:
            report(options.tsi, row, Path(scratch, "examples.jsonl"), options.repeat)


if __name__ == "__main__":
    main()
