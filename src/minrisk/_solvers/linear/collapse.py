"""The two passes of an exact fit on many rows: collapse the decided rows, and check that they stayed decided.

Rows on one straight piece collapse into their mean row. By Jensen's inequality that can only lower the risk,
and it leaves the risk as it was wherever they all stay on their piece (Portnoy and Koenker, 1997).
"""

import functools
from typing import NamedTuple

import numpy as np

from minrisk._solvers.linear.band import Band
from minrisk._solvers.linear.kept import Kept, distinct
from minrisk._solvers.linear.view import View
from minrisk._types import Floats
from minrisk.losses._pieces import CURVATURE

_POOL_BITS = 10
# Rounding may differ between passes, so the check gives no row the benefit of the doubt.
_MARGIN = 1e-3


class Collapsed(NamedTuple):
    kept: Kept
    groups: Floats  # For each straight piece and each pool of ties, the weighted sum of [1, x, y].
    curvature: Floats  # With `pull`, the sums for the rows on curved pieces.
    pull: Floats


class Verdict(NamedTuple):
    loss: float  # The weighted sum over all rows.
    crossed: int  # Distinct rows that were collapsed and left their piece, or pooled and left their knot.
    touching: int  # Collapsed or pooled rows that are at a knot.


def collapse(band: Band, cap: int, view: View) -> Collapsed:
    shape = band.gauge.shape
    view = shape.weigh(view)
    r = view.residuals(band.pilot)
    piece, undecided = shape.piece(r), band.holds(view, r)
    rows = np.flatnonzero(undecided)
    curvature, pull = np.zeros((len(band.pilot),) * 2), np.zeros(len(band.pilot))
    if shape.is_curved:
        slopes, bends = shape.slopes(r, piece)
        bends[rows] = 0
        curvature, pull = view.gram(bends), view.total(slopes * (bends > 0))
    piece[rows] = -1
    straight = np.flatnonzero(shape.table[:, CURVATURE] == 0)
    members = view.weighted((piece == straight[:, None].astype(piece.dtype)).astype(np.float64))
    groups = np.column_stack([members.sum(axis=1), members @ view.X, members @ view.y])

    view, r = view.select(rows), r[rows]
    if band.pools_ties:
        tied = band.pools(view, r)
        groups = np.vstack([groups, _pools(band, view.select(np.flatnonzero(tied)), r[tied])])
        view = view.select(np.flatnonzero(~tied))
    lengths = band.gauge.lengths(view) * np.ones(len(view.y))
    kept = Kept(np.column_stack([view.X, view.y]), view.all_weights(), lengths)
    return Collapsed(kept.within(cap), groups, curvature, pull)


def merge(cap: int, first: Collapsed, second: Collapsed) -> Collapsed:
    sums = (one + other for one, other in zip(first[1:], second[1:], strict=True))
    return Collapsed(first.kept.join(second.kept, cap), *sums)


def check(band: Band, point: Floats, rounding: float, view: View) -> Verdict:
    shape = band.gauge.shape
    view = shape.weigh(view)
    before, after = view.residuals(band.pilot), view.residuals(point)
    loss = shape.total(view, after)
    suspects = (shape.piece(before) != shape.piece(after)) | (shape.distance(after) <= rounding)
    if band.pools_ties:
        suspects |= shape.distance(before) <= 2 * band.rounding
    rows = np.flatnonzero(suspects)
    pooled = (
        band.pools(view, before, 1 + _MARGIN)[rows] if band.pools_ties else np.zeros(len(rows), dtype=bool)
    )
    collapsed = ~band.holds(view.select(rows), before[rows], 1 - _MARGIN)
    before, after = before[rows], after[rows]
    stayed = (shape.piece(before) == shape.piece(after - rounding)) | (
        shape.piece(before) == shape.piece(after + rounding)
    )
    crossed = (collapsed & ~stayed) | (pooled & (np.abs(after - before) > 2 * rounding))
    strays = view.select(rows[crossed])
    count = len(distinct(np.column_stack([strays.X, strays.y]))[0]) if len(strays.y) else 0
    return Verdict(loss, count, int(np.count_nonzero(collapsed | pooled)))


def _pools(band: Band, view: View, r: Floats) -> Floats:
    """Sums of tied rows on the same sides of some planes. Unlike one mean, these can pull every way."""
    knots = band.gauge.shape.knots
    Z = view.matrix()
    planes = _planes(Z.shape[1])
    sides = Z @ planes[1:] > planes[0]
    pool = sides @ (1 << np.arange(_POOL_BITS)) + (
        np.searchsorted((knots[1:] + knots[:-1]) / 2, r) << _POOL_BITS
    )
    columns = (np.ones(len(r)), *view.X.T, view.y)
    return np.column_stack(
        [np.bincount(pool, view.weighted(column), len(knots) << _POOL_BITS) for column in columns]
    )


@functools.cache
def _planes(rank: int) -> Floats:
    return np.random.default_rng(0).normal(size=(rank + 1, _POOL_BITS))
