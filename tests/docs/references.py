#!/usr/bin/env python3
"""Checks that the manual's links lead somewhere, and that the paths it names are in the tree."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from pages import FENCED, ROOT, all_pages

LINK = re.compile(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)")
# A path with a wildcard or a placeholder in it, such as tests/scripts/NAME.ts, is checked as far as its folder.
TREE_PATH = re.compile(r"(?<![\w./-])(?:\.ci|bench|docs|examples|grammar|include|python|src|tests)/[a-z0-9_./-]*")


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def find_faults(page: Path) -> Iterator[str]:
    text = page.read_text()
    for name, anchor in LINK.findall(FENCED.sub("", text)):
        target = page.parent / name if name else page
        if not target.exists():
            yield f"the link to {name} leads nowhere"
        elif anchor and anchor not in anchors(target):
            yield f"{target.name} has no heading for #{anchor}"
    for path in TREE_PATH.findall(text):
        if not (ROOT / path.rstrip(".")).exists():
            yield f"{path} is not in the tree"


def main() -> int:
    pages = all_pages()
    faults = [f"{page.relative_to(ROOT)}: {fault}" for page in pages for fault in find_faults(page)]
    print("\n".join(faults) or f"The references of {len(pages)} pages hold")
    return len(faults) > 0


if __name__ == "__main__":
    sys.exit(main())
