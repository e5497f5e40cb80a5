"""Runs tsi's commands in one lasting process for each thread. resident.c is the other side."""

from __future__ import annotations

import json
import select
import subprocess
import tempfile
import threading
from pathlib import Path

processes: dict[int, subprocess.Popen[bytes]] = {}  # by thread


def run(command: list[str], folder: Path, stdin: str, timeout: float) -> subprocess.CompletedProcess[str]:
    """As `subprocess.run`. A process that dies or hangs costs only this command."""
    process = processes.pop(threading.get_ident(), None)
    if process is None:
        process = subprocess.Popen(command[:1], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        for stream, text in zip(streams, (stdin, "", ""), strict=True):
            stream.write_text(text, encoding="utf-8")
        process.stdin.write(json.dumps([str(folder), *map(str, streams), *command]).encode() + b"\n")
        process.stdin.flush()
        if not select.select([process.stdout], [], [], timeout)[0]:
            process.kill()
            process.wait()
            raise subprocess.TimeoutExpired(command, timeout)
        reply = process.stdout.readline()
        status = int(reply) if reply else process.wait()
        out, err = (stream.read_text(encoding="utf-8", errors="replace") for stream in streams[1:])
    if "CUDA failed" in out + err:  # Such a failure lasts as long as the process.
        process.kill()
        process.wait()
    if process.returncode is None:
        processes[threading.get_ident()] = process
    return subprocess.CompletedProcess(command, status, out, err)


def finish() -> list[int]:
    """Ends the processes, and gives their exit statuses. A sanitized one fails now if any command leaked."""
    for process in processes.values():
        process.stdin.close()
    return [process.wait() for process in processes.values()]
