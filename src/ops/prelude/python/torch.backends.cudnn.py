"""Settings that tsi accepts and ignores."""

import contextlib

enabled, allow_tf32, benchmark, deterministic = True, True, False, False


def flags(*args, **kwargs):
    return contextlib.nullcontext()
