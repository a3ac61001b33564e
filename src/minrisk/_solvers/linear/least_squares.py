"""Least squares: the basis's own estimate, refined against the residuals of every row."""

from functools import partial

import numpy as np

from minrisk._errors import SolverError
from minrisk._solvers.linear.basis import EPSILON
from minrisk._solvers.linear.problem import LinearSolution, Problem
from minrisk._solvers.linear.view import View
from minrisk._types import Floats

_MOST_STEPS = 12


def solve(problem: Problem) -> LinearSolution:
    """The point with the least mean squared residual."""
    basis = problem.basis
    # Directions that only very light rows see are left as QR found them: a gradient is too coarse for them.
    sizes, directions = basis.spectrum
    inverse = directions / np.where(sizes > 1e-9 * sizes[-1], sizes, np.inf) @ directions.T
    point, last = basis.start, np.inf
    for _ in range(_MOST_STEPS):
        pull, risk = problem.sum(partial(_pull_and_risk, point, basis.weight))
        step = inverse @ pull
        size = np.abs(step).max(initial=0)
        # Steps that have stopped shrinking, or are lost beside the point, are rounding.
        if not risk or size > last / 2 or size <= EPSILON / 8 * np.abs(point).max():
            return LinearSolution(point, risk, True)
        if step @ pull <= EPSILON * risk and np.isfinite(risk):
            return LinearSolution(point + step, risk, True)
        point, last = point + step, size
    raise SolverError("least squares did not settle; rescale X and y to moderate sizes")


def _pull_and_risk(point: Floats, weight: float, view: View) -> tuple[Floats, float]:
    residuals = view.y - view.times(point)  # Two passes in all do not repay loading a kernel.
    return view.total(residuals) / weight, float(view.weighted(residuals) @ residuals / weight)
