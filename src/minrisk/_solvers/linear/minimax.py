"""The least largest error: a linear program, solved on the worst rows until no other row is worse."""

from functools import partial
from typing import NamedTuple

import numpy as np

from minrisk._errors import SolverError
from minrisk._solvers.linear import simplex
from minrisk._solvers.linear.kept import distinct
from minrisk._solvers.linear.problem import LinearSolution, Problem
from minrisk._solvers.linear.uniqueness import Minimiser
from minrisk._solvers.linear.view import View
from minrisk._types import Floats

_MOST_ROUNDS = 100


class _Worst(NamedTuple):
    """Distinct rows [z, y], with their absolute residuals in falling order."""

    table: Floats
    errors: Floats


def solve(problem: Problem) -> LinearSolution:
    point, rank = problem.basis.start, problem.basis.rank
    count = len(problem.sample.y) if problem.is_few else 500 + 10 * rank
    table = _worst_at(problem, point, count).table
    for _ in range(_MOST_ROUNDS):
        found = _solve_rows(problem, table[:, :-1], table[:, -1], point)
        point, bound = found.point[:-1], found.point[-1]
        worst = _worst_at(problem, point, count)
        rounding = 2 * problem.rounding(found.doubt[:-1]) + 1e-14 * bound
        grown = np.unique(np.vstack([table, worst.table]), axis=0)
        if worst.errors[0] <= bound + rounding or len(grown) == len(table):
            risk = float(worst.errors[0])
            if found.unique or risk <= rounding:
                return LinearSolution(point, risk, True)
            # Rows left out that tie with the bound may bar the moves that the rows solved allow.
            if len(grown) == len(table):
                has_all_ties = (
                    problem.is_few or len(worst.errors) < count or worst.errors[-1] < bound - rounding
                )
                return LinearSolution(point, risk, False if has_all_ties else None)
        table = grown
    raise SolverError("max_error did not settle; drop columns of X that nearly repeat others")


def _solve_rows(problem: Problem, Z: Floats, y: Floats, start: Floats) -> Minimiser:
    """Minimise |t| + 2 Σ max(±r - t, 0). The multipliers of |r| ≤ t sum to 1, so no excess pays."""
    size = 2 * len(y)
    rows = np.ones((size + 1, len(start) + 1))
    rows[:, :-1] = np.vstack([Z, -Z, 0 * start])
    hinges = simplex.Hinges(
        rows, np.concatenate([y, -y, [0]]), np.append(np.zeros(size), -1), np.append(np.full(size, 2.0), 1)
    )
    start = np.append(start, np.abs(y - Z @ start).max())
    return simplex.solve(hinges, start, problem.basis.blur, len(y))


def _worst_at(problem: Problem, point: Floats, count: int) -> _Worst:
    worst: _Worst = problem.reduce(partial(_worst_rows, point, count), partial(_merge, count))
    return worst


def _worst_rows(point: Floats, count: int, view: View) -> _Worst:
    errors = np.abs(view.residuals(point))
    # Copies of a row share its error, and must not crowd out the other rows.
    most = count
    while True:
        rows = np.argpartition(-errors, most)[:most] if most < len(errors) else np.arange(len(errors))
        part = view.select(rows)
        worst = _merge(count, _Worst(np.column_stack([part.matrix(), part.y]), errors[rows]))
        if len(worst.errors) == count or most >= len(errors):
            return worst
        most *= 8


def _merge(count: int, *parts: _Worst) -> _Worst:
    table, errors = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    firsts = distinct(table)[0]
    chosen = firsts[np.argsort(-errors[firsts], kind="stable")[:count]]
    return _Worst(table[chosen], errors[chosen])
