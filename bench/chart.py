"""Draws one of the README's charts, from a file that either benchmark's --json wrote."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt


def seconds_by_row(rows):
    """Names, tsi's seconds and the best peer's."""
    for row in rows:
        if "best_peer" in row:
            yield row["row"], row["seconds"]["tsi"], row["seconds"][row["best_peer"]]
        else:
            times = {name: outcome["seconds"] for name, outcome in row["outcomes"].items()}
            yield row["workload"], times.pop("tsi"), min(filter(None, times.values()))


def main():
    rows = json.loads(Path(sys.argv[1]).read_text())["rows"]
    names, own, best = zip(*seconds_by_row(rows), strict=True)
    if "best_peer" in rows[0]:
        path, peers = "docs/models.svg", "best of ONNX Runtime, OpenVINO, llama.cpp and others"
    else:
        path, peers = "docs/speed.svg", "best of PyTorch, JAX and ONNX Runtime"
    places = range(len(rows))

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tsi", "font.family": "sans-serif"})
    figure, axes = plt.subplots(figsize=(7.5, 3), layout="constrained")
    axes.bar([at - 0.2 for at in places], best, 0.4, color="#b0b7bf", label=peers)
    bars = axes.bar([at + 0.2 for at in places], own, 0.4, color="#1f6feb", label="tsi batch")
    axes.bar_label(bars, [f"{peer / seconds:.1f}x" for peer, seconds in zip(best, own, strict=True)])
    axes.set_xticks(places, names)
    axes.set_ylabel("seconds (less is better)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(path, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))


if __name__ == "__main__":
    main()
