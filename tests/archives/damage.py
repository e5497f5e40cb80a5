"""Damages archives, exported programs and checkpoints at random. tsi must refuse each, or fail in an orderly way.

A third of the trials change the file's own bytes or cut it short. The zip checksums catch most of those, so the rest
change a pickle, the code or the JSON and zip it up again. It needs only Python. Give it a build with sanitizers.
"""

import argparse
import io
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
CHECKPOINTS = HERE.parent / "checkpoints"
EXPORTED = HERE.parent / "conformance/exported"
QUANTIZED = HERE.parent / "conformance/quantized"
SANITIZER_STATUS = 99
TOKEN = re.compile(rb"[A-Za-z_][\w.]*|\d+\.?\d*|\"[^\"\n]*\"")
STATEMENT = re.compile(rb"^    (?!\w+: ).*", re.MULTILINE)
ODD_TOKENS = [b"None", b"-1", b"0", b"9223372036854775807", b"[]", b"()", b"self", b"Any", b"uninitialized(Tensor)"]
ODD_VALUES = [None, True, -1, 0, 2**63 - 1, -(2**63), 0.5, "", "a.b", [], {}, {"as_none": True}, {"as_tensors": []}]


def change_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8]) if data else 0):
        at = rng.randrange(len(data))
        data[at] = rng.choice([data[at] ^ 1 << rng.randrange(8), rng.randrange(256), rng.choice(data), 0, 255])
    return bytes(data)


def change_code(rng, code):
    """Keeps the syntax whole more often than not, so that the damage gets past the parser."""
    lines = code.split(b"\n")
    if rng.random() < 0.2:
        lines[rng.randrange(len(lines))] = rng.choice([b"", rng.choice(lines)])
        return b"\n".join(lines)
    within_bodies = rng.random() < 0.8
    stretches = STATEMENT.finditer(code) if within_bodies else re.finditer(rb".+", code)
    tokens = [token for stretch in stretches for token in TOKEN.finditer(code, *stretch.span())]
    if not tokens:
        return code
    old = rng.choice(tokens)
    new = rng.choice(ODD_TOKENS) if rng.random() < 0.3 else rng.choice(tokens).group()
    return code[: old.start()] + new + code[old.end() :]


