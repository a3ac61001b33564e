"""The parts of Dask collections, visited wherever Dask's current scheduler holds them."""

import functools
import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from minrisk._data.columns import is_dask, library_of
from minrisk._data.files.cells import join_values
from minrisk._data.parts.base import Join, Key, Outcome, Part, Parts, Visit, assemble, take
from minrisk._data.parts.local import ranges_of
from minrisk._data.progress import Task
from minrisk._errors import InputError, SolverError, require
from minrisk._types import Data

dask = require("dask", "dask")
Delayed = require("dask.delayed", "dask").Delayed  # It claims every attribute, ndim too.

PART_ROWS = 2**21  # Of a streamed file: enough to hide the cost of a task.
_FAN_IN = 8  # Summaries to a merge.


class DaskParts(Parts):
    """Columns in memory or in files are cut to match the collections."""

    def __init__(self, columns: Mapping[Key, Data]) -> None:
        super().__init__(columns, None)
        for (argument, name), column in columns.items():
            if isinstance(column, Delayed) or (is_dask(column) and getattr(column, "ndim", 0) not in (1, 2)):
                raise InputError(
                    f"{name or argument} must be a Dask array, series or frame with a row for each case,"
                    f" not {column!r:.80}"
                )
        self._partitions = _partitions(self.columns)
        self._rows: list[Sequence[Any]] = []  # For each part, its delayed columns.
        lengths = {place: _known_lengths(self.columns[place]) for place in self._partitions}
        counts = {len(self._partitions.get(place, ())) for place in range(len(columns))}
        if None in lengths.values() and len(counts) == 1:
            # Most likely they are cut alike. Every pass checks that they are.
            self._rows = list(zip(*self._partitions.values(), strict=True))
        else:
            self._align(lengths)

    def __len__(self) -> int:
        return len(self._rows)

    def empty(self) -> Part:
        return assemble(self.keys, list(map(_no_rows, self.columns)))

    def delayed(self, function: Callable[[Part], Any]) -> list[Any]:
        """`function` of each part, not yet computed. A pass must have checked the parts first."""
        call = _task(functools.partial(_on_part, self.keys, function))
        return [call(*columns) for columns in self._rows]

    def _pass(self, visit: Visit, join: Join, task: Task) -> Outcome:
        step, merge = _task(functools.partial(_visit, visit)), _task(functools.partial(_merge, join))
        level = [step(number, *columns) for number, columns in enumerate(self._rows)]
        while len(level) > 1:
            level = [merge(*level[start : start + _FAN_IN]) for start in range(0, len(level), _FAN_IN)]
        outcome: Outcome = level[0].compute()
        if outcome.uneven and self.size is None:
            self._align(dict.fromkeys(self._partitions))
            return self._pass(visit, join, task)
        return outcome

    def _align(self, lengths: dict[int, Any]) -> None:
        """Cut every column where the first collection is cut, counting the rows of partitions if need be."""
        unknown = [place for place, known in lengths.items() if known is None]
        counted = dask.compute(*(list(map(_task(len), self._partitions[place])) for place in unknown))
        lengths = lengths | dict(zip(unknown, counted, strict=True))
        starts = {place: [0, *accumulate(each)] for place, each in lengths.items()}
        sizes = [starts[at][-1] if at in starts else len(each) for at, each in enumerate(self.columns)]
        self._require_equal(sizes)
        self.size = sizes[0]
        if starts:
            ranges = [slice(*ends) for ends in pairwise(sorted(set(starts[min(starts)])))] or [slice(0, 0)]
        else:
            ranges = ranges_of(self.columns, PART_ROWS)
        self._rows = [
            [
                _recut(self._partitions[place], starts[place], rows)
                if place in starts
                else dask.delayed(take(column, rows), traverse=False, pure=False)
                for place, column in enumerate(self.columns)
            ]
            for rows in ranges
        ]


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Make the scheduler at this address Dask's current one."""
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address!r}: {error}. Give one such as tcp://HOST:8786."
        ) from error
    with client:
        try:
            yield
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise SolverError(f"the cluster could not finish: {error}") from error


