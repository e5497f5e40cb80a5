"""The package's error, and ownership of what the library makes."""

from collections.abc import Callable
from typing import NoReturn

from tsi import _library as c


class Error(Exception):
    """A refusal, or a script's failure. `kind` is "refused", "failed" or "memory"."""

    __module__ = "tsi"

    def __init__(self, message: str, kind: str = "refused") -> None:
        super().__init__(message)
        self.kind = kind


class Handle:
    """Owns something of the library's, and keeps alive the Python objects whose memory it borrows."""

    def __init__(self, address: int, lenders: object = None, free: Callable[[int], None] = c.release) -> None:
        self.address = address
        self._lenders = lenders
        self._free = free

    def __del__(self) -> None:
        self._free(self.address)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a loaded model cannot be pickled or deep-copied: load it in each process")
