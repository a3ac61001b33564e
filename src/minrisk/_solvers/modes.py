"""Every mode, by counting. Memory grows with the number of distinct values, not of rows."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._compile import compiled, kernel
from minrisk._data.rows import Rows
from minrisk._data.source import Block
from minrisk._errors import InputError
from minrisk._solvers.distinct import Distinct
from minrisk._solvers.extent import Extent
from minrisk._solvers.solution import Solution
from minrisk._solvers.summation import TIE
from minrisk._types import Floats
from minrisk.losses import Loss

MOST_STREAMED_VALUES = 2**22

_FEW_ROWS = 2**17  # Up to here, sorting takes about a millisecond.
_SAMPLE = 4096
_MOST_BINS = 2**23
_SLOT_BITS = 16
_NO_BINS = np.zeros(0, dtype=np.uint8)


class _Tally(NamedTuple):
    """Counts modulo 256 of a run of whole numbers, and all other counts in tables that may overlap.

    A byte for each number keeps a million of them in the cache.
    """

    bins: NDArray[np.uint8]
    tables: tuple[Distinct, ...]


def solve(rows: Rows, loss: Loss) -> Solution:
    is_large = rows.source.streams or rows.source.size > _FEW_ROWS
    values, weights = _count(rows, loss) if is_large else Distinct.gather(rows, loss)
    tied = np.flatnonzero(weights >= weights.max() * (1 - 2 * TIE))
    missed = weights[: tied[0]].sum() + weights[tied[0] + 1 :].sum()
    modes = values[tied].tolist()
    return Solution(tuple(zip(modes, modes, strict=True)), float(missed / (missed + weights[tied[0]])))


def _count(rows: Rows, loss: Loss) -> Distinct:
    """Count in bins, in a hash table or by sorting, as a sample suggests. Only the time depends on which."""
    y, weights, _ = rows.sample(_SAMPLE).block
    first, size = _bins_for(y) if weights is None else (0.0, 0)
    merge = functools.partial(_merge, first, MOST_STREAMED_VALUES if rows.source.streams else math.inf)
    if size:
        tally = rows.reduce(functools.partial(_by_bins, first, size), merge, _is_finite)
    elif weights is None and len(np.unique(y)) < 0.9 * len(y):
        tally = rows.reduce(_by_hash, merge, _is_finite)
    elif rows.source.streams:
        tally = rows.reduce(functools.partial(_by_sorting, Extent.of(rows).weight_exponent), merge)
    else:
        return Distinct.gather(rows, loss)
    return _unpack(first, tally)


def _bins_for(sample: Floats) -> tuple[float, int]:
    """The start and length of a run of whole numbers that holds nearly all the rows; 0 if there is none."""
    if not len(sample) or np.mean(sample == np.rint(sample)) < 0.9:
        return 0.0, 0
    low, high = np.sort(sample)[[len(sample) // 200, -1 - len(sample) // 200]].tolist()
    if max(-low, high) > 2**52 or high - low > _MOST_BINS:
        return 0.0, 0
    margin = (high - low) // 32 + 1024
    return low // 1 - margin, int(high - low + 2 * margin)


def _by_bins(first: float, size: int, block: Block) -> _Tally:
    bins, spare = np.zeros(size, dtype=np.uint8), np.empty(len(block.y))
    outside, wrapped = compiled(_fill_bins)(block.y, first, bins, spare)
    carries = Distinct.of(spare[wrapped:], None)
    return _Tally(bins, (Distinct.of(spare[:outside], None), Distinct(carries.values, 256 * carries.weights)))


@kernel()
def _fill_bins(y: Floats, first: float, bins: NDArray[np.uint8], spare: Floats) -> tuple[int, int]:
    """Values without a bin go to the front of `spare`, and those whose bin wraps round go to its back."""
    outside, wrapped, end = 0, len(y), first + len(bins)
    for row in range(len(y)):
        value = y[row]
        if first <= value < end and np.floor(value) == value:
            place = np.uint64(np.int64(value - first))
            bins[place] += 1
            if bins[place] == 0:
                wrapped -= 1
                spare[wrapped] = value
        else:
            spare[outside] = value
            outside += 1
    return outside, wrapped


def _by_hash(block: Block) -> _Tally:
    (keys, counts), spare = np.zeros((2, 2**_SLOT_BITS)), np.empty(len(block.y))
    crowded = compiled(_fill_slots)(block.y, block.y.view(np.uint64), keys, counts, spare)
    used = np.flatnonzero(counts)
    return _Tally(_NO_BINS, (Distinct.of(keys[used], counts[used]), Distinct.of(spare[:crowded], None)))


@kernel()
def _fill_slots(y: Floats, bits: NDArray[np.uint64], keys: Floats, counts: Floats, spare: Floats) -> int:
    """A value keeps the slot that it reaches first. Those that find theirs taken go to `spare`."""
    crowded = 0
    for row in range(len(y)):
        slot = (bits[row] * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - _SLOT_BITS)  # Fibonacci hashing.
        if keys[slot] == y[row]:
            counts[slot] += 1
        elif counts[slot] == 0:
            keys[slot], counts[slot] = y[row], 1
        else:
            spare[crowded] = y[row]
            crowded += 1
    return crowded


def _by_sorting(weight_exponent: int, block: Block) -> _Tally:
    weights = None if block.weights is None else np.ldexp(block.weights, weight_exponent)
    return _Tally(_NO_BINS, (Distinct.of(block.y, weights),))


def _is_finite(tally: _Tally) -> bool:
    return all(np.isfinite(table.values).all() for table in tally.tables)


def _merge(first: float, most_values: float, one: _Tally, other: _Tally) -> _Tally:
    bins = one.bins + other.bins
    wrapped = np.flatnonzero(bins < one.bins).astype(np.float64)
    tables = (*one.tables, *other.tables, Distinct(first + wrapped, np.full(len(wrapped), 256.0)))
    if len(tables) > 1000 or sum(len(table.values) for table in tables) > 2 * most_values:
        tables = (Distinct.combine(tables),)
        if len(tables[0].values) > most_values:
            raise InputError(
                f"zero_one counts at most {most_values:,} distinct values of streamed data, and y has more; "
                "round y, or load the column into memory"
            )
    return _Tally(bins, tables)


def _unpack(first: float, tally: _Tally) -> Distinct:
    """The counts in order. Numbers in the run that never occur have a count of 0."""
    values, weights = Distinct.combine(tally.tables)
    run = Distinct(np.arange(len(tally.bins), dtype=np.float64) + first, tally.bins.astype(np.float64))
    binned = (values >= first) & (values < first + len(tally.bins)) & (values == np.floor(values))
    run.weights[(values[binned] - first).astype(np.intp)] += weights[binned]
    if binned.all():
        return run
    places = run.values.searchsorted(values[~binned])
    return Distinct(
        np.insert(run.values, places, values[~binned]), np.insert(run.weights, places, weights[~binned])
    )
