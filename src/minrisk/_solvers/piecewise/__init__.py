"""The exact best constant under any convex, piecewise linear-quadratic loss."""

import functools
import math
import operator
from typing import NamedTuple

import numpy as np

from minrisk._data.rows import Rows
from minrisk._data.source import Block, frozen
from minrisk._errors import NoMinimumError, SolverError
from minrisk._solvers.piecewise import search
from minrisk._solvers.piecewise.problem import Problem
from minrisk._solvers.piecewise.step import Answer, in_range, is_small, solve_block
from minrisk._solvers.piecewise.sums import larger
from minrisk._solvers.solution import Solution
from minrisk._types import Floats
from minrisk.losses import Loss
from minrisk.losses._pieces import CURVATURE, SLOPE


def solve(rows: Rows, loss: Loss) -> Solution:
    assert loss.pieces is not None
    table, scaling = loss.pieces.table, _Scaling(loss)
    with np.errstate(all="ignore"):
        answer = _solve(Problem(rows, table, scaling.apply if has_row_weights(loss) else None))
        if not in_range(table, answer.loss, answer.weight):
            scaling = _Scaling.to_fit(rows, loss)
            answer = _solve(Problem(rows, scaling.apply_to(table), scaling.apply))
        low, high = answer.low / scaling.y + 0.0, answer.high / scaling.y + 0.0
        require_minimum(low, high, loss)
        return Solution(((low, high),), scaling.risk(rows, answer))


def has_row_weights(loss: Loss) -> bool:
    return loss.row_weights(np.empty(0)) is not None


def require_minimum(low: float, high: float, loss: Loss) -> None:
    if math.isnan(low) or math.isnan(high):
        raise SolverError(f"the slope of the risk under {loss} overflows float64; rescale y or the loss")
    if low == math.inf or high == -math.inf:
        direction = "rises" if low > 0 else "falls"
        raise NoMinimumError(f"the risk under {loss} has no minimum: it keeps falling as h {direction}")
    if low == -math.inf and high == math.inf:
        raise NoMinimumError(f"the risk under {loss} does not depend on h: every prediction is as good")


def _solve(problem: Problem) -> Answer:
    if is_small(problem.table, problem.rows.source.size):
        return solve_block(problem.gather(), problem.table, problem.collapsed)
    return search.solve(problem)


class _Scaling(NamedTuple):
    """Folds the loss's row weights into the weights, and scales by powers of two, which round nothing."""

    loss: Loss
    y: float = 1.0
    weight_exponent: int = 0
    row_weight_exponent: int = 0

    @classmethod
    def to_fit(cls, rows: Rows, loss: Loss) -> "_Scaling":
        """Makes the total weight less than 1, so that a sum overflows only if the risk does."""
        y, weight, row_weight = rows.reduce(functools.partial(_largest, loss), larger)
        weight_exponent = -math.frexp(weight)[1] - rows.n.bit_length()
        return cls(loss, 1 / 16 if y > 1e300 else 1.0, weight_exponent, -math.frexp(row_weight)[1])

    def apply(self, block: Block) -> Block:
        factors = self.loss.row_weights(block.y)
        weights = np.ldexp(np.ones(len(block.y)) if factors is None else factors, self.row_weight_exponent)
        weights *= np.ldexp(1.0 if block.weights is None else block.weights, self.weight_exponent)
        return frozen(block.y if self.y == 1 else block.y * self.y, weights)

    def apply_to(self, table: Floats) -> Floats:
        """The table of s L(r / s), where s scales y."""
        scaled = table.copy()
        scaled[:, :SLOPE] *= self.y
        scaled[:, CURVATURE] /= self.y
        scaled.setflags(write=False)
        return scaled

    def risk(self, rows: Rows, answer: Answer) -> float:
        if not has_row_weights(self.loss):
            return answer.loss / answer.weight / self.y
        total = rows.reduce(functools.partial(_total_weight, self.weight_exponent), operator.add)
        return float(np.ldexp(answer.loss / total, -self.row_weight_exponent)) / self.y


def _largest(loss: Loss, block: Block) -> Floats:
    columns = (np.abs(block.y), block.weights, loss.row_weights(block.y))
    return np.array([1.0 if column is None else column.max() for column in columns])


def _total_weight(exponent: int, block: Block) -> float:
    if block.weights is None:
        return math.ldexp(len(block.y), exponent)
    return float(np.ldexp(block.weights, exponent).sum())
