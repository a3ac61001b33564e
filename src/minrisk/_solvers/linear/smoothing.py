"""A close guess at a piecewise fit, from a few Newton steps on a smoothed loss. It affects only the time.

Widths and moves are distances on the `Ruler`. The smoothing is never narrower than the last move, which keeps
the steps stable without a line search.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from minrisk._solvers.linear.band import Gauge, Ruler
from minrisk._solvers.linear.problem import Problem
from minrisk._solvers.linear.view import View
from minrisk._types import Floats

_STEPS_ON_SAMPLE = 20
_STEPS_ON_ALL = 8

Pass = Callable[[Callable[[View], tuple[Floats, Floats]]], tuple[Floats, Floats]]


def guess(problem: Problem, ruler: Ruler, point: Floats, spare: float) -> tuple[Floats, float] | None:
    """A point, and how many of the rows nearest to a knot there are undecided. None if ties prevent it."""
    sample, size, rank = problem.sample, problem.rows.n, problem.basis.rank
    smoothed = _rows_to_smooth(len(sample.y), rank, ruler.shape.tail)
    moved = ruler.reach(point, ruler.shape.tail / 2)
    for _ in range(_STEPS_ON_SAMPLE):
        target = ruler.reach(point, smoothed / len(sample.y), count_ties=True)
        if not 0 < target < np.inf:
            return None
        width = max(target, moved)
        point, moved = _step(ruler, lambda step: step(sample), point, width)
        if moved <= target / 3 and width <= 1.5 * target:
            break
    else:
        return None

    moved, smoothed = target / 2, _rows_to_smooth(size, rank, ruler.shape.tail)
    behind, settled = point, 0.7
    least = _undecided(smoothed, 0, size, rank, ruler.shape.tail)
    for _ in range(_STEPS_ON_ALL):
        target = ruler.reach(point, smoothed / size, count_ties=True)
        if not 0 < target < np.inf:
            return None
        width = max(target, moved)
        ahead, moved = _step(ruler, problem.sum, point, width)
        if ruler.length(ahead - behind) < 0.9 * moved:  # Steps that swing to and fro straddle the answer.
            ahead, moved = (point + ahead) / 2, moved / 2
        behind, point = point, ahead
        if moved > 1.2 * width:  # The sample misled, so rows differ more than `_undecided` assumes.
            settled = 0.1
        undecided = _undecided(smoothed * width / target, moved / width, size, rank, ruler.shape.tail)
        if moved <= settled * width and undecided <= max(1.5 * least, spare):
            break
        if problem.rows.source.streams and undecided <= spare / 2:
            break
    return point, min(undecided, 4 * least + spare)


def _rows_to_smooth(size: int, rank: int, tail: float) -> float:
    """With more the bias grows, and with fewer the curvature is noise."""
    return float(min(max(1.3 * (rank * (2 * size * tail) ** 2) ** (1 / 3), 10 * rank), size / 2))


def _undecided(smoothed: float, move: float, size: int, rank: int, tail: float) -> float:
    """How many rows may lie between the guess and the minimiser, after a step of `move` widths."""
    # Smoothing itself adds noise; so does a step, in proportion to its length, as the curvature is estimated.
    noise = np.sqrt(smoothed * rank * (1 / 12 + move**2 / 3))
    bias = smoothed**2 * (1 + 3 * move**2) / (24 * size * tail)
    return float(11 * noise + 2 * bias)


def _step(ruler: Ruler, total: Pass, point: Floats, width: float) -> tuple[Floats, float]:
    """The next point, and how far it moved."""
    whitener = ruler.problem.basis.whitener
    pull, curvature = total(partial(_pull_and_curvature, ruler.gauge, point, width))
    if not (np.isfinite(curvature).all() and curvature.any()):
        return point, 4 * width
    bends, axes = np.linalg.eigh(whitener.T @ curvature @ whitener)
    axes = whitener @ axes
    moves = pull @ axes / np.maximum(bends, 1e-9 * bends[-1])
    # Along a direction that few smoothed rows see, the curvature says little about how far to go.
    step = axes @ np.where(bends > bends[-1] / 10, moves, moves.clip(-width, width))
    moved = ruler.length(step)
    if moved > 2 * width and not ruler.shape.is_curved:
        step, moved = step * (2 * width / moved), 2 * width
    return (point + step, moved) if np.isfinite(moved) else (point, 4 * width)


def _pull_and_curvature(gauge: Gauge, point: Floats, width: float, view: View) -> tuple[Floats, Floats]:
    view = gauge.shape.weigh(view)
    slopes, bends = gauge.shape.smoothed(view.residuals(point), width * gauge.scales(view))
    return view.total(slopes), view.gram(bends)
