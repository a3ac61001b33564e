"""The one place that picks a solver for the constant model, from the loss's properties."""

from minrisk._data.rows import Rows
from minrisk._solvers import piecewise
from minrisk._solvers.solution import Solution
from minrisk.losses import Loss


def solve_constant(rows: Rows, loss: Loss) -> Solution:
    """The best constant for rows that are already screened by the loss's domain."""
    return piecewise.solve(rows, loss)