def concatenate(parts: Sequence[Data]) -> Data:
    """Partitions end to end, as Dask itself would join them."""
    if library_of(parts[0]) == "pandas":
        return require("dask.dataframe.dispatch", "dask").concat(list(parts))
    return join_values(parts)


def _partitions(columns: Sequence[Data]) -> dict[int, list[Any]]:
    """The delayed partitions of the columns that are collections, by their places."""
    found: dict[int, list[Any]] = {}
    frames = {at: each for at, each in enumerate(columns) if is_dask(each) and not _is_array(each)}
    while frames:
        first = next(iter(frames.values()))
        family = [at for at, frame in frames.items() if frame is first or _are_kin(first, frame)]
        found |= dict(zip(family, _side_by_side([frames.pop(at) for at in family]), strict=True))
    for place, column in enumerate(columns):
        if is_dask(column) and _is_array(column):
            whole_rows = column.rechunk({1: -1}) if column.numblocks[1:] > (1,) else column
            found[place] = whole_rows.to_delayed().ravel().tolist()
    return dict(sorted(found.items()))


def _are_kin(first: Data, second: Data) -> bool:
    from dask.dataframe.dask_expr._expr import are_co_aligned

    return bool(first.npartitions == second.npartitions and are_co_aligned(first.expr, second.expr))


def _side_by_side(frames: Sequence[Data]) -> list[list[Any]]:
    """Optimised one by one, a frame's columns would each get their own read, shuffle and row order."""
    if len(frames) == 1:
        return [frames[0].to_delayed()]
    tuples = require("dask.dataframe", "dask").map_partitions(
        _together, *frames, meta=("columns", object), enforce_metadata=False, transform_divisions=False
    )
    partitions = tuples.to_delayed()
    return [[partition[place] for partition in partitions] for place in range(len(frames))]


def _together(*partitions: Data) -> list[Data]:
    return list(partitions)


def _is_array(collection: Data) -> bool:
    return hasattr(type(collection), "chunks")  # A frame may have a column of that name.


def _known_lengths(collection: Data) -> Sequence[int] | None:
    lengths: Any = collection.chunks[0] if _is_array(collection) else [math.nan]
    return None if math.isnan(sum(lengths)) else lengths


def _no_rows(column: Data) -> Data:
    if not is_dask(column):
        return take(column, slice(0, 0))
    return np.empty((0, *column.shape[1:]), column.dtype) if _is_array(column) else column._meta


def _recut(partitions: Sequence[Any], starts: Sequence[int], rows: slice) -> Any:
    first = min(bisect_right(starts, rows.start), len(partitions)) - 1
    last = max(bisect_right(starts, rows.stop - 1), first + 1)
    if (starts[first], starts[first + 1]) == (rows.start, rows.stop):
        return partitions[first]
    cuts = [slice(max(rows.start - start, 0), rows.stop - start) for start in starts[first:last]]
    return _task(functools.partial(_splice, cuts))(*partitions[first:last])


def _task(function: Callable[..., Any]) -> Any:
    """Impure, so that Dask neither hashes a step nor reuses its result."""
    return dask.delayed(function, pure=False, traverse=False)


def _splice(cuts: Sequence[slice], *partitions: Data) -> Data:
    return concatenate(list(map(take, partitions, cuts)))


def _on_part(keys: Sequence[Key], function: Callable[[Part], Any], *columns: Data) -> Any:
    return function(assemble(keys, columns))


def _visit(visit: Visit, number: int, *columns: Data) -> Outcome:
    return visit(number, columns)


def _merge(join: Join, *outcomes: Outcome) -> Outcome:
    return functools.reduce(join, outcomes)
