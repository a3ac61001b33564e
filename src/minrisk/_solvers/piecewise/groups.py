"""The solve step in a compiled loop over groups."""

from itertools import pairwise

import numpy as np

from minrisk._compile import kernel, tiered
from minrisk._data.grouping import Grouped
from minrisk._solvers.piecewise.step import effort, in_range, scratch_for, solve_slice
from minrisk._solvers.piecewise.terms import NOTHING_COLLAPSED
from minrisk._threads import parallel_map, thread_count
from minrisk._types import Floats, Integers
from minrisk.losses import Loss

_LARGE = 2**18  # Past this effort, a group is quicker to reduce first, on all threads.


def solve_groups(grouped: Grouped, loss: Loss) -> tuple[Floats, Floats]:
    """Each group's minimiser set and least risk. Reorders the rows within groups.

    The risk is NaN for a group that is empty, or that needs the constant's whole solver: one that is
    large, is near the limits of float64, or has no minimum.
    """
    assert loss.pieces is not None
    table, steepest, offsets = loss.pieces.table, loss.pieces.steepest, grouped.offsets
    y, weights = grouped.y, grouped.weights
    factors = loss.row_weights(y)
    if factors is not None:
        y, weights = y.copy(), factors if weights is None else factors * weights
    sizes, limit = np.diff(offsets), _LARGE // effort(table)
    results = np.zeros((len(sizes), 4))
    solve = tiered(_solve_each, len(y) * effort(table))

    def solve_share(share: tuple[int, int]) -> None:
        start, end = share
        scratch = scratch_for(table, min(limit, int(sizes[start:end].max())))
        solve(
            y,
            weights,
            table,
            steepest,
            NOTHING_COLLAPSED,
            offsets[start : end + 1],
            limit,
            scratch,
            results[start:end],
        )

    shares = min(8 * thread_count(), len(y) // 2**14) + 1
    bounds = np.unique([0, *np.searchsorted(offsets, np.arange(1, shares) * len(y) // shares), len(sizes)])
    parallel_map(solve_share, list(pairwise(bounds)))
    totals = results[:, 3]
    if factors is not None:
        totals = totals.astype(bool) * (sizes if grouped.weights is None else grouped.totals(grouped.weights))
    return results[:, :2].copy(), results[:, 2] / np.where((totals > 0) & (totals < np.inf), totals, np.nan)


@kernel()
def _solve_each(
    y: Floats,
    weights: Floats | None,
    table: Floats,
    steepest: float,
    collapsed: Floats,
    offsets: Integers,
    limit: int,
    scratch: Floats,
    results: Floats,
) -> None:
    for group in range(len(results)):
        start, end = offsets[group], offsets[group + 1]
        if not 0 < end - start <= limit:
            continue
        if weights is None:
            low, high, loss, weight = solve_slice(y[start:end], None, table, collapsed, scratch)
        else:
            low, high, loss, weight = solve_slice(y[start:end], weights[start:end], table, collapsed, scratch)
        if in_range(steepest, loss, weight) and (abs(low) < np.inf or abs(high) < np.inf):
            results[group, 0], results[group, 1] = low + 0.0, high + 0.0
            results[group, 2], results[group, 3] = loss, weight
