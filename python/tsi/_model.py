"""Models and their entries."""

import ctypes
import dataclasses
import operator
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal, SupportsIndex

from tsi import _library as c
from tsi._arguments import (
    Memory,
    TokenizerFile,
    Value,
    argument_to_library,
    arguments_to_library,
    encode_name,
    to_library,
)
from tsi._contents import Attributes, ExtraFiles, StateAttributes
from tsi._handles import Error, Handle
from tsi._operators import raise_pending
from tsi._results import read_outcome, read_text, take, to_python, unwrap

# Examples go to the library in parts, so that a generator's are never all in memory.
_PART_EXAMPLES = 16384
_PART_BYTES = max(8, len(os.sched_getaffinity(0))) * 2**23

_Index = int | Sequence[int] | None
_INTERRUPTIBLE = to_library({"interruptible": True})


def _compute(call: Callable[[int], int], given: Mapping[str, object], is_repeatable: bool) -> Handle:
    """Makes a call of the library, given its options. Python runs signal handlers only once that has returned."""
    # What cannot be made again is stopped only for the handler that is known to raise.
    is_interruptible = threading.current_thread() is threading.main_thread() and (
        is_repeatable or signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if not given and is_interruptible:
        options = _INTERRUPTIBLE
    else:
        options = to_library({"interruptible": is_interruptible, **given})
    while True:  # If the handler raises nothing, the program wants the result after all.
        outcome = Handle(call(options.address))
        raise_pending()
        was_cancelled = c.kind_of(outcome.address) == c.ERROR and c.as_int(outcome.address) == c.CANCELLED
        if not (was_cancelled and is_repeatable):
            return outcome


def _parts(examples: Iterable[Value | Error]) -> Iterator[list[Value | Error]]:
    """There is always one, so that shared arguments are checked. Each is emptied when the next is asked for."""
    part: list[Value | Error] = []
    size = 0
    for example in examples:
        part.append(example)
        size += example.size if isinstance(example, Value) else 0
        if len(part) == _PART_EXAMPLES or size >= _PART_BYTES:
            yield part
            part.clear()
            size = 0
    yield part


def _first_with_audio(part: list[Value | Error]) -> Value | None:
    return next((each for each in part if isinstance(each, Value) and c.sample_rate(each.address)), None)


def _new_state(make: Any, source: Handle) -> Handle:
    error = ctypes.c_void_p()
    address = make(source.address, error)
    if not address:
        take(error.value or 0)
    return Handle(address, free=c.state_free)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Model:
    """One entry of a model from `tsi.load`. Threads may share it. Each call starts from the saved state."""

    _handle: Handle
    _gpu: int | None = None  # The number of its CUDA device.
    _entry: bytes | None = None
    _bound: Mapping[str, Handle] = dataclasses.field(default_factory=dict)
    _index: _Index = None  # None leaves it to the library's running index.
    _gradient: Mapping[str, object] = dataclasses.field(default_factory=dict)  # As options of a call.
    _results: Mapping[str, object] = dataclasses.field(default_factory=dict)  # Likewise.

    @property
    def methods(self) -> list[str]:
        """The functions of source, or the methods of the top module."""
        return list(take(c.methods(self._handle.address)))

    @property
    def attributes(self) -> Attributes:
        """The modules' attributes, parameters and buffers, by dotted names."""
        return Attributes(self._handle)

    @property
    def extra_files(self) -> ExtraFiles:
        """The bytes of each file that was saved beside the model, by its name."""
        return ExtraFiles(self._handle)

    @cached_property
    def _facts(self) -> dict[str, Any]:
        return dict(take(c.describe(self._handle.address, self._entry)))

    def _marked(self, args: Mapping[str, object]) -> dict[str, object]:
        """Only the parameter tells a tokenizer.json from any other JSON file."""
        return {
            name: TokenizerFile(value)
            if isinstance(value, os.PathLike) and name in self._facts["tokenizers"]
            else value
            for name, value in args.items()
        }

    def _facts_for(self, example: Mapping[str, object]) -> dict[str, Any]:
        """The same, once these arguments have given their types to parameters with no annotation."""
        arguments = arguments_to_library({**self._bound, **self._marked(example)}, self._gpu)
        return dict(take(c.describe_call(self._handle.address, self._entry, arguments.address)))

    @property
    def signature(self) -> str:
        return str(self._facts["signature"])

    @property
    def parameters(self) -> list[str]:
        return list(self._facts["parameters"])

    @property
    def required(self) -> list[str]:
        """The parameters that have no default and are not bound."""
        return [name for name in self._facts["required"] if name not in self._bound]

    @property
    def training(self) -> bool:
        """Whether an archive is in training mode, as it was saved. `tsi.load(..., eval=True)` leaves that mode."""
        return bool(self._facts["training"])

    @cached_property
    def draws(self) -> bool:
        """Whether any arguments can make it draw random numbers that depend on the index."""
        return self._may_draw(self.parameters)

    def _may_draw(self, varying: Iterable[str] | Mapping[str, object]) -> bool:
        """The same, if only these parameters are given beside the bound ones. An example gives their types too."""
        shared = arguments_to_library(self._bound, self._gpu)
        names = to_library(varying if isinstance(varying, Mapping) else list(varying), gpu=self._gpu)
        return bool(take(c.may_draw(self._handle.address, self._entry, shared.address, names.address)))

    def __getitem__(self, name: str) -> "Model":
        """Another entry. It keeps the bound arguments that it has parameters for."""
        if not isinstance(name, str):
            raise TypeError("an entry is chosen by its name")
        chosen = dataclasses.replace(self, _entry=encode_name(name), _gradient={})
        bound = {key: self._bound[key] for key in chosen.parameters if key in self._bound}
        return dataclasses.replace(chosen, _bound=bound)

    def bind(self, /, **args: object) -> "Model":
        """The same entry with these arguments given for all calls. Arrays are copied unless they are read-only."""
        bound = {
            name: argument_to_library(name, value, Memory.COPY_WRITABLE, self._gpu)
            for name, value in self._marked(args).items()
        }
        return dataclasses.replace(self, _bound={**self._bound, **bound})

    def at(self, index: SupportsIndex | Iterable[SupportsIndex]) -> "Model":
        """The same entry with a fixed index to key random numbers: a call's, a batch's first, or each example's."""
        if isinstance(index, Iterable):
            return dataclasses.replace(self, _index=[operator.index(each) for each in index])
        return dataclasses.replace(self, _index=operator.index(index))

    def with_gradient(self, *inputs: str, of: str | int | None = None) -> "Model":
        """The same entry, whose calls give a pair: the result, and a dict of the gradient of its sum by each input.

        Dots lead into an argument, as in "data.positions". `of` names the part of a result that is not one tensor.
        """
        output = {} if of is None else {"gradient_of": str(of)}
        return dataclasses.replace(self, _gradient={"gradient": list(inputs), **output})

    def with_results(self, place: Literal["host", "device"]) -> "Model":
        """The same entry. With "device", a result's tensors that are on a CUDA device stay there, as DeviceTensors."""
        return dataclasses.replace(self, _results={"results": place})

    def _options(self, index: _Index) -> Mapping[str, object]:
        return {**self._gradient, **self._results, **({} if index is None else {"index": index})}

    def stateful(self) -> "State":
        """A new instance of the module, which keeps its attributes from call to call."""
        return State(self, _new_state(c.state_new, self._handle))

    def run(self, /, **args: object) -> Any:
        """One call. Raises `tsi.Error` if it is refused or fails."""
        return self._call(c.call, self._handle, args, is_repeatable=True)

    def _call(self, function: Any, target: Handle, args: Mapping[str, object], is_repeatable: bool) -> Any:
        arguments = arguments_to_library({**self._bound, **self._marked(args)}, self._gpu)
        call = partial(function, target.address, self._entry, arguments.address)
        return unwrap(_compute(call, self._options(self._index), is_repeatable))

    def batch(self, /, examples: Iterable[Mapping[str, object]], **shared: object) -> list[Any]:
        """One call for each example, computed together. One that fails has a `tsi.Error` in its place."""
        if isinstance(examples, Mapping):
            raise TypeError("examples must be an iterable of dicts, not one dict")
        arguments = arguments_to_library({**self._bound, **self._marked(shared)}, self._gpu)
        results: list[Any] = []
        with_audio = None  # The library sees one part at a time, so it is reminded of the first audio.
        for part in _parts(self._convert(examples)):
            results += self._batch_part(part, len(results), arguments, with_audio)
            with_audio = with_audio or _first_with_audio(part)
        return results

    def _convert(self, examples: Iterable[Mapping[str, object]]) -> Iterator[Value | Error]:
        """Copies each example before it asks for the next, which may be written over the same buffers."""
        parameters = set(self.parameters)
        known = parameters | {"id"}
        for example in examples:
            if not isinstance(example, Mapping):
                yield Error(f"an example must be a dict, not {type(example).__name__}")
                continue
            for key in example.keys() - known:
                known.add(key)
                warnings.warn(f"ignoring {key!r}: {self._facts['name']} has no such parameter", stacklevel=4)
            try:
                own = {key: example[key] for key in example if key in parameters}
                yield arguments_to_library(self._marked(own), self._gpu, Memory.COPY)
            except Error as error:
                yield error.with_traceback(None)

    def _indices(self, first: int, count: int) -> _Index:
        if self._index is None:
            return None
        if isinstance(self._index, int):
            return self._index + first
        if first + count > len(self._index):
            raise Error(f"there are more examples than the {len(self._index)} indices")
        return self._index[first : first + count]

    def _batch_part(self, part: list[Value | Error], first: int, shared: Handle, agree_with: Value | None) -> list[Any]:
        # The library refuses None as an example, and counts an index for it.
        examples = to_library([None if isinstance(example, Error) else example for example in part])
        call = partial(c.batch, self._handle.address, self._entry, examples.address, shared.address)
        options = {**self._options(self._indices(first, len(part))), "agree_with": agree_with}
        outcomes = _compute(call, options, is_repeatable=True)
        if c.kind_of(outcomes.address) == c.ERROR:
            raise to_python(outcomes.address)
        return [
            example if isinstance(example, Error) else read_outcome(c.item(outcomes.address, position))
            for position, example in enumerate(part)
        ]


class State:
    """One instance of a module, from `Model.stateful`. Its attributes and random numbers carry on between calls."""

    def __init__(self, model: Model, handle: Handle) -> None:
        self._model, self._handle = model, handle

    def __getitem__(self, name: str) -> "State":
        """Another method of the same instance."""
        return State(self._model[name], self._handle)

    @property
    def attributes(self) -> StateAttributes:
        """As `Model.attributes`, but as they are now, and they can be set."""
        return StateAttributes(self._model._handle, self._handle, self._model._gpu)

    def with_gradient(self, *inputs: str, of: str | int | None = None) -> "State":
        """As `Model.with_gradient`, on the same instance."""
        return State(self._model.with_gradient(*inputs, of=of), self._handle)

    def with_results(self, place: Literal["host", "device"]) -> "State":
        """As `Model.with_results`, on the same instance."""
        return State(self._model.with_results(place), self._handle)

    def copy(self) -> "State":
        """A second instance, which goes on from where this one stands and draws the same random numbers."""
        return State(self._model, _new_state(c.state_copy, self._handle))

    def run(self, /, **args: object) -> Any:
        return self._model._call(c.step, self._handle, args, is_repeatable=False)


def _part(name: str, given: Mapping[str, object] | str | os.PathLike[str] | None) -> object:
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    return argument_to_library(name, given, Memory.COPY_WRITABLE) if isinstance(given, Mapping) else given


def load(
    path: str | os.PathLike[str],
    device: str = "cpu",
    *,
    module: str | None = None,
    config: Mapping[str, object] | str | os.PathLike[str] | None = None,
    weights: Mapping[str, object] | str | os.PathLike[str] | None = None,
    attributes: Mapping[str, object] | None = None,
    models: Mapping[str, str | os.PathLike[str]] | None = None,
    threads: int | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
    quantize: str | None = None,
    strict: bool = False,
    eval: bool = False,
) -> Model:
    """Loads source, an archive or an exported program. The options are those of the command line.

    `config` and `weights` are paths or dicts, and `attributes` gives new values to those of `Model.attributes`.
    Arrays among them are copied unless they are read-only.
    `models` has the file of a saved model for each parameter annotated `nn.Module`.
    """
    given: dict[str, object] = {
        "module": module,
        "config": _part("config", config),
        "weights": _part("weights", weights),
        "attributes": _part("attributes", attributes),
        "models": None if models is None else {name: os.fsdecode(file) for name, file in models.items()},
    }
    given |= {"threads": threads, "max_steps": max_steps, "timeout": timeout}
    given |= {"max_memory": max_memory, "quantize": quantize}
    signed_seed = seed - 2**64 if 2**63 <= seed < 2**64 else seed
    options = to_library(
        {"device": str(device), "seed": signed_seed, "strict": strict, "eval": eval}
        | {name: value for name, value in given.items() if value is not None}
    )
    error = ctypes.c_void_p()
    address = c.load(encode_name(path), options.address, error)
    if not address:
        failure = Handle(error.value or 0)
        raise_pending()
        print(read_text(c.printed, failure.address), end="", file=sys.stderr)
        raise to_python(failure.address)
    kind, _, number = str(device).partition(":")
    model = Model(Handle(address, [options], free=c.unload), int(number or 0) if kind == "cuda" else None)
    if printed := take(c.load_printed(address)):
        print(printed, end="", file=sys.stderr)
    if warning := take(c.warning(address)):
        warnings.warn(f"{os.fsdecode(path)}: {warning}", stacklevel=2)
    return model
