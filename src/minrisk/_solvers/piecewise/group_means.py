"""Means of a few groups in one read: a loss with no knots collapses every row, so none need be moved."""

import numpy as np

from minrisk._compile import compiled, kernel
from minrisk._data.grouping import Grouping, for_each_share
from minrisk._data.source import Block
from minrisk._solvers.piecewise.step import in_range, scratch_for, solve_slice
from minrisk._solvers.piecewise.terms import FIRST, ORIGIN, SECOND, WEIGHT, weight_of
from minrisk._solvers.summation import add
from minrisk._threads import thread_count
from minrisk._types import Floats, Integers
from minrisk.losses._pieces import CURVATURE, SLOPE

_MOST_BINS = 2**17  # Past this, the sums leave the cache and scattering is as quick.
_FEWEST_ROWS = 2**16
_ERROR = 3  # The rounding errors of the three sums follow them in a line.


def solve_means(block: Block, grouping: Grouping, table: Floats) -> tuple[Floats, Floats, Floats] | None:
    """Each group's minimiser set, total loss and total weight; None where this road is slow or inexact."""
    if len(table) > 1 or grouping.bins > _MOST_BINS or len(block.y) < max(_FEWEST_ROWS, 8 * grouping.bins):
        return None
    sums = np.zeros((thread_count(), grouping.bins, SECOND + 1 + _ERROR))

    def collapse_share(share: slice, lines: Floats) -> None:
        compiled(_collapse_groups)(grouping.codes[share], *block.select(share)[:2], lines)

    for_each_share(collapse_share, len(block.y), sums)
    sums = sums.transpose(1, 0, 2)[grouping.used]
    lines = sums[:, :, : SECOND + 1].copy()
    lines[:, :, WEIGHT:] += sums[:, :, SECOND + 1 :]
    results = np.empty((len(lines), 4))
    if not compiled(_solve_lines)(scratch_for(table, 0), table, lines, results):
        return None
    # A first row that is a far outlier makes a poor origin, and costs the risk its digits.
    precise = table[0, CURVATURE] * lines[:, :, SECOND].sum(axis=1) <= 512 * results[:, 2]
    return (results[:, :2] + 0.0, results[:, 2], results[:, 3]) if precise.all() else None


@kernel()
def _collapse_groups(codes: Integers, y: Floats, weights: Floats | None, lines: Floats) -> None:
    for row in range(len(codes)):
        line, weight = lines[codes[row]], weight_of(weights, row)
        if line[WEIGHT] == 0:
            line[ORIGIN] = y[row]
        d = y[row] - line[ORIGIN]
        if weights is None:
            line[WEIGHT] += 1
        else:
            line[WEIGHT], line[WEIGHT + _ERROR] = add(line[WEIGHT], line[WEIGHT + _ERROR], weight)
        line[FIRST], line[FIRST + _ERROR] = add(line[FIRST], line[FIRST + _ERROR], weight * d)
        line[SECOND], line[SECOND + _ERROR] = add(line[SECOND], line[SECOND + _ERROR], weight * d * d)


@kernel()
def _solve_lines(scratch: Floats, table: Floats, lines: Floats, results: Floats) -> bool:
    for group in range(len(lines)):
        low, high, loss, weight = solve_slice(scratch[:0], None, table, lines[group], scratch)
        if not (in_range(abs(table[0, SLOPE]), loss, weight) and abs(low) < np.inf):
            return False
        results[group, 0], results[group, 1], results[group, 2], results[group, 3] = low, high, loss, weight
    return True
