"""From Python's objects to the library's values."""

import contextlib
import ctypes
import dataclasses
import enum
import itertools
import math
import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsi import _library as c
from tsi._dlpack import capsule_from, open_capsule
from tsi._handles import Error, Handle
from tsi._results import to_python

_MAX_DEPTH = 200
_VALUE_BYTES = 160  # About what the library needs for a value, beside its text or elements.


class Memory(enum.Enum):
    """What is done about arrays that their owner may change while the value exists."""

    BORROW = enum.auto()
    COPY_WRITABLE = enum.auto()
    COPY = enum.auto()


class Value(Handle):
    """A value of the library's, and an estimate of the bytes that it holds."""

    size = 0


@dataclasses.dataclass(frozen=True)
class Audio:
    """An audio file for a `Tensor`, resampled to `sample_rate` unless that is None. `mono` averages its channels."""

    path: str | os.PathLike[str]
    sample_rate: int | None = None
    mono: bool = False


@dataclasses.dataclass(frozen=True)
class TokenizerFile:
    """A path that was given for a parameter annotated `Tokenizer`."""

    path: os.PathLike[str]


def _is_tokenizer(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("tokenizers"), "Tokenizer", ()))


def encode_name(name: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(name)
    if b"\0" in encoded:
        raise Error(f"{name!r} holds a NUL")
    return encoded


def _is_writable(array: object) -> bool:
    return isinstance(array, np.ndarray) and (array.flags.writeable or _is_writable(array.base))


class _Builder:
    """Makes one value. Each method returns a new reference, which may be to an error."""

    def __init__(self, memory: Memory, gpu: int | None) -> None:
        self.memory = memory
        self.gpu = gpu
        self.lenders: list[object] = []
        self.size = 0

    def _tensor(self, view: c.View, lender: object, is_writable: bool) -> Any:
        is_cuda = view.device_type == c.DEVICE_CUDA
        if is_cuda and view.device_id != self.gpu:  # Now, so that no copy has to be kept on its device too.
            borrowed = Handle(c.new_cuda_tensor(view, None, None))
            return c.to_host(borrowed.address)
        if self.memory is Memory.COPY or (self.memory is Memory.COPY_WRITABLE and is_writable):
            return (c.new_cuda_tensor_copy if is_cuda else c.new_tensor_copy)(view)
        self.lenders.append(lender)
        return (c.new_cuda_tensor if is_cuda else c.new_tensor)(view, None, None)

    def _array(self, array: NDArray[Any]) -> Any:
        if array.dtype.kind not in c.CODES:
            raise Error(f"an array of {array.dtype} cannot be a tensor")
        self.size += array.nbytes
        view = c.View(None, c.DEVICE_CPU, 0, array.ndim, c.CODES[array.dtype.kind], 8 * array.itemsize, 1)
        sizes = ctypes.c_int64 * array.ndim
        view.shape = sizes(*array.shape)
        if not array.dtype.isnative or any(stride % array.itemsize for stride in array.strides):
            array = array.astype(array.dtype.newbyteorder("="), order="C")
            view.data = array.ctypes.data
            return c.new_tensor_copy(view)
        view.data = array.ctypes.data
        if not array.flags.c_contiguous:
            view.strides = sizes(*(stride // array.itemsize for stride in array.strides))
        return self._tensor(view, array, _is_writable(array))

    def _dlpack(self, tensor: Any) -> Any:
        capsule = capsule_from(tensor, self.gpu)
        view, is_writable = open_capsule(capsule)
        self.size += math.prod(view.shape[: view.ndim]) * view.bits // 8
        return self._tensor(view, capsule, is_writable)

    def _audio(self, audio: Audio) -> Any:
        rate = audio.sample_rate
        if rate is not None and not (isinstance(rate, int | np.integer) and 0 < rate < 2**31):
            raise Error(f"a sample rate is a positive int, not {rate!r}")
        return self._file(audio.path, lambda name: c.read_audio(name, rate or 0, audio.mono))

    def _file(self, path: str | os.PathLike[str], read: Any) -> Any:
        address = read(encode_name(path))
        if c.kind_of(address) == c.TENSOR:
            view = c.as_tensor(address).contents
            self.size += math.prod(view.shape[: view.ndim]) * view.bits // 8
        else:
            with contextlib.suppress(OSError):  # The value is then the error.
                self.size += os.path.getsize(path)
        return address

    def _container(self, value: Any, depth: int) -> int:
        if depth == _MAX_DEPTH:
            raise Error(f"a value is nested more than {_MAX_DEPTH} deep, or holds itself")
        is_mapping = isinstance(value, Mapping)
        items = itertools.chain.from_iterable(value.items()) if is_mapping else value
        built: list[int] = []
        try:
            for item in items:
                built.append(self.build(item, depth + 1))
        except BaseException:
            for each in built:
                c.release(each)
            raise
        # From here on the library takes over what it is given, so nothing may be released after a Ctrl-C.
        address: int = c.new_dict() if is_mapping else c.new_tuple() if isinstance(value, tuple) else c.new_list()
        if is_mapping:
            for key, item in zip(built[::2], built[1::2], strict=True):
                address = c.insert(address, key, item)
        else:
            for item in built:
                address = c.append(address, item)
        return address

    def build(self, value: Any, depth: int = 0) -> Any:
        self.size += _VALUE_BYTES
        if isinstance(value, enum.Enum):
            value = value.value
        if isinstance(value, complex):
            value = np.complex128(value)
        if isinstance(value, np.generic):
            if value.dtype.kind in c.CODES:
                return c.new_scalar(value.tobytes(), c.CODES[value.dtype.kind], 8 * value.itemsize)
            value = value.item()
        if isinstance(value, float):
            return c.new_float(value)
        if isinstance(value, bool):
            return c.new_bool(value)
        if isinstance(value, int):
            if not -(2**63) <= value < 2**63:
                raise Error("an int does not fit in 64 bits")
            return c.new_int(value)
        if isinstance(value, str):
            text = value.encode(errors="surrogatepass")
            self.size += len(text)
            return c.new_string(text, len(text))
        if isinstance(value, np.ndarray):
            if type(value) is not np.ndarray and np.ma.is_masked(value):
                raise Error("a tensor cannot have masked elements; fill them first")
            return self.build(value.tolist(), depth) if value.dtype.kind in "OUT" else self._array(value)
        if isinstance(value, list | tuple | range | Mapping):
            return self._container(value, depth)
        if value is None:
            return c.new_none()
        if isinstance(value, Handle):
            self.lenders.append(value)
            return c.retain(value.address)
        if isinstance(value, Audio):
            return self._audio(value)
        if isinstance(value, os.PathLike):
            return self._file(value, c.read)
        if isinstance(value, TokenizerFile):
            return self._file(value.path, c.read_tokenizer)
        if _is_tokenizer(value):
            text = value.to_str().encode()
            self.size += len(text)
            return c.new_tokenizer(text, len(text))
        if hasattr(value, "__dlpack__"):
            return self._dlpack(value)
        raise Error(f"a script cannot take a value of type {type(value).__name__}")


def to_library(value: object, memory: Memory = Memory.BORROW, gpu: int | None = None) -> Value:
    """Tensors on the CUDA device `gpu` stay there, and others come to the host."""
    builder = _Builder(memory, gpu)
    built = Value(builder.build(value), builder.lenders)
    if c.kind_of(built.address) == c.ERROR:
        raise to_python(built.address)
    built.size = builder.size
    return built


def argument_to_library(name: str, value: object, memory: Memory, gpu: int | None = None) -> Value:
    try:
        return to_library(value, memory, gpu)
    except Error as error:
        raise Error(f"argument '{name}': {error}", error.kind) from None


def arguments_to_library(arguments: Mapping[str, object], gpu: int | None, memory: Memory = Memory.BORROW) -> Value:
    try:
        return to_library(arguments, memory, gpu)
    except Error:
        for name, value in arguments.items():
            argument_to_library(name, value, memory, gpu)  # Raises the same error, with the name.
        raise
