"""Exact fits for the piecewise linear-quadratic losses at any size: guess, reduce, solve, check."""

from functools import partial

import numpy as np

from minrisk._errors import NoMinimumError, SolverError
from minrisk._solvers.linear import collapse, few_rows, smoothing
from minrisk._solvers.linear.band import Band, Ruler
from minrisk._solvers.linear.newton import Bowl
from minrisk._solvers.linear.problem import LinearSolution, Problem
from minrisk._solvers.linear.shape import Shape
from minrisk._solvers.linear.uniqueness import Minimiser
from minrisk._solvers.linear.view import View
from minrisk._types import Floats
from minrisk.losses._pieces import SLOPE

FIRST_CAP = 30_000  # Rows kept by a pass. It grows when they overflow,
MOST_CELLS = 2**24  # up to this many numbers.
_SPARE_IN_MEMORY = 7000
_ROUNDS_IN_MEMORY = 12
_ROUNDS_STREAMED = 60


def solve(problem: Problem, shape: Shape) -> LinearSolution:
    if not shape.is_bounded or not shape.table[:, SLOPE:].any():
        raise NoMinimumError(f"{shape.loss} does not rise as predictions get worse, so it has no best fit")
    if not problem.is_few and (solution := _solve_in_passes(problem, shape)):
        return solution
    if not problem.is_few and problem.rows.source.streams:
        raise SolverError(f"{shape.loss} did not settle on these rows in bounded memory; fit them in memory")
    view = shape.weigh(problem.sample if problem.is_few else problem.basis.view(problem.rows.gather()))
    found = few_rows.minimise(problem, shape, view, problem.basis.start)
    loss = shape.total(view, view.residuals(found.point))
    return LinearSolution(found.point, loss / problem.basis.weight, found.unique)


def _solve_in_passes(problem: Problem, shape: Shape) -> LinearSolution | None:
    """None if keeping a band of the rows has stopped paying."""
    ruler, size, rank = Ruler(problem, shape), problem.rows.n, problem.basis.rank
    streams = problem.rows.source.streams
    most = max(MOST_CELLS // (len(problem.basis.origin) + 2), 20 * rank)
    cap, kept_ties = min(max(FIRST_CAP, 40 * rank), most), False
    # This many rows cost less to keep than another pass does.
    spare = cap / 2 if streams else min(size / (2 * rank), _SPARE_IN_MEMORY)
    pilot, wanted = _guess(problem, ruler, spare)
    if streams or problem.is_uneven:
        wanted = max(wanted, spare)
    band = Band(ruler.gauge, pilot, 0, problem.rounding(pilot))
    for _ in range(_ROUNDS_STREAMED if streams else _ROUNDS_IN_MEMORY):
        # Just short of the reach, since with whole numbers a crowd of rows may lie exactly at it.
        band = band._replace(reach=0.99 * ruler.reach(band.pilot, wanted / size))
        found, is_thinned = _solve_band(problem, band, cap)
        rounding = problem.rounding(found.doubt)
        if streams or is_thinned:
            # Where the band was far too narrow, the sample shows it, and saves a pass.
            strays = collapse.check(band, found.point, rounding, problem.sample).crossed
            if strays > 10 + wanted / size * len(problem.sample.y) / 2:
                wanted = 4 * wanted
                cap = min(max(cap, int(2 * wanted)), most)
                if band.pools_ties:
                    band = band._replace(trials=(*band.trials, found.point))
                continue
        if is_thinned:
            # Only a sample of the band was solved. That makes a better pilot, and an exact one amid ties.
            band = Band(ruler.gauge, found.point, 0, rounding, pools_ties=True)
            still_unsure = min(wanted, size) * max(4 * np.sqrt(rank / cap), 0.15)
            wanted, cap = min(wanted, still_unsure + cap / 4), min(2 * cap, most)
            continue

        loss, crossed, touching = problem.sum(partial(collapse.check, band, found.point, rounding))
        # Collapsed rows that touch a knot leave the risk right, but may bar or allow a tie with other points.
        is_clear = not touching or shape.is_strictly_convex or (found.unique and not shape.is_curved)
        if not crossed and (found.anchored if is_clear else kept_ties or band.pools_ties):
            return LinearSolution(
                found.point, loss / problem.basis.weight, found.unique if is_clear else None
            )
        if crossed <= max(wanted, min(size / 20, cap / 2)) and (crossed or not is_clear):
            kept_ties = kept_ties or not crossed
            band = band._replace(trials=(*band.trials, found.point), rounding=max(band.rounding, rounding))
        elif 4 * wanted < size / 2 or streams:
            wanted = max(4 * wanted, spare)
            cap = min(max(cap, int(2 * wanted)), most)
        else:
            break
    return None


def _guess(problem: Problem, ruler: Ruler, spare: float) -> tuple[Floats, float]:
    """A pilot, and how many of the rows nearest to a knot there are undecided."""
    sample, shape, rank = ruler.sample, ruler.shape, problem.basis.rank
    # An exact fit to a few rows is a start that no outlier can drag away. Uneven leverage calls for more.
    count = max(200 + 6 * rank, 2_000_000 // rank**2 if problem.is_uneven else 0)
    few = sample.select(np.arange(0, len(sample.y), len(sample.y) // count + 1))
    start = few_rows.minimise(problem, shape, few, problem.basis.start).point
    if guess := smoothing.guess(problem, ruler, start, spare):
        return guess
    pilot = few_rows.minimise(problem, shape, sample, start).point
    return pilot, 6 * problem.rows.n * np.sqrt(rank * shape.tail / len(sample.y))


def _solve_band(problem: Problem, band: Band, cap: int) -> tuple[Minimiser, bool]:
    """One pass and a small solve. Also says whether the band overflowed the cap, and so was thinned."""
    reduced = problem.reduce(partial(collapse.collapse, band, cap), partial(collapse.merge, cap))
    kept, groups = reduced.kept.within(cap), reduced.groups[reduced.groups[:, 0] > 0]
    table = np.vstack([kept.table, groups[:, 1:] / groups[:, :1]])
    weights = np.append(kept.stand_for, groups[:, 0])
    view = View(table[:, :-1], table[:, -1], weights, table[:, -1], problem.basis.transform)
    bowl = Bowl(reduced.curvature, reduced.pull, band.pilot)
    start = band.trials[-1] if band.trials else band.pilot
    return few_rows.minimise(problem, band.gauge.shape, view, start, bowl), kept.floor > 0
