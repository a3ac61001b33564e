"""Which rows are near enough to a knot of the loss to be undecided."""

import math
from typing import NamedTuple

import numpy as np

from minrisk._solvers.linear.problem import Problem
from minrisk._solvers.linear.shape import Shape
from minrisk._solvers.linear.view import View
from minrisk._types import Flags, Floats

_HEAVY = 3  # Times the mean weight.
_SMALL_CATEGORY = 200  # Rows with the leverage of a category this small are never taken as decided.
_FEWEST_RANKED = 40
_MIXES = 32


class Gauge(NamedTuple):
    """How uncertain each row's prediction is beside the others': more so for rare, remote and heavy rows."""

    shape: Shape
    metric: Floats | None  # None where all rows are alike in leverage.
    heavy_weight: float
    rare_scale: float

    def lengths(self, view: View) -> Floats | float:
        return 1.0 if self.metric is None else view.lengths(self.metric) + 1e-3

    def scales(self, view: View) -> Floats | float:
        scales = self.lengths(view)
        if view.weights is None:
            return scales
        return scales * np.sqrt(np.maximum(view.weights / self.heavy_weight, 1))


def _metric(whitener: Floats) -> Floats:
    """Under it the mean squared length of a row is 1. Of many directions, a few random mixes tell enough."""
    if len(whitener) > 2 * _MIXES:
        whitener = whitener @ np.linalg.qr(np.random.default_rng(0).normal(size=(len(whitener), _MIXES)))[0]
    return whitener / math.sqrt(whitener.shape[1])


class Ruler:
    """Measures distances on the sample, in units of each row's scale."""

    def __init__(self, problem: Problem, shape: Shape) -> None:
        self.problem, self.shape, self.sample = problem, shape, shape.weigh(problem.sample)
        rank = problem.basis.rank
        self.gauge = Gauge(
            shape,
            _metric(problem.basis.whitener) if problem.is_uneven else None,
            _HEAVY * self.sample.all_weights().mean(),
            max(2, np.sqrt(problem.rows.n / (rank * _SMALL_CATEGORY))),
        )
        self.scales = self.gauge.scales(self.sample)

    def reach(self, point: Floats, share: float, count_ties: bool = False) -> float:
        """The distance from the knots within which this share of the rows lies, besides those tied at one."""
        distances = self.shape.distance(self.sample.residuals(point))
        distances *= distances > self.problem.rounding(point)
        wanted = share * len(distances)
        skipped = 0 if count_ties else len(distances) - np.count_nonzero(distances)
        if wanted + 1 >= len(distances) - skipped:
            return float((distances / self.scales).max())
        # A share too small for the sample to show is found in proportion.
        rank = int(min(max(wanted, _FEWEST_RANKED), len(distances) - skipped - 1))
        return float(np.partition(distances / self.scales, skipped + rank)[skipped + rank] * wanted / rank)

    def length(self, step: Floats) -> float:
        """How far a step moves the typical prediction."""
        return float(np.abs(self.sample.times(step) / self.scales).mean())


class Band(NamedTuple):
    """The rows near a knot at the pilot, and those near or past one at a trial that failed its check."""

    gauge: Gauge
    pilot: Floats
    reach: float
    rounding: float
    trials: tuple[Floats, ...] = ()
    pools_ties: bool = False

    def holds(self, view: View, r: Floats, margin: float = 1.0) -> Flags:
        """Flags for the undecided rows, given their residuals at the pilot."""
        shape, scales = self.gauge.shape, margin * self.gauge.scales(view)
        reach = self.reach * scales
        inside: Flags = shape.distance(r) <= reach + margin * self.rounding
        if np.ndim(scales):
            inside |= scales > self.gauge.rare_scale
        for trial in self.trials:
            moved = view.residuals(trial)
            inside |= shape.piece(moved) != shape.piece(r)
            inside |= shape.distance(moved) <= reach / 2 + margin * self.rounding
        return inside

    def pools(self, view: View, r: Floats, margin: float = 1.0) -> Flags:
        """Flags for the rows that have been tied at a knot all along."""
        tied: Flags = self.gauge.shape.distance(r) <= margin * self.rounding
        for trial in self.trials:
            tied &= np.abs(view.residuals(trial) - r) <= margin * 2 * self.rounding
        return tied
