"""Poisson, gamma and logistic regression: damped Newton steps on a risk that is strictly convex."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from minrisk._errors import NoMinimumError, SolverError
from minrisk._solvers.linear import duality
from minrisk._solvers.linear.links import expit
from minrisk._solvers.linear.objective import Objective, constant, newton_step
from minrisk._solvers.linear.problem import LinearSolution, Problem
from minrisk._solvers.linear.view import View
from minrisk._types import Floats

_MOST_STEPS = 300
_SETTLED = 1e-7  # The error left by a Newton step this long is its square.
_LONGEST_STEP = 30


@dataclass(frozen=True)
class Likelihood(Objective):
    """A deviance under its usual link, written in the score so that no prediction rounds to 0 or 1."""

    def values(self, view: View, score: Floats) -> Floats:
        if self.link != "logit":
            return super().values(view, score)
        values: Floats = np.log1p(np.exp(-np.abs(score))) + score * ((score > 0) - view.truth)
        return values

    def slopes(self, view: View, score: Floats) -> Floats:
        y = view.truth
        if self.link == "logit":
            return (1 - y) * expit(score) - y * expit(-score)
        return 2 * (np.exp(score) - y) if self.loss.name == "poisson" else 2 * (1 - y * np.exp(-score))

    def bends(self, view: View, score: Floats) -> Floats:
        if self.link == "logit":
            return expit(score) * expit(-score)
        return 2 * np.exp(score) if self.loss.name == "poisson" else 2 * view.truth * np.exp(-score)


def solve(problem: Problem, objective: Likelihood) -> LinearSolution:
    point = np.nan_to_num(constant(problem, objective.link), posinf=0, neginf=0)
    total, gradient, curvature = problem.sum(partial(objective.expansion, point))
    if not total < np.inf or problem.basis.transform[0, 0] != 1:  # No intercept, so no constant.
        point = 0 * point
        total, gradient, curvature = problem.sum(partial(objective.expansion, point))
    for _ in range(_MOST_STEPS):
        if not np.isfinite(curvature).all():
            break
        step = newton_step(problem, gradient, curvature)
        longest, harmful = problem.reduce(partial(_moves, objective.link, step), _larger)
        if longest and harmful <= 1e-11 * longest:
            raise NoMinimumError(_why_no_minimum(objective))
        share = min(1, _LONGEST_STEP / harmful) if harmful else 1
        before = total
        while True:
            total, gradient, curvature = problem.sum(partial(objective.expansion, point + share * step))
            if total <= before * (1 + 1e-12) or not share * longest > _SETTLED:
                break
            share /= 4
        point = point + share * step
        if share * longest <= _SETTLED:
            risk = total / problem.basis.weight
            gap = min(duality.gap(problem, objective, point, newton_step(problem, gradient, curvature)), risk)
            if share == 1 or gap <= 1e-9 * risk:
                return LinearSolution(point, risk, True, "global", gap)
            break
    raise SolverError(f"{objective.loss} did not settle; look for extreme values in X, y and the weights")


def _moves(link: str, step: Floats, view: View) -> Floats:
    """The longest move of any score, and the longest that would raise a row's loss if it went on for ever."""
    moves = view.times(step)
    harmless = np.where(moves < 0, view.truth == 0, (view.truth == 1) & (link == "logit"))
    return np.array([np.abs(moves).max(), np.abs(moves).max(initial=0, where=~harmless)])


def _larger(first: Floats, second: Floats) -> Floats:
    return np.where(first > second, first, second)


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
