"""Rows sorted into groups by a counting scatter, so that each group is one slice."""

import functools
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._compile import kernel, tiered
from minrisk._data.categories import Categories
from minrisk._data.memory import cut
from minrisk._data.source import Block
from minrisk._instructions import prefetch
from minrisk._threads import parallel_map
from minrisk._types import Flags, Floats, Integers

_CACHED_GROUPS = 2**15  # Past this, the line that a group last wrote to has left the cache by its next row.


class Grouped(NamedTuple):
    """Scratch copies of the rows, where group i is `[offsets[i] : offsets[i + 1]]`."""

    y: Floats
    weights: Floats | None
    offsets: Integers

    def block(self, group: int) -> Block:
        return Block(self.y, self.weights).select(slice(self.offsets[group], self.offsets[group + 1]))

    def totals(self, values: Floats, operation: np.ufunc = np.add) -> Floats:
        """Each group's reduction of one value a row; 0 for a group with no rows."""
        totals, filled = np.zeros(len(self.offsets) - 1), self.offsets[1:] > self.offsets[:-1]
        totals[filled] = operation.reduceat(values, self.offsets[:-1][filled])
        return totals


class Grouping:
    """The groups that occur, from the result of `keys.combine`."""

    def __init__(self, codes: Integers, keys: list[Categories]) -> None:
        self.codes = codes.astype(np.int32 if codes.itemsize < 4 else codes.dtype, copy=False).view()
        self.codes.setflags(write=False)
        self.bins = len(keys[0])
        self._counts = self._count(self.codes)
        self.used = np.flatnonzero(self._counts.any(axis=0))
        self.keys = [_compact(key, self.used) for key in keys]

    def __len__(self) -> int:
        return len(self.used)

    @functools.cached_property
    def places(self) -> Integers:
        """Each row's group."""
        places = np.zeros(self.bins, dtype=np.intp)
        places[self.used] = np.arange(len(self))
        return places.take(self.codes)

    def sizes(self, rows: Flags | None = None) -> Integers:
        """How many of the flagged rows, or of all rows, each group has."""
        counts = self._counts if rows is None else self._count(self.codes[rows])
        sizes: Integers = counts.sum(axis=0)[self.used]
        return sizes

    def scatter(self, block: Block, rows: Flags | None = None) -> Grouped:
        codes, counts = self.codes, self._counts
        if rows is not None:
            codes, block = codes[rows], block.select(rows)
            counts = self._count(codes)
        sizes = counts.sum(axis=0)
        ends = np.cumsum(sizes)
        cursors = np.array(list(accumulate(counts[:-1], initial=ends - sizes)))
        y, weights = np.empty(len(codes)), None if block.weights is None else np.empty(len(codes))
        move = tiered(_scatter, len(codes) // 8)

        def move_share(share: slice, cursor: Integers) -> None:
            move(codes[share], cursor, *block.select(share)[:2], y, weights)

        for_each_share(move_share, len(codes), cursors)
        return Grouped(y, weights, np.concatenate([[0], ends[self.used]]))

    def _count(self, codes: Integers) -> Integers:
        """The rows that each thread's share has in each bin."""
        # A line of counts for each thread must not outweigh the rows themselves.
        shares = min(len(cut(len(codes), most=len(codes))), 2 * len(codes) // self.bins + 1)
        counts, tally = np.zeros((shares, self.bins), dtype=np.int64), tiered(_tally, len(codes) // 8)
        for_each_share(lambda share, line: tally(codes[share], line), len(codes), counts)
        return counts


def for_each_share(work: Callable[[slice, Any], None], size: int, states: NDArray[Any]) -> None:
    """Cut the rows into a share for each state, and work on the shares in parallel."""
    bounds = [size * share // len(states) for share in range(len(states) + 1)]
    parallel_map(lambda share: work(slice(*bounds[share : share + 2]), states[share]), range(len(states)))


def _compact(key: Categories, used: Integers) -> Categories:
    """The key's entries for the groups that occur, holding on to no other label."""
    codes = key.codes[used]
    occurs = np.zeros(len(key.labels) + 1, dtype=bool)
    occurs[codes] = True
    return Categories(np.where(codes < 0, -1, (np.cumsum(occurs) - 1)[codes]), key.labels[occurs[:-1]])


@kernel()
def _tally(codes: Integers, counts: Integers) -> None:
    for row in range(len(codes)):
        prefetch(counts, _code_ahead(codes, row, 2))
        counts[codes[row]] += 1


@kernel(inline=True)
def _code_ahead(codes: Integers, row: int, stages: int) -> Any:
    """The code of a row that is far enough on for this many loads from memory to finish first."""
    return np.int64(codes[np.uintp(min(row + 24 * stages, len(codes) - 1))])


@kernel()
def _scatter(
    codes: Integers,
    cursors: Integers,
    y: Floats,
    weights: Floats | None,
    sorted_y: Floats,
    sorted_weights: Floats | None,
) -> None:
    is_sparse = len(cursors) > _CACHED_GROUPS
    for row in range(len(codes)):
        place = np.int64(cursors[codes[row]])
        cursors[codes[row]] += 1
        soon = place + 8
        if is_sparse:
            prefetch(cursors, _code_ahead(codes, row, 2))
            soon = np.int64(cursors[_code_ahead(codes, row, 1)])
        sorted_y[np.uintp(place)] = y[row]
        prefetch(sorted_y, soon)
        if weights is not None and sorted_weights is not None:
            sorted_weights[np.uintp(place)] = weights[row]
            prefetch(sorted_weights, soon)
