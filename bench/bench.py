#!/usr/bin/env python3
"""Time tsi against PyTorch, JAX and ONNX Runtime on programs written for one example."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

import workloads
from common.types import Machine
from harness import dataset, options, peers, report, startup, tsi
from harness.isolation import confine, isolated
from harness.outcome import Outcome, Row
from harness.timing import sgemm_peak


def parse_arguments() -> argparse.Namespace:
    parser = options.parser(__doc__, workloads.NAMES, repeat=3)
    options.add_threads(parser)
    options.add_dataset(parser)
    add = parser.add_argument
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--peers", default=",".join(peers.NAMES), metavar="A,B", help="of %(default)s; or none")
    add("--json", type=Path, metavar="FILE", help="write every measurement there as well")
    add("--startup", action="store_true", help="instead, time whole processes to their first result")
    args = options.parse(parser, workloads.NAMES)

    args.peers = [] if args.peers == "none" else options.chosen(parser, args.peers.split(","), peers.NAMES)
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("this PyTorch finds no CUDA device")
    if args.json and not args.json.parent.is_dir():
        parser.error(f"no such folder: {args.json.parent}")
    return args


def announce(workload: str, contender: str, outcome: Outcome) -> Outcome:
    print(f"{workload} {contender}: {report.note(outcome)}", file=sys.stderr, flush=True)
    return outcome


def measure_row(name: str, machine: Machine, args: argparse.Namespace) -> Row:
    data = dataset.obtain(name, args.seed, args.scale, args.cache, machine)
    outcomes = {
        peer: announce(name, peer, peers.measure(machine, data, peer, args.repeat))
        for peer in args.peers
        if workloads.has_peer(name, peer)
    }
    outcomes["tsi"] = announce(name, "tsi", tsi.measure(machine, data, args.tsi, args.repeat))
    return Row(name, data.reference["examples"], data.reference["flops"], outcomes)


def measure_throughput(machine: Machine, args: argparse.Namespace) -> dict[str, Any]:
    peak = isolated(sgemm_peak, machine)
    rows = [measure_row(name, machine, args) for name in args.names]
    contenders = [name for name in (*peers.NAMES, "tsi") if any(name in row.outcomes for row in rows)]
    print(f"{machine.device}, {machine.threads} threads, seed {args.seed}, scale {args.scale:g}")
    print(report.throughput_table(rows, contenders, peak))
    return {
        "sgemm_peak": peak,
        "rows": [asdict(row) | report.summary([row]) for row in rows],
        "geomean": report.summary(rows),
        "failed": any(row.failed for row in rows),
    }


def measure_startup(machine: Machine, args: argparse.Namespace) -> dict[str, Any]:
    data = dataset.obtain(startup.WORKLOAD, args.seed, args.scale, args.cache, machine)
    outcomes = startup.measure(machine, data, args.tsi, args.repeat)
    for name, outcome in outcomes.items():
        announce("startup", name, outcome)
    print(report.startup_table(outcomes))
    return {
        "startup": {name: asdict(outcome) for name, outcome in outcomes.items()},
        "failed": any(outcome.failure for outcome in outcomes.values()),
    }


def main() -> int:
    args = parse_arguments()
    machine = Machine(args.device, args.threads)
    confine(machine)
    results = (measure_startup if args.startup else measure_throughput)(machine, args)
    if args.json:
        settings = asdict(machine) | {"seed": args.seed, "scale": args.scale, "torch": torch.__version__}
        args.json.write_text(json.dumps(settings | results, indent=1) + "\n")
    return int(results["failed"])


if __name__ == "__main__":
    sys.exit(main())
