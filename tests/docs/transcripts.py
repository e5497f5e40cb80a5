#!/usr/bin/env python3
"""Runs the commands that the manual shows, and compares their output with what it shows.

Each page gets an empty folder, with a link to examples/, and tsi on the path. Its blocks are taken in order:
- A block that follows the words "as `NAME`:" is saved under that name.
- In a `console` block, a line that starts with `$ ` is a command, and the lines up to the next are its standard output
  and error. `...` stands for any text within a line, and by itself for any lines. The number of a value in the IR,
  as in `x%12`, stands for any other.
- In a `console timed` block, a number with a decimal point stands for any other, however it is aligned.
"""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pages import ROOT, Block, all_pages, read_blocks

FILE_NAME = re.compile(r"\bas\s+`([\w.]+)`:\s*\Z")
VALUE_NUMBER = re.compile(r"%\d+")
MEASURE = re.compile(r" *\d+\.\d+")
TIMEOUT_SECONDS = 120


@dataclass
class Command:
    text: str
    line: int
    shown: list[str]
    is_timed: bool


def read_commands(block: Block) -> list[Command]:
    commands: list[Command] = []
    for number, line in enumerate(block.body.splitlines(), block.line):
        if line.startswith("$ "):
            commands.append(Command(line[2:], number, [], "timed" in block.info))
        else:
            commands[-1].shown.append(line)
    return commands


def line_pattern(line: str) -> str:
    if line == "...":
        return r"(?:.*\n)*"
    return ".*".join(map(re.escape, line.split("..."))) + r"\n"


def without_noise(line: str, is_timed: bool) -> str:
    line = VALUE_NUMBER.sub("%", line)
    return MEASURE.sub("#", line) if is_timed else line


def is_as_shown(command: Command, output: list[str]) -> bool:
    pattern = "".join(line_pattern(without_noise(line, command.is_timed)) for line in command.shown)
    printed = "".join(without_noise(line, command.is_timed) + "\n" for line in output)
    return re.fullmatch(pattern, printed) is not None


def run_page(page: Path, tsi: Path) -> Iterator[tuple[Command, list[str]]]:
    """Each command of the page, with its output."""
    environment = {**os.environ, "PATH": f"{tsi.parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "examples").symlink_to(ROOT / "examples")
        for block in read_blocks(page.read_text()):
            if name := FILE_NAME.search(block.lead):
                Path(folder, name[1]).write_text(block.body)
            if "console" not in block.info:
                continue
            for command in read_commands(block):
                process = subprocess.run(
                    ["bash", "-c", command.text],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    timeout=TIMEOUT_SECONDS,
                )
                yield command, process.stdout.splitlines()


def rewrite(page: Path, stale: list[tuple[Command, list[str]]]) -> None:
    lines = page.read_text().splitlines()
    for command, output in reversed(stale):
        lines[command.line : command.line + len(command.shown)] = output
    page.write_text("\n".join(lines) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tsi", type=Path, default=ROOT / "build/tsi")
    parser.add_argument("--update", action="store_true", help="put the whole output in place of any that differs")
    options = parser.parse_args()

    total = failed = 0
    for page in all_pages():
        if page == ROOT / "README.md":  # Its commands install and download, so .ci/readme runs them.
            continue
        results = list(run_page(page, options.tsi.resolve()))
        stale = [(command, output) for command, output in results if not is_as_shown(command, output)]
        for command, output in stale:
            print(f"{page.relative_to(ROOT)}:{command.line}: $ {command.text}")
            print("\n".join(difflib.unified_diff(command.shown, output, "shown", "printed", lineterm="")))
        if options.update and stale:
            rewrite(page, stale)
        total += len(results)
        failed += len(stale)
    print(f"{total - failed} passed, {failed} {'rewritten' if options.update else 'failed'}")
    return total == 0 or (failed > 0 and not options.update)


if __name__ == "__main__":
    sys.exit(main())