def places_within(value):
    """(container, key) for each part of a JSON value."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    return [place for key in keys for place in [(value, key), *places_within(value[key])]]


def change_json(rng, text):
    """Drops a part, or puts another in its place. Most often that has the same key, so that it gets past the checks."""
    whole = json.loads(text)
    for graph, key in places_within(whole):
        if key == "tensor_values" and rng.random() < 0.8:  # Most of the text, and little of it is read.
            graph[key] = dict(list(graph[key].items())[:20])
    places = [(container, key) for container, key in places_within(whole) if container[key] not in ({}, [])]
    container, key = rng.choice(places or [(whole, "config")])
    chance = rng.random()
    if chance < 0.15:
        del container[key]
    elif chance < 0.4:
        container[key] = rng.choice(ODD_VALUES)
    elif chance < 0.5 and isinstance(container[key], str):
        container[key] = change_code(rng, container[key].encode()).decode()
    else:
        alike = [other[key] for other, other_key in places if other_key == key]
        container[key] = json.loads(json.dumps(rng.choice(alike or ODD_VALUES)))
    return json.dumps(whole).encode()


def change_entry(rng, archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as old:
        entries = {name: old.read(name) for name in old.namelist()}
    ending = rng.choice([".py", ".py", ".py", "data.pkl", "data.pkl", ""])
    if any(name.endswith(".json") for name in entries):
        ending = rng.choice([".json", ".json", ".json", ""])
    elif not any(name.endswith(ending) for name in entries):
        ending = "data.pkl"
    names = [name for name in entries if name.endswith(ending)]
    name = rng.choices(names, [len(entries[name]) + 1 for name in names])[0]
    if rng.random() < 0.05:
        entries[name] = entries[name][: rng.randrange(len(entries[name]) + 1)]
    else:
        entries[name] = {".py": change_code, ".json": change_json}.get(ending, change_bytes)(rng, entries[name])
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as new:
        for name, data in entries.items():
            new.writestr(name, data)
    return out.getvalue()


def damage(rng, archive):
    chance = rng.random()
    if chance < 0.08:
        return archive[: rng.randrange(len(archive))]
    has_checksums = archive.startswith(b"PK") and zipfile.ZipFile(io.BytesIO(archive)).testzip() is None
    return change_entry(rng, archive) if has_checksums and chance >= 0.33 else change_bytes(rng, archive)


def find_calls(folder):
    """(archive, entry, examples), from NAME.pt with NAME.ENTRY.jsonl, or NAME.ts or NAME.pt2 with NAME.cases.jsonl."""
    calls = []
    for path in sorted(folder.glob("*.jsonl")):
        name, entry = path.stem.split(".", 1)
        if entry != "cases":
            calls.append((folder / f"{name}.pt", entry, path.read_text()))
            continue
        cases = [json.loads(line) for line in path.read_text().splitlines()]
        for entry in sorted({case["entry"] for case in cases}):
            examples = "".join(json.dumps(case["args"]) + "\n" for case in cases if case["entry"] == entry)
            exported = folder / f"{name}.pt2"
            calls.append((exported if exported.exists() else folder / f"{name}.ts", entry, examples))
    return [call for call in calls if zipfile.is_zipfile(call[0])]  # A suite may hold source too.


def trial(tsi, calls, seed):
    """The exit status, and what went wrong or None."""
    rng = random.Random(seed)
    archive, entry, examples = rng.choice(calls)
    is_checkpoint = rng.random() < 0.3
    if is_checkpoint:
        archive = rng.choice(sorted(CHECKPOINTS.glob("*.pt")))
    damaged = damage(rng, archive.read_bytes())
    arguments = ["batch", "--entry", entry, "--examples", "-", "--max-steps", "10000", "--max-memory", "500M"]
    if rng.random() < 0.2:
        arguments = ["check"] if rng.random() < 0.5 else [*arguments, "--no-passes"]
    options = f"exitcode={SANITIZER_STATUS}:allocator_may_return_null=1"
    environment = os.environ | {"ASAN_OPTIONS": options, "UBSAN_OPTIONS": options}
    with tempfile.NamedTemporaryFile(suffix=".pt") as file:
        Path(file.name).write_bytes(damaged)
        command = [tsi, arguments[0], file.name, *arguments[1:]]
        if is_checkpoint:
            arguments = ["run", str(CHECKPOINTS / "show.ts"), "--entry", "sums", "--max-memory", "500M"]
            command = [tsi, *arguments, f"w={file.name}"]
        try:
            done = subprocess.run(command, input=examples.encode(), capture_output=True, env=environment, timeout=60)
            status, output = done.returncode, done.stderr + done.stdout
        except subprocess.TimeoutExpired:
            status, output = None, b"it did not end"
    if status in (0, 1, 2) and b"internal error" not in output:
        return status, None
    kept = Path(tsi).parent / f"damaged_{seed}.pt"
    kept.write_bytes(damaged)
    report = output[:1500].decode(errors="replace")
    return status, f"seed {seed}: {archive.name}, kept as {kept}, with {' '.join(arguments)}: status {status}\n{report}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[HERE, EXPORTED, QUANTIZED], type=Path)
    parser.add_argument("--tsi", default="build/tsi")
    parser.add_argument("--count", default=300, type=int)
    parser.add_argument("--seed", default=0, type=int, help="of the first trial")
    options = parser.parse_args()
    calls = [call for folder in options.folders for call in find_calls(folder)]
    seeds = range(options.seed, options.seed + options.count)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda seed: trial(options.tsi, calls, seed), seeds))
    faults = [fault for _, fault in outcomes if fault]
    for fault in faults:
        print("FAIL", fault)
    statuses = [status for status, _ in outcomes]
    print(f"{statuses.count(2)} were refused, {statuses.count(1)} failed while running, {statuses.count(0)} ran")
    print(f"{len(outcomes) - len(faults)} passed, {len(faults)} failed")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
