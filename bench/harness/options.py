"""The options that every script which times tsi has."""

from __future__ import annotations

import argparse
import os
from collections.abc import Collection
from pathlib import Path

from harness.dataset import default_cache

CORES = len(os.sched_getaffinity(0))


def parser(description: str, names: Collection[str] = (), repeat: int = 5) -> argparse.ArgumentParser:
    """`names` are the things that the script can time."""
    result = argparse.ArgumentParser(description=description)
    add = result.add_argument
    if names:
        add("names", nargs="*", metavar="NAME", help=f"of {', '.join(names)}; all by default")
    add("--tsi", type=Path, default=Path("build/tsi"), help="the program to time; %(default)s by default")
    add("--repeat", type=int, default=repeat, metavar="N", help="timed runs after the warm-up; 3 or more")
    return result


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads",
        type=int,
        choices=range(1, CORES + 1),
        default=CORES,
        metavar="N",
        help="cores for every contender; all by default",
    )


def add_dataset(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="chooses the weights and the examples")
    add("--scale", type=float, default=1.0, metavar="X", help="multiplies the number of examples")
    add("--cache", type=Path, default=default_cache(), metavar="DIR", help="for generated data")


def chosen(parser: argparse.ArgumentParser, given: list[str], known: Collection[str]) -> list[str]:
    """The given names, each once, or all that are known if none is given."""
    if unknown := [name for name in given if name not in known]:
        parser.error(f"unknown name {unknown[0]!r}; choose from {', '.join(known)}")
    return list(dict.fromkeys(given or known))


def parse(parser: argparse.ArgumentParser, names: Collection[str] = ()) -> argparse.Namespace:
    args = parser.parse_args()
    if names:
        args.names = chosen(parser, args.names, names)
    if args.repeat < 3:
        parser.error("--repeat must be at least 3")
    if "seed" in args and (args.seed < 0 or not args.scale > 0):
        parser.error("--seed must be at least 0, and --scale above 0")
    if not args.tsi.is_file():
        parser.error(f"no program at {args.tsi}; `make` builds it")
    args.tsi = args.tsi.absolute()
    return args
