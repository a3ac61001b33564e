"""The exact minimiser of a piecewise loss on rows that are all at hand."""

import numpy as np

from minrisk._solvers.linear import newton, simplex
from minrisk._solvers.linear.newton import Bowl
from minrisk._solvers.linear.problem import Problem
from minrisk._solvers.linear.shape import Shape
from minrisk._solvers.linear.uniqueness import Minimiser
from minrisk._solvers.linear.view import View
from minrisk._types import Floats
from minrisk.losses._pieces import CURVATURE, SLOPE


def minimise(
    problem: Problem, shape: Shape, view: View, start: Floats, bowl: Bowl | None = None
) -> Minimiser:
    """For rows whose weights already hold the loss's own."""
    Z, weights = view.matrix(), view.all_weights()
    if shape.is_curved:
        bowl = bowl or Bowl(np.zeros((len(start),) * 2), np.zeros(len(start)), start)
        if _is_nearly_a_hinge(shape, view, start) and not bowl.curvature.any():
            # Newton's method would find its rows one costly step at a time, where a pivot is cheap.
            falling, rising = shape.table[[0, -1], SLOPE, None] * weights
            hinges = simplex.Hinges(Z, view.y - shape.knots.mean(), falling, rising)
            start = simplex.solve(hinges, start, problem.basis.blur, problem.rows.n).point
        return newton.solve(shape, Z, view.y, weights, bowl, start, problem.basis.blur)
    # A loss with several kinks is a sum of hinges, one at each.
    falls, rises = np.minimum(shape.table[:, SLOPE], 0), np.maximum(shape.table[:, SLOPE], 0)
    hinges = simplex.Hinges(
        Z if len(shape.knots) == 1 else np.tile(Z, (len(shape.knots), 1)),
        (view.y - shape.knots[:, None]).ravel(),
        ((falls[:-1] - falls[1:])[:, None] * weights).ravel(),
        ((rises[1:] - rises[:-1])[:, None] * weights).ravel(),
    )
    return simplex.solve(hinges, start, problem.basis.blur, problem.rows.n)


def _is_nearly_a_hinge(shape: Shape, view: View, point: Floats) -> bool:
    """Whether the loss curves only in its middle, where too few rows lie to hold the fit."""
    if shape.table[[0, -1], CURVATURE].any():
        return False
    r = view.residuals(point)
    return bool(np.count_nonzero((shape.knots[0] <= r) & (r <= shape.knots[-1])) < len(point))
