"""The exact best constant under any convex, piecewise linear-quadratic loss."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from minrisk._data.rows import Rows
from minrisk._data.source import Block, frozen
from minrisk._errors import NoMinimumError, SolverError
from minrisk._solvers.average import averages
from minrisk._solvers.piecewise import search
from minrisk._solvers.piecewise.problem import Problem
from minrisk._solvers.piecewise.step import Answer, in_range, is_small, solve_block
from minrisk._solvers.solution import Solution
from minrisk._solvers.summation import larger
from minrisk._types import Floats
from minrisk.losses import Loss
from minrisk.losses._pieces import CURVATURE, SLOPE

_NO_ROWS = np.empty(0)


def solve(rows: Rows, loss: Loss) -> Solution:
    pieces = loss.pieces
    assert pieces is not None
    scaling = _Scaling(loss, loss.row_weights(_NO_ROWS) is not None)
    low, high, total, weight = _solve(Problem(rows, pieces.table, scaling.apply if scaling.by_row else None))
    if not in_range(pieces.steepest, total, weight):
        scaling = scaling.to_fit(rows)
        low, high, total, weight = _solve(Problem(rows, scaling.apply_to(pieces.table), scaling.apply))
    return _solution(low / scaling.y, high / scaling.y, scaling.risk(rows, total, weight), loss)


def _solution(low: float, high: float, risk: float, loss: Loss) -> Solution:
    if math.isnan(low) or math.isnan(high):
        raise SolverError(f"the slope of the risk under {loss} overflows float64; rescale y or the loss")
    if low == math.inf or high == -math.inf:
        direction = "rises" if low > 0 else "falls"
        raise NoMinimumError(f"the risk under {loss} has no minimum: it keeps falling as h {direction}")
    if low == -math.inf and high == math.inf:
        raise NoMinimumError(f"the risk under {loss} does not depend on h: every prediction is as good")
    return Solution(((low + 0.0, high + 0.0),), risk)


def _solve(problem: Problem) -> Answer:
    if is_small(problem.table, problem.rows.source.size):
        return solve_block(problem.gather(), problem.table, problem.collapsed)
    with np.errstate(all="ignore"):
        return search.solve(problem)


class _Scaling(NamedTuple):
    """Folds the loss's row weights into the weights, and scales by powers of two, which round nothing."""

    loss: Loss
    by_row: bool  # Whether the loss has row weights.
    y: float = 1.0
    weight_exponent: int = 0
    row_weight_exponent: int = 0

    def to_fit(self, rows: Rows) -> "_Scaling":
        """Makes the total weight less than 1, so that a sum overflows only if the risk does."""
        y, weight, row_weight = rows.reduce(functools.partial(_largest, self.loss), larger)
        return self._replace(
            y=1 / 16 if y > 1e300 else 1.0,
            weight_exponent=-math.frexp(weight)[1] - rows.n.bit_length(),
            row_weight_exponent=-math.frexp(row_weight)[1],
        )

    @np.errstate(all="ignore")
    def apply(self, block: Block) -> Block:
        factors = self.loss.row_weights(block.y)
        weights = _scaled(np.ones(len(block.y)) if factors is None else factors, self.row_weight_exponent)
        if block.weights is None:
            weights = _scaled(weights, self.weight_exponent)
        else:
            weights = weights * _scaled(block.weights, self.weight_exponent)
        return frozen(block.y if self.y == 1 else block.y * self.y, weights)

    @np.errstate(all="ignore")
    def apply_to(self, table: Floats) -> Floats:
        """The table of s L(r / s), where s scales y."""
        scaled = table.copy()
        scaled[:, :SLOPE] *= self.y
        scaled[:, CURVATURE] /= self.y
        scaled.setflags(write=False)
        return scaled

    def risk(self, rows: Rows, total: float, weight: float) -> float:
        if not self.by_row:
            return total / weight / self.y
        with np.errstate(all="ignore"):
            # The solver's weights include the loss's own, but the risk is an average over the user's alone.
            (mean_factor,) = averages(rows, functools.partial(_row_weights, self.loss))
            return float(np.float64(total / weight) * mean_factor / self.y)


def _scaled(values: Floats, exponent: int) -> Floats:
    return np.ldexp(values, exponent) if exponent else values


def _row_weights(loss: Loss, y: Floats) -> list[Any]:
    return [loss.row_weights(y)]


def _largest(loss: Loss, block: Block) -> Floats:
    columns = (np.abs(block.y), block.weights, loss.row_weights(block.y))
    return np.array([1.0 if column is None else column.max() for column in columns])
