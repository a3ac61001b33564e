"""Bisection over the bends of the risk, then its root on the last stretch: for any piecewise loss."""

import math

from minrisk._compile import kernel
from minrisk._solvers.piecewise.select import scattered_pivot
from minrisk._solvers.piecewise.terms import (
    PIECE,
    WEIGHT,
    clip,
    collapsed_slope,
    piece_of,
    pull,
    shape_of,
    weight_of,
)
from minrisk._solvers.summation import TIE, add, sign_of
from minrisk._types import Floats
from minrisk.losses._pieces import ANCHOR, CURVATURE, END, SLOPE, START


@kernel()
def bisect(
    y: Floats, weights: Floats | None, table: Floats, collapsed: Floats, tilt: float, bends: Floats
) -> tuple[float, float]:
    """The ends of the minimiser set. `bends` is scratch space, a number for each row and knot."""
    before, low, flat = _first_bend(y, weights, table, collapsed, tilt, bends, -math.inf, 0)
    h = low if low < math.inf else before if before > -math.inf else 0.0
    slope, magnitude, curvature = _slope(y, weights, table, collapsed, tilt, before, h)
    if curvature > 0 and not flat:
        # Newton's method is exact on a parabola; a further step only removes the rounding of a long one.
        last = math.inf
        while True:
            target = min(max(h - slope / curvature, before), low)
            step, h = abs(target - h), target
            if not 1e-3 * magnitude / curvature < step < last / 2:
                return h, h
            slope, magnitude, _ = _slope(y, weights, table, collapsed, tilt, before, h)
            last = step
    if curvature == 0 and before == -math.inf and sign_of(slope, magnitude) >= 0:
        low, flat = -math.inf, sign_of(slope, magnitude) == 0
    return low, _first_bend(y, weights, table, collapsed, tilt, bends, low, 1)[1] if flat else low


@kernel()
def _first_bend(
    y: Floats,
    weights: Floats | None,
    table: Floats,
    collapsed: Floats,
    tilt: float,
    bends: Floats,
    before: float,
    wanted: int,
) -> tuple[float, float, bool]:
    """The first bend past `before` after which the slope's sign reaches `wanted`.

    Returns the bend before it, the bend itself, and whether the risk is flat after it.
    """
    count = 0
    for knot in range(1, len(table)):
        for value in y:
            bends[count] = value - table[knot, START]
            count += 1
    first, flat, seed = math.inf, False, count
    while True:
        remaining = 0
        for index in range(count):
            bend = bends[index]
            bends[remaining] = bend
            remaining += 1 if (before < bend) & (bend < first) else 0
        count = remaining
        if count == 0:
            return before, first, flat
        pivot, seed = scattered_pivot(bends, 0, count, seed)
        # A rough sum settles all but the close calls, so its rounding never shows in an answer.
        slope, magnitude, curvature = _slope(y[:0], weights, table, collapsed, tilt, pivot, pivot)
        rough, size, _ = rough_slope(y, weights, table, pivot)
        slope, magnitude = slope + rough, magnitude + size
        if not abs(slope) > 2 * TIE * (len(y) + 1) * magnitude:
            slope, magnitude, curvature = _slope(y, weights, table, collapsed, tilt, pivot, pivot)
        sign = sign_of(slope, magnitude)
        if sign == 0 and curvature > 0:
            sign = 1
        if sign >= wanted:
            first, flat = pivot, sign == 0
        else:
            before = pivot


@kernel(reorder=True)
def rough_slope(y: Floats, weights: Floats | None, table: Floats, h: float) -> tuple[float, float, float]:
    """The rows' total slope right of h, and the sums of its terms' sizes and squares. It vectorises."""
    slope, magnitude, squares = 0.0, 0.0, 0.0
    for piece in range(len(table)):
        shape = shape_of(table, piece)
        for row in range(len(y)):
            term = weight_of(weights, row) * pull(y[row], h, shape)
            slope -= term
            magnitude += abs(term)
            squares += term * term
    return slope, magnitude, squares


@kernel()
def _slope(
    y: Floats, weights: Floats | None, table: Floats, collapsed: Floats, tilt: float, stretch: float, h: float
) -> tuple[float, float, float]:
    """The slope at h, the magnitude of its terms and the curvature, on the stretch right of `stretch`."""
    slope, error, magnitude, curvature = tilt, 0.0, 0.0, 0.0
    for row in range(len(y)):
        piece, weight = piece_of(table, y[row], stretch), weight_of(weights, row)
        r, lost = add(y[row], 0.0, -h)
        # Rounding can leave a row a hair outside its piece, which must not tip a tie with the next piece.
        inside = clip(r, table[piece, START], table[piece, END])
        bending = weight * table[piece, CURVATURE]
        term = weight * table[piece, SLOPE] + bending * (inside - table[piece, ANCHOR])
        slope, error = add(slope, error - bending * (lost if inside == r else 0.0), -term)
        magnitude += abs(term)
        curvature += bending
    for line in range(len(collapsed)):
        piece = int(collapsed[line, PIECE])
        term, size = collapsed_slope(table, piece, collapsed[line], h)
        slope, error = add(slope, error, term)
        magnitude += size
        curvature += collapsed[line, WEIGHT] * table[piece, CURVATURE]
    return slope + error, magnitude, curvature
