"""Intervals for quantiles from order statistics. Without weights, they hold for any distribution."""

from fractions import Fraction

import numpy as np

from minrisk._data.grouping import Grouped
from minrisk._evaluate.bounds import Bounds, Doubt, critical_value
from minrisk._types import Floats, Integers
from minrisk.losses import Loss


def quantile_level(loss: Loss) -> float | None:
    """q, if the loss is a multiple of pinball loss, perhaps with row weights."""
    if loss.pieces is None or loss.pieces.knots != (Fraction(0),):
        return None
    (_, over, bend_below), (_, under, bend_above) = loss.pieces.polynomials
    return float(under / (under - over)) if over < 0 < under and not bend_below and not bend_above else None


def rank_bounds(rows: Grouped, q: float, level: float) -> Bounds:
    """For each group, the nearest rows that the binomial distribution puts on either side of its quantile."""
    sizes, starts = np.diff(rows.offsets), rows.offsets[:-1]
    y, weights = _sorted(rows)
    if weights is None:
        n, before, method = sizes.astype(float), np.arange(len(y) + 1.0), "order statistics"
    else:
        before, method = np.append(0, np.cumsum(weights)), "weighted order statistics"
        n = _effective_size(rows, weights, before, q)
    first, last = before[starts], before[starts + sizes]
    scale = n / (last - first)

    def rows_beyond(side: int, share: float) -> Integers:
        """The most rows, counted from one end, that the quantile is beyond with enough confidence."""
        from scipy.special import betainc

        sure, most = np.zeros_like(sizes), sizes
        while (sure < most).any():
            trial = (sure + most + 1) // 2
            mass = before[starts + trial] - first if side < 0 else last - before[starts + sizes - trial]
            count = np.minimum(mass * scale, n)
            holds = betainc(n - count + 1, count, 1 - share) <= (1 - level) / 2
            sure, most = np.where(holds, trial, sure), np.where(holds, most, np.maximum(sure, trial - 1))
        return sure

    below, above = rows_beyond(-1, q), rows_beyond(1, 1 - q)
    # A light row at the edge of a small sample proves no more than a whole row would.
    low = np.where(
        (below > 0) & ((1 - q) ** n <= (1 - level) / 2), y.take(starts + below - 1, mode="clip"), np.nan
    )
    high = np.where(
        (above > 0) & (q**n <= (1 - level) / 2), y.take(starts + sizes - above, mode="clip"), np.nan
    )
    bounds = Bounds.of(low, high, (high / 2 - low / 2) / critical_value(level), method)
    # Ends that tie are still a true interval, but their distance is no measure of error.
    return bounds._replace(
        standard_error=np.where(low == high, np.nan, bounds.standard_error),
        note=np.where(low == high, Doubt.TIES.value, bounds.note),
    )


def _sorted(rows: Grouped) -> tuple[Floats, Floats | None]:
    sizes = np.diff(rows.offsets)
    if rows.weights is None and len(sizes) == 1:
        return np.sort(rows.y), None
    order = np.argsort(rows.y)
    owners = np.repeat(np.arange(len(sizes), dtype=np.min_scalar_type(len(sizes))), sizes)
    order = order[np.argsort(owners[order], kind="stable")]
    return rows.y[order], None if rows.weights is None else rows.weights[order]


def _effective_size(rows: Grouped, weights: Floats, before: Floats, q: float) -> Floats:
    """The number of unweighted rows whose share below the quantile would vary as much."""
    sizes, total = np.diff(rows.offsets), rows.totals(weights)
    # The row at the quantile is split between the sides, so that neither is empty.
    quantile = np.repeat(before[rows.offsets[:-1]] + q * total, sizes)
    below = np.clip(quantile - before[:-1], 0, weights)
    variance = rows.totals(weights * ((1 - q) ** 2 * below + q**2 * (weights - below)))
    return np.minimum(q * (1 - q) * total**2 / variance, sizes)
