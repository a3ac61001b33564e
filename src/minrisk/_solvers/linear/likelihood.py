"""Poisson, gamma and logistic regression: damped Newton steps on a risk that is strictly convex."""

import contextlib
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from minrisk._errors import NoMinimumError, SolverError
from minrisk._solvers.linear import duality
from minrisk._solvers.linear.links import expit
from minrisk._solvers.linear.objective import Objective, constant, newton_step
from minrisk._solvers.linear.problem import LinearSolution, Problem
from minrisk._solvers.linear.view import View
from minrisk._solvers.summation import larger
from minrisk._types import Floats

_MOST_STEPS = 300
_SETTLED = 1e-7  # The error left by a Newton step this long is its square.
_NEAR = 0.1  # Likewise, on the sample.
_WORTH_A_SAMPLE = 4  # Rows to each row of the sample.
_FIRST_REACH = 30.0  # The most that a step may move a score. It grows as long steps succeed.


@dataclass(frozen=True)
class Likelihood(Objective):
    """A deviance under its usual link, written in the score so that no prediction overflows or rounds."""

    def values(self, view: View, score: Floats) -> Floats:
        y = view.truth
        if self.link == "logit":
            values: Floats = np.log1p(np.exp(-np.abs(score))) + score * ((score > 0) - y)
            return values
        excess: Floats = score - np.log(y + (y == 0))
        if self.loss.name == "gamma":
            return 2 * (np.expm1(-excess) + excess)
        # Where y is 0, or nothing beside the prediction, only the prediction is left.
        return 2 * np.where((y == 0) | (excess > 50), np.exp(score), y * (np.expm1(excess) - excess))

    def slopes(self, view: View, score: Floats) -> Floats:
        return self.derivatives(view, score)[0]

    def derivatives(self, view: View, score: Floats) -> tuple[Floats, Floats]:
        y = view.truth
        if self.link == "logit":
            chance, rest = expit(score), expit(-score)
            return (1 - y) * chance - y * rest, chance * rest
        if self.loss.name == "gamma":
            bends = 2 * y * np.exp(-score)
            return 2 - bends, bends
        bends = 2 * np.exp(score)
        return bends - 2 * y, bends


def solve(problem: Problem, objective: Likelihood) -> LinearSolution:
    point = np.nan_to_num(constant(problem, objective.link), posinf=0, neginf=0)
    if problem.basis.transform[0, 0] != 1:  # No intercept, so no constant.
        point = 0 * point
    if problem.rows.n > _WORTH_A_SAMPLE * len(problem.sample.y) and not problem.is_uneven:
        # The sample's fit saves half the steps. It may lack a minimum where all the rows have one.
        with contextlib.suppress(NoMinimumError, SolverError):
            point = _descend(replace(problem, is_few=True), objective, point, _NEAR)[0]
    point, total, step, is_level = _descend(problem, objective, point, _SETTLED)
    risk = total / problem.basis.weight
    gap = min(duality.gap(problem, objective, point, step), risk)
    if not (is_level or gap <= 1e-9 * risk):
        raise _unsettled(objective)
    return LinearSolution(point, risk, True, "global", gap)


def _descend(
    problem: Problem, objective: Likelihood, point: Floats, settled: float
) -> tuple[Floats, float, Floats, bool]:
    """The point after a step this short, its total loss, the next step, and whether the last was whole."""
    total, gradient, curvature = problem.sum(partial(objective.expansion, point))
    if not total < np.inf:
        point = 0 * point
        total, gradient, curvature = problem.sum(partial(objective.expansion, point))
    reach = _FIRST_REACH
    for _ in range(_MOST_STEPS):
        if not np.isfinite(curvature).all():
            break
        step = newton_step(problem, gradient, curvature)
        longest, harmful = problem.reduce(partial(_moves, objective.link, step), larger)
        if longest and harmful <= 1e-11 * longest:
            raise NoMinimumError(_why_no_minimum(objective))
        share = min(1, reach / harmful) if harmful else 1
        before = total
        while True:
            total, gradient, curvature = problem.sum(partial(objective.expansion, point + share * step))
            if total <= before * (1 + 1e-12) or not share * longest > settled:
                break
            share /= 4
        point, reach = point + share * step, max(_FIRST_REACH, 2 * share * harmful)
        if share * longest <= settled and np.isfinite(curvature).all():
            return point, total, newton_step(problem, gradient, curvature), share == 1
    raise _unsettled(objective)


def _moves(link: str, step: Floats, view: View) -> Floats:
    """The longest move of any score, and the longest that would raise a row's loss if it went on for ever."""
    moves = view.times(step)
    falls, rises = moves * (view.truth != 0), moves * (view.truth != 1) if link == "logit" else moves
    return np.array([max(moves.max(), -moves.min()), max(rises.max(), -falls.min(), 0)])


def _unsettled(objective: Objective) -> SolverError:
    return SolverError(f"{objective.loss} did not settle; look for extreme values in X, y and the weights")


def _why_no_minimum(objective: Objective) -> str:
    cause = (
        "the data are separable: some combination of the columns tells the 0s from the 1s, "
        "or picks out rows that are all one of them"
        if objective.link == "logit"
        else "some combination of the columns separates out rows whose y are all 0"
    )
    return (
        f"{objective.loss} has no minimum, because {cause}. The risk keeps falling as the coefficients grow "
        "without end; drop or merge the column or category that separates them, or add rows"
    )
