#!/usr/bin/env python3
"""Checks that every #include follows the table of folders in docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def read_table():
    """For each folder, all those that it may use, directly or through another."""
    allowed = {}
    for row in re.findall(r"^\| `(?:src|grammar).*", (ROOT / "docs/architecture.md").read_text(), re.M):
        folders, _, uses = row.strip("|").split("|")
        used = set()
        for name in re.findall(r"[\w/]+", uses):
            used |= allowed[f"src/{name}"]  # So a row can name only those above it.
        for folder in re.findall(r"`(.*?)`", folders):
            allowed[folder] = used | {folder}
    return allowed


def folder_of(path, allowed):
    return next((str(parent) for parent in path.parents if str(parent) in allowed), None)


def find_faults(path, allowed):
    own = folder_of(path, allowed)
    if own is None:
        yield f"{path}: its folder is not in the table"
        return
    for name in re.findall(r'^#include "(\w+/.*)"', (ROOT / path).read_text(), re.M):
        if folder_of(Path("src", name), allowed) not in allowed[own]:
            yield f"{path}: {own} may not include {name}"


def main():
    allowed = read_table()
    suffixes = {".c", ".h", ".cu", ".cuh", ".def", ".y", ".l"}
    paths = [path for top in ("src", "grammar") for path in sorted((ROOT / top).rglob("*")) if path.suffix in suffixes]
    faults = [fault for path in paths for fault in find_faults(path.relative_to(ROOT), allowed)]
    print("\n".join(faults) or f"{len(paths)} files follow the table")
    return len(faults) > 0


if __name__ == "__main__":
    sys.exit(main())
