"""Any loss through any link, as a function of each row's score: the linear part of its prediction."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from minrisk._solvers.linear.basis import EPSILON
from minrisk._solvers.linear.links import LINKS
from minrisk._solvers.linear.problem import Problem
from minrisk._solvers.linear.view import View
from minrisk._types import Floats
from minrisk.losses import Loss


@dataclass(frozen=True)
class Objective:
    loss: Loss
    link: str
    level: float = 0.0  # What centring took from y, and so from the scores.

    def values(self, view: View, score: Floats) -> Floats:
        return self.loss.value(*self._arguments(view, score))

    def slopes(self, view: View, score: Floats) -> Floats:
        """By the score. At a kink, the slope nearest to 0 between those on its two sides."""
        left, right = self.loss.slopes(*self._arguments(view, score))
        slopes: Floats = np.where(left <= right, np.clip(0, left, right), (left + right) / 2)
        return np.where(np.isfinite(slopes), slopes * LINKS[self.link].rate(score), 0.0)

    def derivatives(self, view: View, score: Floats) -> tuple[Floats, Floats]:
        """`slopes`, and roughly their own slopes."""
        errors = np.abs(view.y - score)
        step = 1e-4 * errors + 1e-8 * errors.mean() + 4 * EPSILON * np.abs(score)
        bends: Floats = (self.slopes(view, score + step) - self.slopes(view, score - step)) / (2 * step)
        return self.slopes(view, score), np.where(bends > 0, bends, 0.0)

    def _arguments(self, view: View, score: Floats) -> tuple[Floats, Floats]:
        if self.link == "identity" and self.loss.of_error:
            return view.y, score  # Both centred, which keeps the digits of their difference.
        return view.truth, LINKS[self.link].inverse(score + self.level)

    def at(self, problem: Problem, point: Floats) -> tuple[float, Floats]:
        """The risk and its gradient. The risk is infinite where the loss is not defined."""
        total, gradient = problem.sum(partial(self._sums, point))
        return np.inf if np.isnan(total) else total / problem.basis.weight, gradient / problem.basis.weight

    def _sums(self, point: Floats, view: View) -> tuple[float, Floats]:
        score = view.times(point)
        return float(view.weighted(self.values(view, score)).sum()), view.total(self.slopes(view, score))

    def expansion(self, point: Floats, view: View) -> tuple[float, Floats, Floats]:
        """The weighted sums of the loss, its gradient and its curvature."""
        score = view.times(point)
        slopes, bends = self.derivatives(view, score)
        return float(view.weighted(self.values(view, score)).sum()), view.total(slopes), view.gram(bends)


def constant(problem: Problem, link: str) -> Floats:
    """The point that comes nearest to predicting the mean of y for every row. It may not be finite."""
    basis = problem.basis
    total, centre = problem.sum(_totals)
    score = LINKS[link].forward(total / basis.weight) - basis.centre.level
    point: Floats = basis.whitener @ (centre / basis.weight @ basis.whitener) * score
    return point


def newton_step(problem: Problem, gradient: Floats, curvature: Floats) -> Floats:
    whitener = problem.basis.whitener
    sizes, directions = np.linalg.eigh(whitener.T @ curvature @ whitener)
    axes = whitener @ directions
    step: Floats = -axes @ (gradient @ axes / np.maximum(sizes, EPSILON * sizes[-1] + 1e-300))
    return step


def _totals(view: View) -> tuple[Floats, Floats]:
    return view.weighted(view.truth).sum(), view.total(np.ones(len(view.y)))
