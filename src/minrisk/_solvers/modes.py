"""Every mode, by counting. Memory grows with the number of distinct values, not of rows."""

import functools
import math
from typing import NamedTuple

import numpy as np

from minrisk._compile import compiled, kernel
from minrisk._data.rows import Rows
from minrisk._data.source import Block
from minrisk._errors import InputError
from minrisk._solvers.distinct import Distinct
from minrisk._solvers.passes import Extent
from minrisk._solvers.piecewise.sums import TIE
from minrisk._solvers.solution import Solution
from minrisk._types import Floats, Integers
from minrisk.losses import Loss

MOST_STREAMED_VALUES = 2**22

_FEW_ROWS = 2**17  # Up to here, sorting takes under a millisecond.
_MOST_BINS = 2**21


class _Tally(NamedTuple):
    """Counts of a run of whole numbers, and of all other values in tables that may overlap."""

    bins: Integers
    others: tuple[Distinct, ...]


def solve(rows: Rows, loss: Loss) -> Solution:
    if rows.source.streams or rows.source.size > _FEW_ROWS:
        values, weights = _count(rows, loss)
    else:
        values, weights = Distinct.gather(rows, loss)
    tied = np.flatnonzero(weights >= weights.max() * (1 - 2 * TIE))
    missed = weights[: tied[0]].sum() + weights[tied[0] + 1 :].sum()
    modes = values[tied].tolist()
    return Solution(tuple(zip(modes, modes, strict=True)), float(missed / (missed + weights[tied[0]])))


def _count(rows: Rows, loss: Loss) -> Distinct:
    sample = rows.sample(4096).block
    merge = functools.partial(_merge, MOST_STREAMED_VALUES if rows.source.streams else math.inf)
    first, size = _bins_for(sample)
    if size:
        tally = rows.reduce(functools.partial(_bin, first, size), merge, _is_finite)
    elif rows.source.streams:
        tally = rows.reduce(functools.partial(_sort, Extent.of(rows).weight_exponent), merge)
    else:
        return Distinct.gather(rows, loss)
    seen = np.flatnonzero(tally.bins)
    return _combine([Distinct(first + seen, tally.bins[seen].astype(np.float64)), *tally.others])


def _bins_for(sample: Block) -> tuple[float, int]:
    """The first of a run of whole numbers that holds nearly all the rows, and its length; 0 if there is none."""
    if sample.weights is not None or not len(sample.y):
        return 0.0, 0
    y = np.sort(sample.y)
    low, high = float(y[len(y) // 200]), float(y[-1 - len(y) // 200])
    if max(-low, high) > 2**52 or high - low > _MOST_BINS / 1.25 or np.mean(y == np.rint(y)) < 0.9:
        return 0.0, 0
    margin = (high - low) // 8 + 1024
    return low // 1 - margin, int(high - low + 2 * margin)


def _bin(first: float, size: int, block: Block) -> _Tally:
    bins, others = np.zeros(size, dtype=np.int64), np.empty(len(block.y))
    count = compiled(_fill_bins)(block.y, first, bins, others)
    return _Tally(bins, (Distinct.of(others[:count], None),) if count else ())


@kernel()
def _fill_bins(y: Floats, first: float, bins: Integers, others: Floats) -> int:
    """Count the values that have a bin, copy the rest to `others`, and return how many those are."""
    count, end = 0, first + len(bins)
    for row in range(len(y)):
        value = y[row]
        if first <= value < end and np.floor(value) == value:
            bins[np.uint32(np.int64(value - first))] += 1
        else:
            others[count] = value
            count += 1
    return count


def _is_finite(tally: _Tally) -> bool:
    return all(np.isfinite(table.values).all() for table in tally.others)


def _sort(weight_exponent: int, block: Block) -> _Tally:
    weights = None if block.weights is None else np.ldexp(block.weights, weight_exponent)
    return _Tally(np.zeros(0, dtype=np.int64), (Distinct.of(block.y, weights),))


def _merge(most_values: float, first: _Tally, second: _Tally) -> _Tally:
    others = first.others + second.others
    if sum(len(table.values) for table in others) > 2 * most_values:
        others = (_combine(list(others)),)
        if len(others[0].values) > most_values:
            raise InputError(
                f"zero_one counts at most {most_values:,} distinct values of streamed data, and y has more; "
                "round y, or load the column into memory"
            )
    return _Tally(first.bins + second.bins, others)


def _combine(tables: list[Distinct]) -> Distinct:
    return tables[0] if len(tables) == 1 else Distinct.of(*map(np.concatenate, zip(*tables, strict=True)))
