"""Runs a model over a Ray Dataset, with `Dataset.map_batches`. It needs the extra `tsi[ray]`."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

import tsi
from tsi._arrow_columns import cells, with_dtype
from tsi._arrow_results import ResultColumn


def _kind(value: object) -> object:
    """Values of one kind give a parameter with no annotation the same type."""
    if isinstance(value, Mapping):
        return dict, frozenset(map(_kind, value.keys())), frozenset(map(_kind, value.values()))
    if isinstance(value, tuple):
        return tuple(map(_kind, value))
    return frozenset(map(_kind, value)) if isinstance(value, list) else type(value)


class Batcher:
    """Takes each row as an example, and adds a column of results and a column of errors.

    Give `map_batches` the class itself, so that each worker loads the model once. Columns that are named as parameters
    are their arguments. A null leaves out a parameter that has a default or a shared value, and is None otherwise.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        entry: str | None = None,
        *,
        shared: Mapping[str, object] | None = None,
        dtypes: Mapping[str, DTypeLike] | None = None,
        index_column: str | None = None,
        result_column: str = "result",
        result_type: Any = None,
        error_column: str = "error",
        keep: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        # Ray says in this variable how many cores the worker was given.
        if "threads" not in options and (cores := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            options["threads"] = max(int(cores), 1)
        model = tsi.load(path, **options)
        self._model = (model if entry is None else model[entry]).bind(**(shared or {}))
        self._parameters, self._required = self._model.parameters, self._model.required
        self._dtypes = {name: np.dtype(dtype) for name, dtype in (dtypes or {}).items()}
        if unknown := self._dtypes.keys() - self._parameters:
            raise tsi.Error(f"dtypes names {min(unknown)!r}, which is no parameter of {self._model.signature}")
        if result_column == error_column:
            raise tsi.Error(f"result_column and error_column are both {result_column!r}")
        self._index_column, self._keep = index_column, keep
        self._result_column, self._error_column = result_column, error_column
        self._results = ResultColumn(self._model._facts["result"], result_type)
        self._result_type = result_type
        self._checked: set[object] = set()
        # Parameters with no annotation take their types from the rows, and all else follows from those.
        self._open = self._model._facts["open"]
        self._is_described = not self._open
        if not self._open:
            self._check_draws(self._required)

    def _check_draws(self, varying: Collection[str]) -> None:
        """A running index would repeat in each worker, and change when Ray does a batch again."""
        if self._index_column is not None or not self._model._facts["draws"]:
            return
        kinds = [_kind(varying.get(name)) for name in self._open] if isinstance(varying, Mapping) else []
        key = frozenset(varying), *kinds
        if key not in self._checked and self._model._may_draw(varying):
            advice = ", or eval=True, since the model was saved in training mode" if self._model.training else ""
            raise tsi.Error(
                f"{self._model._facts['name']} draws random numbers, so each row needs an index of its own: "
                f"give index_column, the name of a column of distinct integers{advice}"
            )
        self._checked.add(key)

    def _learn_from(self, example: dict[str, Any]) -> None:
        """Takes a row that has run, so there is a function for its types."""
        self._check_draws(example)
        if not self._is_described:
            self._results = ResultColumn(self._model._facts_for(example)["result"], self._result_type)
            self._is_described = True

    def _check_columns(self, names: list[str], kept: Sequence[str]) -> None:
        needed = [*kept] if self._index_column is None else [*kept, self._index_column]
        for name in needed:
            if name not in names:
                raise tsi.Error(f"there is no column {name!r} among {names}")
        for name in (*needed, *self._parameters):
            if names.count(name) > 1:
                raise tsi.Error(f"several columns are named {name!r}")
        for option, name in [("result_column", self._result_column), ("error_column", self._error_column)]:
            if name in kept:
                raise tsi.Error(f"the input has a column {name!r}: give another {option}, or leave it out of keep")

    @staticmethod
    def _check_no_lost_nulls(name: str, column: Any) -> None:
        """Ray's NumPy format turns a null into NaN, and the integers beside it into floats."""
        if isinstance(column, np.ndarray) and column.ndim == 1 and column.dtype.kind == "f" and np.isnan(column).any():
            raise tsi.Error(
                f"column {name!r} holds NaN, which in a NumPy batch may stand for a null: "
                'give map_batches batch_format="pyarrow"'
            )

    def _indices(self, batch: Any, count: int) -> list[int]:
        if self._index_column is None:
            return [0] * count
        indices = cells(batch[self._index_column])
        for index in indices:
            if not isinstance(index, int | np.integer) or not 0 <= int(index) < 2**62:
                raise tsi.Error(
                    f"column {self._index_column!r} holds {index}: an index is an integer from 0 to 2^62 - 1"
                )
        return indices

    def _example(self, row: Mapping[str, Any]) -> dict[str, Any] | tsi.Error:
        example = {name: cell for name, cell in row.items() if cell is not None or name in self._required}
        for name, dtype in self._dtypes.items():
            try:
                if name in example:
                    example[name] = with_dtype(example[name], dtype)
            except tsi.Error as error:
                return tsi.Error(f"argument '{name}': {error}")
        return example

    def _outcomes(self, columns: Mapping[str, list[Any]], indices: list[int]) -> list[Any]:
        examples = [
            self._example({name: column[row] for name, column in columns.items()}) for row in range(len(indices))
        ]
        rows = [row for row, example in enumerate(examples) if isinstance(example, dict)]
        outcomes: list[Any] = list(examples)
        results = self._model.at(indices[row] for row in rows).batch(outcomes[row] for row in rows)
        for row, result in zip(rows, results, strict=True):
            if self._open and not (isinstance(result, tsi.Error) and result.kind != "failed"):
                self._learn_from(outcomes[row])
            outcomes[row] = result
        return outcomes

    def __call__(self, batch: Any) -> Any:
        """Takes a `pyarrow.Table` or a dict of NumPy arrays, and returns the same kind."""
        is_table = isinstance(batch, pa.Table)
        names = batch.column_names if is_table else list(batch)
        count = batch.num_rows if is_table else len(batch[names[0]]) if names else 0
        kept = names if self._keep is None else self._keep
        self._check_columns(names, kept)
        columns = {name: cells(batch[name]) for name in self._parameters if name in names}
        for name in columns:
            self._check_no_lost_nulls(name, batch[name])
        if not self._open:
            self._check_draws({*columns, *self._required})
        results, errors = self._results.convert(self._outcomes(columns, self._indices(batch, count)))
        output = {name: batch[name] for name in kept} | {self._result_column: results, self._error_column: errors}
        return pa.table(output) if is_table else output
