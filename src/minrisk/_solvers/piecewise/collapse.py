"""The reduce step's kernel: one read of a block that sums the rows in given cells and keeps the others.

Rows are marked 64 at a time in the bits of a word. Those loops have no branch, so they vectorise.
"""

import sys

import numpy as np

from minrisk._compile import kernel
from minrisk._instructions import count_bits, lowest_bit, prefetch
from minrisk._solvers.piecewise.terms import weight_of
from minrisk._solvers.summation import add
from minrisk._types import Floats, Integers

# Columns of a table of cells: disjoint, closed and finite ranges of y. Moments are taken about CENTRE.
LOW, HIGH, CENTRE, CURVED = range(4)

TILE = 1024  # Rows that stay in the first-level cache while each cell takes its turn.
WORD = 64
_LARGEST = sys.float_info.max


@kernel()
def collapse(
    y: Floats,
    weights: Floats | None,
    cells: Floats,
    moments: Floats,
    marks: Integers,
    lanes: Floats,
    kept_y: Floats,
    kept_weights: Floats | None,
) -> tuple[int, bool]:
    """Add up each cell's w, w d and w d² in `moments` (totals, errors), and copy out the other rows.

    Returns the number kept, and whether every row was finite and of positive weight.
    """
    kept, unusable = 0, 0
    are_tails = len(cells) == 2 and -cells[0, LOW] == cells[1, HIGH] == _LARGEST
    are_tails = (
        are_tails and cells[0, CENTRE] == cells[1, CENTRE] and cells[0, CURVED] + cells[1, CURVED] == 0
    )
    for start in range(0, len(y), TILE):
        end = min(start + TILE, len(y))
        for word in range(TILE // WORD):
            rows = end - start - word * WORD
            marks[word] = -1 if rows >= WORD else (1 << max(rows, 0)) - 1
        both_at_once = weights is None and are_tails and end - start == TILE
        if both_at_once:
            unusable += _sum_tails(y, start, cells, moments, marks)
        for cell in range(0 if both_at_once else len(cells)):
            low, high, centre = cells[cell, LOW], cells[cell, HIGH], cells[cell, CENTRE]
            if cells[cell, CURVED]:
                count, first, second = _sum_tile(y, weights, start, end, low, high, centre, True, marks)
                _accumulate(moments, cell, 2, second)
            else:
                count, first, _ = _sum_tile(y, weights, start, end, low, high, centre, False, marks)
            _accumulate(moments, cell, 1, first)
            if weights is None:
                moments[0, cell, 0] += count
            else:
                _weigh(y[start:end], weights[start:end], low, high, lanes[cell, 0], lanes[cell, 1])
        if weights is not None:
            for row in range(np.uintp(start), np.uintp(end)):
                unusable += not (weights[row] > 0) & (weights[row] < np.inf)
        kept = _keep_marked(y, weights, start, marks, kept_y, kept_weights, kept)
    for cell in range(len(cells)):
        for lane in range(lanes.shape[2]):
            _accumulate(moments, cell, 0, lanes[cell, 0, lane])
            moments[1, cell, 0] += lanes[cell, 1, lane]
    for row in range(kept):  # NaN and infinity are in no cell.
        unusable += not abs(kept_y[row]) < np.inf
    return kept, unusable == 0


@kernel(inline=True)
def prefetch_rows(y: Floats, weights: Floats | None, row: int) -> None:
    """Start to load the word of rows that is a tile ahead, so that reading memory overlaps the arithmetic."""
    for ahead in range(TILE, TILE + WORD, 8):
        prefetch(y, row + ahead)
        if weights is not None:
            prefetch(weights, row + ahead)


@kernel(inline=True)
def _accumulate(moments: Floats, cell: int, power: int, term: float) -> None:
    total, error = add(moments[0, cell, power], moments[1, cell, power], term)
    moments[0, cell, power], moments[1, cell, power] = total, error


@kernel(reorder=True, inline=True)
def _sum_tile(
    y: Floats,
    weights: Floats | None,
    start: int,
    end: int,
    low: float,
    high: float,
    centre: float,
    curved: bool,
    marks: Integers,
) -> tuple[int, float, float]:
    """The count and moments of a tile's rows in one cell, whose marks it clears."""
    count, first, second = 0, 0.0, 0.0
    for row in range(start, end, WORD):
        prefetch_rows(y, weights, row)
        if row + WORD <= end:  # With its length known, the loop is unrolled whole.
            inside, more_first, more_second = _sum_word(y, weights, row, WORD, low, high, centre)
        else:
            inside, more_first, more_second = _sum_word(y, weights, row, end - row, low, high, centre)
        marks[np.uintp(row - start) // np.uintp(WORD)] &= ~inside
        count += count_bits(inside)
        first += more_first
        second += more_second if curved else 0.0
    return count, first, second


@kernel(reorder=True, inline=True)
def _sum_word(
    y: Floats, weights: Floats | None, start: int, length: int, low: float, high: float, centre: float
) -> tuple[int, float, float]:
    marks, first, second = 0, 0.0, 0.0
    for bit in range(length):
        row = np.uintp(start + bit)
        inside = (low <= y[row]) & (y[row] <= high)
        moment, square = _powers(weight_of(weights, row), y[row], centre, inside)
        marks |= int(inside) << bit
        first += moment
        second += square
    return marks, first, second


@kernel(reorder=True, inline=True)
def _sum_tails(y: Floats, start: int, cells: Floats, moments: Floats, marks: Integers) -> bool:
    """`_sum_tile` for the two cells of a quantile at once, at memory's speed. True if a sum is infinite."""
    low, high, below, above, left, right = cells[0, HIGH], cells[1, LOW], 0, 0, 0.0, 0.0
    for word in range(TILE // WORD):
        prefetch_rows(y, None, start + word * WORD)
        decided = 0
        for bit in range(WORD):
            value = y[np.uintp(start + word * WORD + bit)]
            left += _powers(1.0, value, cells[0, CENTRE], value <= low)[0]
            right += _powers(1.0, value, cells[0, CENTRE], value >= high)[0]
            below += value <= low
            decided |= int((value <= low) | (value >= high)) << bit
        marks[word] = ~decided
        above += count_bits(decided)
    for cell, count, first in ((0, below, left), (1, above - below, right)):
        moments[0, cell, 0] += count
        _accumulate(moments, cell, 1, first)
    return not (abs(left) < np.inf and abs(right) < np.inf)


@kernel(inline=True)
def _powers(weight: float, y: float, centre: float, inside: bool) -> tuple[float, float]:
    """Kept from reordering: the difference must come first, and a small weight can save d² from overflow."""
    d = y - centre if inside else 0.0
    return weight * d, weight * d * d


@kernel(inline=True)
def _weigh(y: Floats, weights: Floats, low: float, high: float, totals: Floats, errors: Floats) -> None:
    """Ties need the weights' sum to the last digit. Compensating each place in the tile vectorises."""
    for row in range(len(y)):
        weight, inside = weights[row], (low <= y[row]) & (y[row] <= high)
        totals[row], errors[row] = add(totals[row], errors[row], weight if inside else 0.0)


@kernel(inline=True)
def _keep_marked(
    y: Floats,
    weights: Floats | None,
    start: int,
    marks: Integers,
    kept_y: Floats,
    kept_weights: Floats | None,
    kept: int,
) -> int:
    """Copies four rows at a time, marked or not, to spare the branch. The buffers need one place to spare."""
    for word in range(TILE // WORD):
        left = marks[word]
        while left:
            for _ in range(4):
                row = np.uintp(start + word * WORD + (lowest_bit(left) & (WORD - 1)))
                kept_y[np.uintp(kept)] = y[row]
                if weights is not None and kept_weights is not None:
                    kept_weights[np.uintp(kept)] = weights[row]
                kept += left != 0
                left &= left - 1
    return kept
