"""Makes and exports the networks that decode.py and relax.py take. It needs PyTorch.

python3 networks.py step build/step.pt2
python3 networks.py potential build/potential.pt2
"""

import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

CHARACTERS = 128
END = ord("\n")
RADII = [0.4, 0.7, 0.75, 0.65]


class Step(nn.Module):
    """For each hypothesis, the log-probabilities of the next character, and its new state."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.embed = nn.Embedding(CHARACTERS, width)
        self.cell = nn.GRUCell(width, width)
        self.head = nn.Linear(width, CHARACTERS)
        self.start = nn.Parameter(torch.zeros(1, width))

    def forward(self, tokens: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        state = self.cell(self.embed(tokens), state + self.start)
        return self.head(state).log_softmax(-1), state


class Potential(nn.Module):
    """A Morse well for each pair of atoms, whose depth a small network scales."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("radii", torch.tensor(RADII))
        self.register_buffer("centres", torch.linspace(0.5, 4.0, 16))
        self.depth = nn.Sequential(nn.Linear(16, 32), nn.SiLU(), nn.Linear(32, 1), nn.Sigmoid())

    def pair_energies(self, elements: Tensor, positions: Tensor) -> Tensor:
        """Each atom's distance from itself is softened, so that its gradient is finite."""
        distances = ((positions.unsqueeze(-2) - positions.unsqueeze(-3)).square().sum(-1) + 1e-6).sqrt()
        radii = self.radii[elements]
        decay = torch.exp(radii.unsqueeze(-1) + radii.unsqueeze(-2) - distances)
        depth = self.depth(torch.exp(-(distances.unsqueeze(-1) - self.centres).square())).squeeze(-1)
        return (depth * decay * (decay - 2.0)).triu(1)

    def forward(self, elements: Tensor, positions: Tensor) -> Tensor:
        return self.pair_energies(elements, positions).sum()


def trained_step(turns: int = 60) -> Step:
    """It learns sentences.txt by heart."""
    lines = Path(__file__).with_name("sentences.txt").read_text().splitlines()
    texts = [torch.tensor([END, *line.encode("ascii", "replace"), END]) for line in lines]
    padded = nn.utils.rnn.pad_sequence(texts, padding_value=-1)
    step = Step()
    optimizer = torch.optim.Adam(step.parameters(), 0.01)
    for _ in range(turns):
        state, loss = torch.zeros(len(lines), step.start.size(1)), torch.zeros(())
        for tokens, following in zip(padded[:-1], padded[1:], strict=True):
            scores, state = step(tokens.clamp(min=0), state)
            loss = loss + F.nll_loss(scores, following, ignore_index=-1, reduction="sum")
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return step


def export(name: str, path: str) -> nn.Module:
    """In both networks the first dimension of each input is dynamic."""
    torch.manual_seed(0)
    network = trained_step() if name == "step" else Potential()
    example = (torch.zeros(5, dtype=torch.long), torch.randn(5, network.start.size(1) if name == "step" else 3))
    rows = {0: torch.export.Dim.DYNAMIC}
    torch.export.save(torch.export.export(network.eval(), example, dynamic_shapes=(rows, rows)), path)
    return network


if __name__ == "__main__":
    export(*sys.argv[1:])
