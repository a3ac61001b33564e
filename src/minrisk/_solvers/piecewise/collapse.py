"""The reduce step's kernel: one read of a block that sums the rows in given cells and keeps the others."""

import numpy as np

from minrisk._compile import kernel
from minrisk._solvers.piecewise.instructions import lowest_bit, prefetch
from minrisk._solvers.piecewise.sums import add, weight_of
from minrisk._types import Floats

# Columns of a table of cells: disjoint closed ranges of y, in order. Moments are taken about CENTRE.
LOW, HIGH, CENTRE, CURVED = range(4)

TILE = 1024  # Rows that stay in the first-level cache while each cell takes its turn.
_WORD = 64
_LARGEST = float(np.finfo(np.float64).max)


@kernel()
def collapse(
    y: Floats,
    weights: Floats | None,
    cells: Floats,
    gaps: Floats,
    moments: Floats,
    lanes: Floats,
    kept_y: Floats,
    kept_weights: Floats | None,
) -> tuple[int, bool]:
    """Add up each cell's w, w d and w d² in `moments` (totals, errors), and copy out the rows in the gaps.

    Returns the number kept, and whether every row was finite and of positive weight.
    """
    kept, placed, positive = 0, 0, True
    for start in range(0, len(y), TILE):
        end, before = min(start + TILE, len(y)), placed
        for cell in range(len(cells)):
            low, high, centre = cells[cell, LOW], cells[cell, HIGH], cells[cell, CENTRE]
            if cells[cell, CURVED]:
                count, first, second = _moments(y, weights, start, end, low, high, centre, True)
                _accumulate(moments, cell, 2, second)
            else:
                count, first, _ = _moments(y, weights, start, end, low, high, centre, False)
            _accumulate(moments, cell, 1, first)
            if weights is None:
                moments[0, cell, 0] += count
            else:
                positive &= _weigh(
                    y[start:end], weights[start:end], low, high, lanes[cell, 0], lanes[cell, 1]
                )
            placed += count
        for gap in range(len(gaps) if placed - before < end - start else 0):
            kept = _keep(y, weights, start, end, gaps[gap, LOW], gaps[gap, HIGH], kept_y, kept_weights, kept)
    if weights is not None:
        for cell in range(len(cells)):
            for lane in range(TILE):
                _accumulate(moments, cell, 0, lanes[cell, 0, lane])
                moments[1, cell, 0] += lanes[cell, 1, lane]
    if kept_weights is not None:
        for weight in kept_weights[:kept]:
            positive &= 0 < weight <= _LARGEST
    return kept, positive and placed + kept == len(y)


@kernel()
def _accumulate(moments: Floats, cell: int, power: int, term: float) -> None:
    moments[0, cell, power], moments[1, cell, power] = add(
        moments[0, cell, power], moments[1, cell, power], term
    )


@kernel(reorder=True)
def _moments(
    y: Floats,
    weights: Floats | None,
    start: int,
    end: int,
    low: float,
    high: float,
    centre: float,
    curved: bool,
) -> tuple[int, float, float]:
    count, first, second = 0, 0.0, 0.0
    for row in range(np.uintp(start), np.uintp(end)):
        inside = (low <= y[row]) & (y[row] <= high)
        d = y[row] - centre if inside else 0.0
        count += inside
        first += weight_of(weights, row) * d
        if curved:
            second += _weighted_square(weight_of(weights, row), d)
    return count, first, second


@kernel()
def _weighted_square(weight: float, d: float) -> float:
    return weight * d * d  # In this order, which a small weight saves from overflow.


@kernel()
def _weigh(y: Floats, weights: Floats, low: float, high: float, totals: Floats, errors: Floats) -> bool:
    """Ties need the weights' sum to the last digit: a compensated sum for each place in the tile vectorises."""
    unusable = 0
    for row in range(len(y)):
        weight = weights[row]
        inside = (low <= y[row]) & (y[row] <= high)
        totals[row], errors[row] = add(totals[row], errors[row], weight if inside else 0.0)
        unusable += not (weight > 0) & (weight <= _LARGEST)
    return unusable == 0


@kernel()
def _keep(
    y: Floats,
    weights: Floats | None,
    start: int,
    end: int,
    low: float,
    high: float,
    kept_y: Floats,
    kept_weights: Floats | None,
    kept: int,
) -> int:
    """Copy out the few rows in a range: mark 64 at a time in a word, which vectorises, then visit the marks."""
    for first in range(start, end, _WORD):
        marks = 0
        if first + _WORD <= end:
            for bit in range(0, _WORD, 8):
                prefetch(y, first + bit + TILE)
            for bit in range(_WORD):
                value = y[np.uintp(first + bit)]
                marks |= int((low <= value) & (value <= high)) << bit
        else:
            for bit in range(end - first):
                marks |= int(low <= y[first + bit] <= high) << bit
        while marks:
            row = np.uintp(first + lowest_bit(marks))
            kept_y[np.uintp(kept)] = y[row]
            if weights is not None and kept_weights is not None:
                kept_weights[np.uintp(kept)] = weights[row]
            kept += 1
            marks &= marks - 1
    return kept
