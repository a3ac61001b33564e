"""The solve step. A small input, a reduced problem and each of a million groups all come here."""

import math
from typing import NamedTuple

import numpy as np

from minrisk._compile import compiled, kernel, tiered
from minrisk._data.source import Block
from minrisk._solvers.piecewise.bisect import bisect
from minrisk._solvers.piecewise.select import is_v_shaped, select
from minrisk._solvers.piecewise.terms import PIECE, WEIGHT, clip, collapsed_loss, total_weight, weight_of
from minrisk._solvers.solution import representative
from minrisk._solvers.summation import add
from minrisk._types import Floats
from minrisk.losses._pieces import ANCHOR, CURVATURE, END, SLOPE, START, VALUE

_SMALL = 2**15
_LANES, _DEPTH = 64, 64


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
    return np.empty(_LANES if is_v_shaped(table) else _LANES + rows * (len(table) - 1))


def solve_block(block: Block, table: Floats, collapsed: Floats, *, hot: bool = False) -> Answer:
    y, weights = block.y.copy(), None if block.weights is None else block.weights.copy()
    solver = compiled(solve_slice) if hot else tiered(solve_slice, len(y) * effort(table))
    return Answer(*solver(y, weights, table, collapsed, scratch_for(table, len(y))))


@kernel()
def solve_slice(
    y: Floats, weights: Floats | None, table: Floats, collapsed: Floats, scratch: Floats
) -> tuple[float, float, float, float]:
    """The `Answer` for these rows and the collapsed ones. Reorders the rows."""
    low, high = minimizers(y, weights, table, collapsed, 0.0, scratch)
    h = representative(low, high)
    loss, weight = total_loss(y, weights, table, collapsed, h if math.isfinite(h) else 0.0, scratch)
    return float(low), float(high), float(loss), float(weight)


@kernel()
def minimizers(
    y: Floats, weights: Floats | None, table: Floats, collapsed: Floats, tilt: float, scratch: Floats
) -> tuple[float, float]:
    """The ends of the minimiser set, when `tilt` is added to the total loss's slope."""
    if is_v_shaped(table):
        return select(y, weights, table, collapsed, tilt, scratch)
    return bisect(y, weights, table, collapsed, tilt, scratch)


@kernel()
def total_loss(
    y: Floats, weights: Floats | None, table: Floats, collapsed: Floats, h: float, scratch: Floats
) -> tuple[float, float]:
    """The sum of w L at h, and the sum of w.

    Rows are dealt into lanes, which vectorises the sum yet fixes its order.
    """
    loss, loss_error, least = 0.0, 0.0, math.inf
    for piece in range(len(table)):
        least = min(least, table[piece, VALUE])
    for start in range(0, len(y), _LANES * _DEPTH):
        end = min(start + _LANES * _DEPTH, len(y))
        lanes = scratch[: min(_LANES, end - start)]
        lanes[:] = 0
        for first in range(start, end, _LANES):
            for piece in range(len(table)):
                _add_rises(y, weights, table, piece, h, first, min(_LANES, end - first), lanes)
        for lane in lanes:
            loss, loss_error = add(loss, loss_error, lane)
    total, total_error = total_weight(weights, 0, len(y))
    loss += least * total
    for line in range(len(collapsed)):
        term = collapsed_loss(table, int(collapsed[line, PIECE]), collapsed[line], h)
        loss, loss_error = add(loss, loss_error, term)
        total += collapsed[line, WEIGHT]
    return loss + loss_error if math.isfinite(loss) else math.inf, total + total_error


@kernel(inline=True)
def _add_rises(
    y: Floats,
    weights: Floats | None,
    table: Floats,
    piece: int,
    h: float,
    first: int,
    count: int,
    lanes: Floats,
) -> None:
    """What the loss rises, within one piece, on the way from its lowest point to each row."""
    low, high, anchor = table[piece, START], table[piece, END], table[piece, ANCHOR]
    slope, half_curvature = table[piece, SLOPE], table[piece, CURVATURE] / 2
    for lane in range(count):
        row = np.uintp(first + lane)
        u = clip(y[row] - h, low, high) - anchor
        lanes[lane] += weight_of(weights, row) * u * (slope + half_curvature * u)
