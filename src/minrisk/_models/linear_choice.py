"""The one place that picks a solver for the linear model, from the loss's properties."""

import contextlib
import operator
from collections.abc import Sequence
from functools import partial

import numpy as np

from minrisk._data.rows import Rows
from minrisk._errors import InputError, suggest
from minrisk._solvers.linear import blas, least_squares, likelihood, minimax, piecewise, search
from minrisk._solvers.linear.links import LINKS
from minrisk._solvers.linear.objective import Objective, constant
from minrisk._solvers.linear.problem import LinearSolution, Problem
from minrisk._solvers.linear.shape import Shape
from minrisk._solvers.linear.view import View
from minrisk.losses import Absolute, Formula, Loss, Squared

_TINY = 2**13  # Cells. BLAS starts no threads for so few, and limiting them would be much of the time.
_SQUARE = Squared().pieces
_ABSOLUTE = Shape(Absolute(), Absolute().pieces)


def link_for(loss: Loss, link: str | None) -> str:
    """The link that a fit will use. Refuses what no linear solver can do, before any work."""
    if loss.takes_labels:
        raise InputError(
            f"{loss} cannot fit a linear model: it is flat almost everywhere, so it points to no better "
            "line; use log_loss for two classes, or fit_groups for the commonest label of each group"
        )
    if link is None:
        return loss.link
    if not isinstance(link, str) or link not in LINKS:
        raise InputError(f"there is no link called {link!r:.50}. {suggest(str(link), LINKS)}")
    if not loss.averaged and link != "identity":
        raise InputError(f"{loss} takes only the identity link, not {link!r}; transform y instead")
    return link


def solve_linear(
    rows: Rows, jobs: Sequence[tuple[Loss, str]], intercept: bool
) -> list[tuple[Problem, LinearSolution]]:
    """A solution for each loss and link. Losses with one domain share the screening, sample and basis."""
    problems: dict[object, Problem] = {}
    solved = []
    is_tiny = not rows.source.streams and rows.source.size * len(rows.screen.names) <= _TINY
    with np.errstate(all="ignore"), contextlib.nullcontext() if is_tiny else blas.single_threaded():
        for loss, link in jobs:
            if loss.domain not in problems:
                problems[loss.domain] = Problem.of(rows.within(loss.domain), intercept)
            problem = problems[loss.domain] if link == "identity" else problems[loss.domain].uncentred()
            solved.append((problem, _solve(problem, loss, link)))
    return solved


def _solve(problem: Problem, loss: Loss, link: str) -> LinearSolution:
    objective = Objective(loss, link, problem.basis.centre.level)
    if not loss.averaged:
        return minimax.solve(problem)
    if not problem.basis.rank:  # Every column is 0, so there is nothing to choose.
        return LinearSolution(np.zeros(0), objective.at(problem, np.zeros(0))[0], False)
    if link != "identity":
        if link == loss.link:
            return likelihood.solve(problem, likelihood.Likelihood(loss, link))
        return search.solve(problem, objective, [constant(problem, link), np.zeros(problem.basis.rank)])

    factored = loss.factored if isinstance(loss, Formula) and loss.pieces is None else None
    if factored is not None and problem.reduce(partial(_has_positive_weights, factored), operator.and_):
        loss = factored
    if loss.pieces == _SQUARE and loss.row_weights(problem.sample.truth) is None:
        return least_squares.solve(problem)
    if loss.pieces is not None:
        return piecewise.solve(problem, Shape(loss, loss.pieces))
    median = piecewise.solve(problem, _ABSOLUTE)
    return search.solve(problem, objective, [median.point, problem.basis.start, constant(problem, link)])


def _has_positive_weights(loss: Loss, view: View) -> bool:
    weights = loss.row_weights(view.truth)
    return weights is not None and bool(((weights > 0) & (weights < np.inf)).all())
