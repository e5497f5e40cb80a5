"""Draws docs/speed.svg from a file that the benchmark's --json wrote."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt


def main():
    rows = json.loads(Path(sys.argv[1]).read_text())["rows"]
    times = [{name: outcome["seconds"] for name, outcome in row["outcomes"].items()} for row in rows]
    own = [seconds.pop("tsi") for seconds in times]
    best = [min(filter(None, seconds.values())) for seconds in times]
    places = range(len(rows))

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tsi", "font.family": "sans-serif"})
    figure, axes = plt.subplots(figsize=(7.5, 3), layout="constrained")
    axes.bar([at - 0.2 for at in places], best, 0.4, color="#b0b7bf", label="best of PyTorch, JAX and ONNX Runtime")
    bars = axes.bar([at + 0.2 for at in places], own, 0.4, color="#1f6feb", label="tsi batch")
    axes.bar_label(bars, [f"{peer / seconds:.1f}x" for peer, seconds in zip(best, own, strict=True)])
    axes.set_xticks(places, [row["workload"] for row in rows])
    axes.set_ylabel("seconds (less is better)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig("docs/speed.svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))


if __name__ == "__main__":
    main()
