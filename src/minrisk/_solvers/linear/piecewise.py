"""Exact fits for the piecewise linear-quadratic losses at any size: guess, reduce, solve, check."""

from functools import partial

import numpy as np

from minrisk._errors import NoMinimumError, SolverError
from minrisk._solvers.linear import collapse, newton, simplex, smoothing
from minrisk._solvers.linear.band import Band, Ruler
from minrisk._solvers.linear.newton import Bowl
from minrisk._solvers.linear.problem import LinearSolution, Problem
from minrisk._solvers.linear.shape import Shape
from minrisk._solvers.linear.uniqueness import Minimiser
from minrisk._solvers.linear.view import View
from minrisk._types import Floats
from minrisk.losses._pieces import SLOPE

FIRST_CAP = 30_000  # Rows kept by a pass. It doubles whenever they overflow,
MOST_CELLS = 2**24  # up to this many numbers.
_ROUNDS_IN_MEMORY = 12
_ROUNDS_STREAMED = 60


def solve(problem: Problem, shape: Shape) -> LinearSolution:
    if not shape.is_bounded or not shape.table[:, SLOPE:].any():
        raise NoMinimumError(f"{shape.loss} does not rise as predictions get worse, so it has no best fit")
    if problem.is_few:
        return _solve_whole(problem, shape, problem.sample, problem.basis.start)

    ruler, size, rank = Ruler(problem, shape), problem.rows.n, problem.basis.rank
    pilot, wanted = smoothing.guess(problem, ruler) or _guess_from_sample(problem, shape)
    most = max(MOST_CELLS // (len(problem.basis.origin) + 2), 20 * rank)
    cap, pools_ties = min(max(FIRST_CAP, 40 * rank), most), False
    trials: tuple[Floats, ...] = ()
    rounding = problem.rounding(pilot)
    for _ in range(_ROUNDS_STREAMED if problem.rows.source.streams else _ROUNDS_IN_MEMORY):
        band = Band(ruler.gauge, pilot, ruler.reach(pilot, wanted / size), rounding, trials, pools_ties)
        reduced = problem.reduce(partial(collapse.collapse, band, cap), partial(collapse.merge, cap))
        reduced = reduced._replace(kept=reduced.kept.within(cap))
        found = _solve_reduced(problem, shape, reduced, pilot)
        if smoothing.DEBUG:
            print("round", wanted, len(reduced.kept.weights), reduced.kept.floor, pools_ties, found.anchored)
        if reduced.kept.floor:
            # Only a sample of the band was solved. That makes a better pilot, and an exact one amid ties.
            pilot, rounding, trials, pools_ties = found.point, problem.rounding(found.doubt), (), True
            wanted, cap = min(wanted, 4 * wanted * np.sqrt(rank / cap) + cap / 4), min(2 * cap, most)
            continue
        tolerance = problem.rounding(found.doubt)
        loss, crossed, touching = problem.sum(partial(collapse.check, band, found.point, tolerance))
        if smoothing.DEBUG:
            print("   check", loss, crossed, touching)
        # Rows that touch a knot can be neither ignored nor collapsed when the question is uniqueness.
        decided = not touching or (found.unique and not shape.is_curved)
        if not crossed and (found.anchored if decided else pools_ties):
            return LinearSolution(found.point, loss / problem.basis.weight, found.unique if decided else None)
        if crossed <= max(wanted, size / 100) and (crossed or not decided):
            trials, rounding = (*trials, found.point), max(rounding, tolerance)
        else:
            wanted *= 4
            if wanted > size / 2 and not problem.rows.source.streams:
                break
    if problem.rows.source.streams:
        raise SolverError(f"{shape.loss} did not settle on these rows in bounded memory; fit them in memory")
    return _solve_whole(problem, shape, problem.basis.view(problem.rows.gather()), pilot)


def _guess_from_sample(problem: Problem, shape: Shape) -> tuple[Floats, float]:
    """The sample's exact fit, and how many of all rows its sampling error may carry across a knot."""
    sample, basis = shape.weigh(problem.sample), problem.basis
    found = _minimise(problem, shape, sample.matrix(), sample.y, sample.all_weights(), basis.start)
    return found.point, 6 * problem.rows.n * np.sqrt(basis.rank * shape.tail / len(sample.y))


def _solve_whole(problem: Problem, shape: Shape, view: View, start: Floats) -> LinearSolution:
    view = shape.weigh(view)
    found = _minimise(problem, shape, view.matrix(), view.y, view.all_weights(), start)
    loss = shape.total(view, view.residuals(found.point))
    return LinearSolution(found.point, loss / problem.basis.weight, found.unique)


def _solve_reduced(problem: Problem, shape: Shape, reduced: collapse.Collapsed, pilot: Floats) -> Minimiser:
    kept, groups = reduced.kept, reduced.groups[reduced.groups[:, 0] > 0]
    table = np.vstack([kept.table, groups[:, 1:] / groups[:, :1]])
    weights = np.append(np.maximum(kept.weights, kept.floor), groups[:, 0])
    transform = problem.basis.transform
    Z = table[:, :-1] @ transform[1:] + transform[0]
    return _minimise(
        problem, shape, Z, table[:, -1], weights, pilot, Bowl(reduced.curvature, reduced.pull, pilot)
    )


def _minimise(
    problem: Problem,
    shape: Shape,
    Z: Floats,
    y: Floats,
    weights: Floats,
    start: Floats,
    bowl: Bowl | None = None,
) -> Minimiser:
    if shape.is_curved:
        bowl = bowl or Bowl(np.zeros((len(start),) * 2), np.zeros(len(start)), start)
        return newton.solve(shape, Z, y, weights, bowl, problem.basis.blur)
    # A loss with several kinks is a sum of hinges, one at each.
    slopes = shape.table[:, SLOPE]
    falls, rises = np.minimum(slopes, 0), np.maximum(slopes, 0)
    hinges = simplex.Hinges(
        np.vstack([Z] * len(shape.knots)),
        (y - shape.knots[:, None]).ravel(),
        ((falls[:-1] - falls[1:])[:, None] * weights).ravel(),
        ((rises[1:] - rises[:-1])[:, None] * weights).ravel(),
    )
    return simplex.solve(hinges, start, problem.basis.blur, problem.rows.n)
