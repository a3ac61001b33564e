"""A proof of how near a point is to the minimum of a convex risk.

Take slopes u whose pulls cancel, Σ w u z = 0. Then no point has a risk below the mean of each row's own
least L(s) - u s. A Newton step supplies such slopes, and convexity bounds each row's least value.
"""

from functools import partial

import numpy as np

from minrisk._solvers.linear.basis import EPSILON
from minrisk._solvers.linear.objective import Objective
from minrisk._solvers.linear.problem import Problem
from minrisk._solvers.linear.view import View
from minrisk._types import Floats

_MOST_WIDENINGS = 40


def gap(problem: Problem, objective: Objective, point: Floats, step: Floats) -> float:
    """The most that any point gains on this one, given the Newton step from it; infinite if unknown."""
    total, left_over, sizes = problem.sum(partial(_row_gaps, objective, point, step))
    balanced = np.abs(left_over).max() <= 1e-9 * sizes
    return float(total / problem.basis.weight) if balanced and total >= 0 else np.inf


def _row_gaps(objective: Objective, point: Floats, step: Floats, view: View) -> tuple[float, Floats, float]:
    score, shift = view.times(point), view.times(step)
    slopes, bends = objective.derivatives(view, score)
    change = bends * shift
    rounding = 16 * EPSILON * (np.abs(slopes) + bends * np.abs(score))
    # Move each score until its slope has changed that much. The row gains less than change times move.
    rows = np.flatnonzero(np.abs(change) > rounding)
    for _ in range(_MOST_WIDENINGS):
        if not len(rows):
            break
        shift[rows] *= 2
        reached = (objective.slopes(view.select(rows), score[rows] + shift[rows]) - slopes[rows]) * np.sign(
            change[rows]
        )
        rows = rows[~(reached >= np.abs(change[rows]) - rounding[rows])]
    shift[rows] = np.inf
    gaps = np.abs(change * shift) + np.abs(slopes) * EPSILON * view.magnitudes(point)
    gaps += 16 * EPSILON * np.abs(objective.values(view, score))
    sizes = view.weighted(np.abs(slopes) + np.abs(change)).sum()
    return float(view.weighted(gaps).sum()), view.total(slopes + change), float(sizes)
