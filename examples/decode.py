"""Greedy and beam decoding for one prompt, around a step that was exported. networks.py makes it.

tsi batch decode.py --entry beam step=step.pt2 --examples beginnings.jsonl
"""

import torch
from torch import Tensor, nn

END = ord("\n")


def token_of(character: str) -> int:
    """The network knows only ASCII."""
    return ord(character if character.isascii() else "?")


def read_prompt(step: nn.Module, prompt: str) -> tuple[Tensor, Tensor]:
    scores, state = step(torch.tensor([END]), torch.zeros_like(step.start))
    for character in prompt:
        scores, state = step(torch.tensor([token_of(character)]), state)
    return scores, state


@torch.no_grad()
def greedy(step: nn.Module, prompt: str, limit: int = 80) -> str:
    scores, state = read_prompt(step, prompt)
    for _ in range(limit):
        token = scores.argmax(1)
        if int(token) == END:
            break
        prompt += chr(int(token))
        scores, state = step(token, state)
    return prompt


@torch.no_grad()
def beam(step: nn.Module, prompt: str, width: int = 4, limit: int = 80) -> str:
    """It stops when the best hypothesis ends."""
    scores, state = read_prompt(step, prompt)
    paths, totals = torch.zeros(1, 0, dtype=torch.long), torch.zeros(1)
    for _ in range(limit):
        totals, best = (totals.unsqueeze(1) + scores).flatten().topk(width)
        parents, tokens = best // scores.size(1), best % scores.size(1)
        paths = paths[parents]
        if int(tokens[0]) == END:
            break
        paths = torch.cat([paths, tokens.unsqueeze(1)], 1)
        scores, state = step(tokens, state[parents])
    return prompt + "".join([chr(int(token)) for token in paths[0]])
