"""Runs the tests of the Python package, or those of the files that are named, and prints the skips and the counts."""

import sys
import unittest
from pathlib import Path

names = sys.argv[1:] or [path.stem for path in sorted(Path(__file__).parent.glob("test_*.py"))]
result = unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromNames(names))
failed = len(result.failures) + len(result.errors)
for test, reason in result.skipped:
    print(f"SKIP {test.id()}: {reason}")
print(f"{max(result.testsRun - failed - len(result.skipped), 0)} passed, {failed} failed")
sys.exit(failed > 0)
