"""A close guess at a piecewise fit, from a few Newton steps on a smoothed loss. It affects only the time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from minrisk._solvers.linear.band import Ruler
from minrisk._solvers.linear.problem import Problem
from minrisk._solvers.linear.view import View
from minrisk._types import Floats

_STEPS_ON_SAMPLE = 20
_STEPS_ON_ALL = 8
_RIDGE = 1e-3


def guess(problem: Problem, ruler: Ruler) -> tuple[Floats, float] | None:
    """A point, and the number of rows nearest to it that hold the minimiser's anchors; None if ties prevent it."""
    sample, size = problem.sample, problem.rows.n
    found = _approach(problem, ruler, lambda step: step(sample), len(sample.y), problem.basis.start, np.inf)
    if found is None:
        return None
    point, width = found
    if len(sample.y) < size:
        point, _ = _approach(problem, ruler, problem.sum, size, point, width / 2) or found
    return point, _unsettled(problem, ruler, size)


def _smoothed_rows(problem: Problem, ruler: Ruler, size: int) -> float:
    """How many rows to smooth over: with more the bias grows, and with fewer the curvature is noise."""
    rank = problem.basis.rank
    return float(min(max(1.3 * (rank * (2 * size * ruler.shape.tail) ** 2) ** (1 / 3), 10 * rank), size / 2))


def _unsettled(problem: Problem, ruler: Ruler, size: int) -> float:
    """Smoothing over m rows moves the fit past about sqrt(m rank / 12) of them, either way."""
    return float(4 * np.sqrt(_smoothed_rows(problem, ruler, size) * problem.basis.rank))


def _approach(
    problem: Problem,
    ruler: Ruler,
    total: Callable[[Callable[[View], tuple[Floats, Floats]]], tuple[Floats, Floats]],
    size: int,
    point: Floats,
    moved: float,
) -> tuple[Floats, float] | None:
    """Newton steps on `size` rows. The smoothing is never narrower than the last step, which keeps them stable."""
    whitener, on_sample = problem.basis.whitener, moved == np.inf
    smoothed = _smoothed_rows(problem, ruler, size)
    # A step leaves an error of its own length times the relative error of the curvature.
    settled = 0.25 if on_sample else _unsettled(problem, ruler, size) / np.sqrt(smoothed * len(point)) / 8
    width = moved
    for _ in range(_STEPS_ON_SAMPLE if on_sample else _STEPS_ON_ALL):
        target = ruler.reach(point, smoothed / size, count_ties=True)
        if not 0 < target < np.inf:
            return None
        if width == np.inf:
            width = moved = max(target, ruler.reach(point, 0.5))
        width = max(target, moved)
        pull, curvature = total(partial(_pull_and_curvature, ruler.gauge, point, width))
        curvature = whitener.T @ curvature @ whitener
        ridge = _RIDGE * curvature.trace() / len(point)
        if not 0 < ridge < np.inf:
            moved = 4 * width
            continue
        step = whitener @ np.linalg.solve(curvature + ridge * np.eye(len(point)), pull @ whitener)
        moved = ruler.length(step)
        if moved > 2 * width and not ruler.shape.is_curved:
            step, moved = step * (2 * width / moved), 2 * width
        point = point + step
        if DEBUG:
            print("  smooth", size, width / target, moved / target, settled)
        if not np.isfinite(moved):
            return None
        if moved <= settled * target and width <= 1.5 * target:
            return point, target
    return None if on_sample else (point, width)


def _pull_and_curvature(gauge, point: Floats, width: float, view: View) -> tuple[Floats, Floats]:
    view = gauge.shape.weigh(view)
    slopes, bends = gauge.shape.smoothed(view.residuals(point), width * gauge.scales(view))
    return view.total(slopes), view.gram(bends)


DEBUG = False
