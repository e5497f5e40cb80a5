"""The Markdown pages of the manual, and the fenced blocks in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^```(?P<info>[^\n]*)\n(?P<body>.*?)^```$", re.M | re.S)


@dataclass
class Block:
    info: list[str]  # The words after the opening fence.
    body: str
    line: int  # Of the body's first line, from 1.
    lead: str  # The page up to the block.


def all_pages() -> list[Path]:
    patterns = ["README.md", "CONTRIBUTING.md", "docs/*.md", "examples/README.md"]
    return [page for pattern in patterns for page in sorted(ROOT.glob(pattern))]


def read_blocks(text: str) -> list[Block]:
    blocks = []
    for match in FENCED.finditer(text):
        lead = text[: match.start()]
        blocks.append(Block(match["info"].split(), match["body"], lead.count("\n") + 2, lead))
    return blocks
