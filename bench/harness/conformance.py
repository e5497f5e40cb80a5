"""What the benchmark borrows from tests/conformance, which is a folder of scripts and not a package."""

import sys
from pathlib import Path

SUITE = Path(__file__).resolve().parents[2] / "tests/conformance"
sys.path.append(str(SUITE))

from record import encode, load_source  # noqa: E402
from values import difference  # noqa: E402

__all__ = ["SUITE", "difference", "encode", "load_source"]
