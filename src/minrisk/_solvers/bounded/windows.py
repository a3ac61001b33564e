"""The risk under a loss that levels off, from only the rows within its reach."""

from typing import NamedTuple

import numpy as np

from minrisk._compile import kernel, tiered
from minrisk._solvers.distinct import Distinct, RunningSum
from minrisk._solvers.floats import EPSILON
from minrisk._solvers.summation import add
from minrisk._threads import parallel_map, thread_count
from minrisk._types import Floats, Integers

# Rows of a table of probes. With u = (h - y) / scale and a loss l(u) that rises from 0 to 1, they hold h and
# the weighted sums of l, l', l'' and |l'|.
POINT, HEIGHT, SLOPE, CURVATURE, PULL = range(5)

_CAPPED, _WELSCH, _TUKEY = range(3)
_RUN = 256  # Rows summed apart, so that rounding does not grow with n.


class Shape(NamedTuple):
    """What is known of l."""

    code: int
    reach: float  # Beyond this, l is 1 to the last bit.
    second: float = 2.0  # The largest l''.
    fourth: float = 0.0  # The largest |l''''| within reach.
    third_jump: float = 0.0  # The jump in l''' at the end of its reach.


CAPPED = Shape(_CAPPED, reach=1.0)
WELSCH = Shape(_WELSCH, reach=6.5, second=2.0, fourth=12.0)
TUKEY = Shape(_TUKEY, reach=1.0, second=6.0, fourth=288.0, third_jump=48.0)


class Windows:
    def __init__(self, data: Distinct, shape: Shape, scale: float) -> None:
        # Near the largest floats, make room for differences.
        self.shrink = 1.0 if max(-data.values[0], data.values[-1]) < 1e306 else 1 / 64
        self.values, self.weights, self.shape = data.values * self.shrink, data.weights, shape
        # A scale far beyond the data makes the loss a plain square, and any larger one would only underflow.
        span = float(self.values[-1] - self.values[0]) or 1.0
        self.scale = max(min(scale * self.shrink, span * 2.0**40), 5e-324)
        self.reach = shape.reach * self.scale
        self.running = RunningSum(self.weights)

    def rows_between(self, low: Floats, high: Floats) -> tuple[Integers, Integers]:
        return self.values.searchsorted(low, "left"), self.values.searchsorted(high, "right")

    def weight_between(self, low: Floats, high: Floats) -> Floats:
        return self.running.between(*self.rows_between(low, high))

    def weight_outside(self, starts: Integers, stops: Integers) -> Floats:
        return self.running.between(0, starts) + self.running.between(stops, len(self.values))

    def slope(self, h: float) -> float:
        return float(self.probe(np.array([h]))[SLOPE, 0])

    def probe(self, points: Floats) -> Floats:
        """A column for each point. A slope that is lost in rounding reads as 0."""
        starts, stops = self.rows_between(points - self.reach, points + self.reach)
        work = int((stops - starts).sum()) + len(points)
        fill, table = tiered(_fill, 4 * work), np.zeros((len(points), 5))
        table[:, POINT], table[:, HEIGHT] = points, self.weight_outside(starts, stops)
        step = thread_count() if work > 2**17 else 1
        arguments = (self.values, self.weights, self.shape.code, self.shape.reach, self.scale, starts, stops)
        parallel_map(lambda first: fill(*arguments, first, step, table), range(step))
        table[np.abs(table[:, SLOPE]) <= 2 * EPSILON * table[:, PULL], SLOPE] = 0
        return table.T


@kernel()
def _fill(
    values: Floats,
    weights: Floats,
    code: int,
    reach: float,
    scale: float,
    starts: Integers,
    stops: Integers,
    first: int,
    step: int,
    table: Floats,
) -> None:
    for probe in range(first, len(table), step):
        lost = 0.0
        for start in range(starts[probe], stops[probe], _RUN):
            run = slice(start, min(start + _RUN, stops[probe]))
            sums = _sum_run(values[run], weights[run], code, reach, scale, table[probe, POINT])
            table[probe, HEIGHT], lost = add(table[probe, HEIGHT], lost, sums[0])
            table[probe, SLOPE] += sums[1]
            table[probe, CURVATURE] += sums[2]
            table[probe, PULL] += sums[3]
        table[probe, HEIGHT] += lost


@kernel(reorder=True)
def _sum_run(
    values: Floats, weights: Floats, code: int, reach: float, scale: float, h: float
) -> tuple[float, float, float, float]:
    height = slope = curvature = pull = 0.0
    for row in range(len(values)):
        u = min(max((h - values[row]) / scale, -reach), reach)
        loss, first, second = _derivatives(code, u)
        height += weights[row] * loss
        slope += weights[row] * first
        curvature += weights[row] * second
        pull += weights[row] * abs(first)
    return height, slope, curvature, pull


@kernel()
def _derivatives(code: int, u: float) -> tuple[float, float, float]:
    """l, l' and l''."""
    square = u * u
    if code == _CAPPED:
        return (square, 2 * u, 2.0) if square < 1 else (1.0, 0.0, 0.0)
    if code == _TUKEY:
        rest = 1 - square
        return square * (3 + square * (square - 3)), 6 * u * rest * rest, 6 * rest * (1 - 5 * square)
    loss = _one_minus_exp(square)
    rest = max(1 - loss, 0.0)
    return loss, 2 * u * rest, (2 - 4 * square) * rest


@kernel()
def _one_minus_exp(x: float) -> float:
    """1 - exp(-x) for 0 <= x < 43. Unlike the library's expm1, this vectorises."""
    # A Padé approximant at x/32, then five doublings. They shrink its error fastest where it is largest.
    x *= 1 / 32
    square = x * x
    odd = x * (1 / 2 + square * (1 / 72 + square * (1 / 30240)))
    result = 2 * odd / (1 + square * (1 / 9 + square * (1 / 1008)) + odd)
    for _ in range(5):
        result *= 2 - result
    return result
