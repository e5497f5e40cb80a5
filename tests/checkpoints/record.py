"""Writes the checkpoints in this folder, and in weights.json the state dict that most of them hold.

It needs PyTorch; the tests that use its files do not.
"""

import argparse
import collections
import enum
import fractions
import json
import pickle
import struct
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor, nn

HERE = Path(__file__).parent


class Tagged(Tensor):
    pass


class Settings(dict[str, Any]):
    pass


class Schedule(list[int]):
    pass


class Mode(enum.Enum):
    FAST = 1


class Named:
    """Is made again with a keyword, which takes an opcode of its own."""

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, int]]:
        return (), {"size": 1}


class Command:
    """Would leave a file behind, if a reader ran what a pickle says."""

    def __reduce__(self) -> tuple[Any, ...]:
        return open, ("ran", "w")


def state_dict(prefix: str = "") -> dict[str, Tensor]:
    grid = torch.arange(6.0).reshape(2, 3)
    noted = nn.Parameter(torch.ones(1))
    vars(noted)["note"] = "a parameter with a state"
    tensors = {
        "plain": grid,
        "tied": grid.detach(),
        "row": grid[1],
        "transposed": grid.t(),
        "expanded": grid[0, 1:].expand(2, 2),
        "flags": grid[0] > 0,
        "count": torch.tensor(7),
        "half": grid[0].bfloat16(),
        "empty": torch.zeros(0, 2),
        "parameter": nn.Parameter(grid + 1),
        "noted": noted,
        "subclass": grid[0].as_subclass(Tagged),
    }
    state = collections.OrderedDict((prefix + name, tensor) for name, tensor in tensors.items())
    vars(state)["_metadata"] = collections.OrderedDict({"": {"version": 1}})
    return state


def training(key: str, protocol: int) -> dict[str, Any]:
    layer = nn.Linear(1, 1, bias=False)
    optimizer = torch.optim.Adam(layer.parameters())
    layer.weight.grad = torch.ones(1, 1)
    optimizer.step()
    circle: list[Any] = []
    circle.append((circle,))
    return {
        "epoch": 3,
        "loss": torch.tensor(0.5),
        "optimizer": optimizer.state_dict(),
        key: state_dict(),
        "ema": {"plain": torch.zeros(1)},
        "args": argparse.Namespace(rate=0.1, device=torch.device("cpu"), dtype=torch.float16, mode=Mode.FAST),
        "numpy": [np.float64(1.5), np.arange(3)],
        "classes": [Settings(a=1), Schedule([1, 2]), collections.defaultdict(list), fractions.Fraction(1, 3)],
        "builtins": [{1}, frozenset([2]), b"\xff", bytearray(b"a"), 2**40, 2**100, 1j, "\ud800", True, circle[0]],
        "calls": [Command(), Named() if protocol >= 2 else None],
    }


def python_2() -> bytes:
    """Has byte strings, a memo that starts at 1, an OrderedDict of pairs, and a storage that is part of another."""

    def text(string: bytes) -> bytes:
        return b"U" + bytes([len(string)]) + string

    storage = b"(" + text(b"storage") + b"ctorch\nFloatStorage\n" + text(b"1") + text(b"cuda:0") + b"K\4"
    storage += text(b"2") + b"K\1K\3\x87tQ"
    tensor = b"ctorch._utils\n_rebuild_tensor\n(" + storage + b"K\1K\2\x85K\1\x85tR"
    state = b"\x80\2ccollections\nOrderedDict\nq\1]q\2](" + text(b"plain") + tensor + b"ea\x85R."
    preamble = b"".join(pickle.dumps(value, 2) for value in (torch.serialization.MAGIC_NUMBER, 1001, {}))
    return preamble + state + pickle.dumps(["1"], 2) + struct.pack("<q4f", 4, 1, 2, 4, 8)


def save(name: str, value: Any, protocol: int = 2, zipped: bool = True) -> None:
    torch.save(value, HERE / name, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)


def main() -> None:
    torch.manual_seed(0)
    expected = {
        name: {"dtype": str(tensor.dtype).removeprefix("torch."), "shape": tensor.shape, "data": tensor.tolist()}
        for name, tensor in state_dict().items()
    }
    (HERE / "weights.json").write_text(json.dumps(expected) + "\n")

    save("plain.pt", state_dict())
    with mock.patch("torch.serialization.location_tag", return_value="cuda:1"):
        save("parallel.pt", {"state_dict": state_dict("module._orig_mod.")})
    save("training_2.pt", training("model", 2))
    save("training_5.pt", training("model_state_dict", 5), 5)
    save("older_1.pt", training("net", 1), 1, zipped=False)
    save("older_4.pt", training("state_dict", 4), 4, zipped=False)
    torch.serialization.set_crc32_options(False)
    save("unchecked.pt", {"step": 1, "generator": Settings(state_dict())})
    torch.serialization.set_crc32_options(True)
    (HERE / "python_2.pt").write_bytes(python_2())
    assert torch.load(HERE / "python_2.pt", "cpu", weights_only=False)["plain"].tolist() == [4, 8]

    one = torch.ones(1)
    kinds = {
        "plain": one,
        "epoch": 3,
        "layer._extra_state": {"scale": one},
        "wide": torch.tensor([65535], dtype=torch.uint16),
        "small": one.to(torch.float8_e5m2),
        "sparse": one.to_sparse(),
        "quantised": torch.quantize_per_tensor(one, 1.0, 0, torch.qint8),
        "meta": one.to("meta"),
        "conjugate": torch.tensor([1j]).conj(),
    }
    save("kinds.pt", kinds, zipped=False)
    save("tensor.pt", torch.arange(4.0).reshape(2, 2).t())
    save("two_models.pt", {"epoch": 1, "generator": {"w": one}, "critic": {"w": one}})
    save("whole_model.pt", {"model": nn.Identity()})
    save("expanded.pt", {"w": one.expand(2**20, 2**20)}, zipped=False)
    save("shard_1.bin", {"module.a": one})
    save("shard_2.bin", {"module.b": one * 2, "c": one * 3}, zipped=False)


if __name__ == "__main__":
    main()
