"""A column that stays on disk, of which any run of rows can be loaded."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.columns import Lazy
from minrisk._data.files.cells import filled_in
from minrisk._data.files.parquet import RowGroup
from minrisk._data.files.spill import Spilled


class Run(NamedTuple):
    """Rows `start` to `stop` of a piece."""

    piece: RowGroup | Spilled
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class StreamedColumn(Lazy):
    """Numbers or times, with NaN or NaT where missing; or, given `labels`, the codes of those."""

    runs: Sequence[Run] = field(repr=False)
    dtype: np.dtype[Any]
    labels: NDArray[Any] | None = None
    shared: bool = False  # Whether Dask's workers are to read it.
    owner: object = field(default=None, repr=False)  # Keeps any temporary copy of the file in being.

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, rows: slice) -> "StreamedColumn":
        """A run of rows, still on disk, and small enough to send to a worker."""
        first, stop = bisect_right(self._starts, rows.start) - 1, bisect_left(self._starts, rows.stop)
        runs = [
            Run(run.piece, run.start + max(rows.start - at, 0), min(run.start + rows.stop - at, run.stop))
            for run, at in zip(self.runs[first:stop], self._starts[first:stop], strict=True)
        ]
        return replace(self, runs=runs, owner=None)

    @cached_property
    def is_packed(self) -> bool:
        """Whether loading a row means decoding its whole piece."""
        return any(isinstance(run.piece, RowGroup) for run in self.runs)

    def breaks(self, stride: int) -> Iterator[int]:
        """The rows before which the column can be cut at no cost."""
        for run, (start, stop) in zip(self.runs, pairwise(self._starts), strict=True):
            yield from range(start, stop, stop - start if isinstance(run.piece, RowGroup) else stride)

    def load(self) -> NDArray[Any] | Categories:
        parts = (self._typed(piece.load(slice(start, stop))) for piece, start, stop in self.runs)
        if len(self.runs) == 1:
            values = next(parts)
        else:  # One at a time, since each holds a file open.
            values = np.empty(len(self), self.dtype)
            for part, start in zip(parts, self._starts, strict=False):
                values[start : start + len(part)] = part
        return values if self.labels is None else Categories(values, self.labels)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(run.stop - run.start for run in self.runs)]

    def _typed(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.labels is not None:
            return values
        values = filled_in(values)
        if values.dtype.kind != self.dtype.kind:  # Only a piece with nothing in it can be of another kind.
            return np.full(len(values), None, self.dtype)
        return values.astype(self.dtype, copy=False)
