"""Saves graph layers beside this file, and records PyTorch's answers for them and for the sources here."""

import sys
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.export import Dim

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
import record  # noqa: E402


class Convolution(nn.Module):
    def forward(self, adjacency: Tensor, x: Tensor) -> Tensor:
        return torch.sparse.mm(adjacency, x).tanh()


class Given(nn.Module):
    """Its graph comes with each example."""

    def __init__(self):
        super().__init__()
        self.convolution = Convolution()

    def forward(self, edges: Tensor, weights: Tensor, x: Tensor) -> Tensor:
        return self.convolution(torch.sparse_coo_tensor(edges, weights, [x.size(0), x.size(0)]), x)


class Fixed(nn.Module):
    """Its graphs are in the archive."""

    def __init__(self):
        super().__init__()
        self.given = Given()
        self.register_buffer("coordinates", numbers(4, 4).relu().to_sparse())
        self.register_buffer("rows", numbers(3, 4).relu().to_sparse_csr())

    def forward(self, edges: Tensor, weights: Tensor, x: Tensor) -> Tensor:
        return self.rows @ self.given.convolution(self.coordinates, self.given(edges, weights, x)[:4])


def numbers(*shape):
    return torch.randn(shape).round(decimals=2)


def graph(nodes, edges):
    return {"edges": torch.randint(nodes, (2, edges)), "weights": numbers(edges), "x": numbers(nodes, 2)}


def main():
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    graphs = [graph(5, 9), graph(4, 12), graph(7, 0), graph(6, 3)]
    entries = ("products", "parts", "normalized", "aggregated", "gradients")
    cases = [{"entry": entry, "args": args} for entry in entries for args in graphs]
    for entry in ("inferred", "uncoalesced", "outside"):
        cases += [{"entry": entry, "args": {"edges": args["edges"], "weights": args["weights"]}} for args in graphs]
    record.write(HERE / "graphs.ts", cases)
    record.write(HERE / "held.py", [{"entry": "forward", "args": args} for args in graphs])
    first = tuple(graphs[0].values())
    record.write_model(HERE / "scripted.ts", torch.jit.save, torch.jit.script(Fixed()), graphs)
    traced = torch.jit.trace(Fixed(), first, check_trace=False)
    record.write_model(HERE / "traced.ts", torch.jit.save, traced, [graphs[0], graph(5, 2), graphs[1]])
    count = Dim("count")
    exported = torch.export.export(Given(), first, dynamic_shapes=[{1: count}, {0: count}, None])
    record.write_model(HERE / "exported.pt2", torch.export.save, exported, [graph(5, 4), graph(5, 11)])


if __name__ == "__main__":
    main()
