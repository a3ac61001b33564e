"""The solve step. A small input, a reduced problem and each of a million groups all come here."""

import math
from typing import NamedTuple

import numpy as np

from minrisk._compile import compiled, kernel, tiered
from minrisk._data.source import Block
from minrisk._solvers.piecewise.bisect import bisect
from minrisk._solvers.piecewise.select import is_v_shaped, select
from minrisk._solvers.piecewise.terms import PIECE, WEIGHT, clip, collapsed_loss, weight_of
from minrisk._solvers.solution import representative
from minrisk._solvers.summation import add
from minrisk._types import Floats
from minrisk.losses._pieces import ANCHOR, CURVATURE, END, SLOPE, START, VALUE

_SMALL = 2**15
_RUN = 32


class Answer(NamedTuple):
    """The minimiser set, the total loss on it and the total weight.

    Both ends are the same infinity where the risk keeps falling that way.
    """

    low: float
    high: float
    loss: float
    weight: float


def effort(table: Floats) -> int:
    """The cost of a row, relative to its cost in a selection."""
    return 1 if len(table) == 1 or is_v_shaped(table) else 8


def is_small(table: Floats, rows: int) -> bool:
    """Whether solving these rows as they are beats reducing them first."""
    return rows * effort(table) <= _SMALL


@kernel(inline=True)
def in_range(steepest: float, loss: float, weight: float) -> bool:
    """Whether an answer's sums were safe from overflow and underflow. If not, rescale and solve again."""
    return 1e-30 < weight < 1e30 and steepest < 1e270 and abs(loss) < math.inf


def scratch_for(table: Floats, rows: int) -> Floats:
    return np.empty(0 if is_v_shaped(table) else rows * (len(table) - 1))


def solve_block(block: Block, table: Floats, collapsed: Floats, *, hot: bool = False) -> Answer:
    y, weights = block.y.copy(), None if block.weights is None else block.weights.copy()
    solver = compiled(solve_slice) if hot else tiered(solve_slice, len(y) * effort(table))
    return Answer(*solver(y, weights, table, collapsed, 0.0, scratch_for(table, len(y))))


@kernel()
def solve_slice(
    y: Floats, weights: Floats | None, table: Floats, collapsed: Floats, tilt: float, scratch: Floats
) -> tuple[float, float, float, float]:
    """The `Answer` for these and the collapsed rows, with `tilt` added to the slope. Reorders the rows."""
    if is_v_shaped(table):
        low, high = select(y, weights, table, collapsed, tilt)
    else:
        low, high = bisect(y, weights, table, collapsed, tilt, scratch)
    h = representative(low, high)
    if tilt != 0:
        return low, high, 0.0, 0.0
    loss, weight = total_loss(y, weights, table, collapsed, h if math.isfinite(h) else 0.0)
    return float(low), float(high), float(loss), float(weight)


@kernel()
def total_loss(
    y: Floats, weights: Floats | None, table: Floats, collapsed: Floats, h: float
) -> tuple[float, float]:
    """The sum of w L at h, and the sum of w. Short runs are summed plainly, then with compensation."""
    loss, loss_error, total, total_error, least = 0.0, 0.0, 0.0, 0.0, math.inf
    for start in range(0, len(y), _RUN):
        end, run = min(start + _RUN, len(y)), 0.0
        for piece in range(len(table)):
            run += _rise(y, weights, table, piece, h, start, end)
            least = min(least, table[piece, VALUE])
        weight = float(end - start) if weights is None else 0.0
        if weights is not None:
            for row in range(start, end):  # Not `sum`, whose order of terms changes when it is compiled.
                weight += weights[row]
        loss, loss_error = add(loss, loss_error, run + least * weight)
        total, total_error = add(total, total_error, weight)
    for line in range(len(collapsed)):
        term = collapsed_loss(table, int(collapsed[line, PIECE]), collapsed[line], h)
        loss, loss_error = add(loss, loss_error, term)
        total += collapsed[line, WEIGHT]
    return loss + loss_error if math.isfinite(loss) else math.inf, total + total_error


@kernel(inline=True)
def _rise(
    y: Floats, weights: Floats | None, table: Floats, piece: int, h: float, start: int, end: int
) -> float:
    """What the loss rises, within one piece, on the way from its lowest point to these rows."""
    low, high, anchor = table[piece, START], table[piece, END], table[piece, ANCHOR]
    slope, half_curvature, total = table[piece, SLOPE], table[piece, CURVATURE] / 2, 0.0
    for row in range(np.uintp(start), np.uintp(end)):
        u = clip(y[row] - h, low, high) - anchor
        total += weight_of(weights, row) * u * (slope + half_curvature * u)
    return total
