"""Wall time and peak memory of a whole process."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from harness.outcome import Failure

TIMEOUT_SECONDS = 1800


@dataclass(frozen=True)
class Finished:
    stdout: str
    wall_seconds: float
    peak_rss_bytes: int | None  # None without GNU time


def execute(*command: object, keep_output: bool = True) -> Finished:
    """Run a command; raise Failure unless it exits with status 0."""
    with tempfile.TemporaryDirectory() as scratch:
        # A direct child would start from this process's peak RSS; a child of the small GNU time does not.
        usage = Path(scratch) / "usage"
        gnu_time = shutil.which("time")
        arguments = [gnu_time, "-f", "%M", "-o", usage, *command] if gnu_time else command
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                [str(argument) for argument in arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                errors="replace",
                process_group=0,
            )
        except OSError as error:
            raise Failure(str(error)) from error
        # Not communicate(timeout=...): that polls, which would blur a time of a few milliseconds.
        watchdog = threading.Timer(TIMEOUT_SECONDS, os.killpg, (child.pid, signal.SIGKILL))
        watchdog.start()
        try:
            stdout, stderr = child.communicate()
            wall = time.perf_counter() - start
        finally:
            watchdog.cancel()
            if child.poll() is None:  # interrupted
                os.killpg(child.pid, signal.SIGKILL)
        if wall >= TIMEOUT_SECONDS:
            raise Failure(f"not finished after {TIMEOUT_SECONDS} s")
        if child.returncode:
            raise Failure(f"exit status {child.returncode}: {stderr.strip():.300}")
        return Finished(stdout or "", wall, 1024 * int(usage.read_text()) if gnu_time else None)
