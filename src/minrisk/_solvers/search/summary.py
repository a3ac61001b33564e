"""A few of the rows, reweighted to stand for them all, and made finer wherever they are found wanting."""

import functools
import itertools

import numpy as np

from minrisk._solvers.distinct import Distinct
from minrisk._solvers.floats import RISK_TIE
from minrisk._solvers.search.landscape import spread_by_weight
from minrisk._types import Floats, Integers
from minrisk.losses import Loss

_FIRST_RUNS = 256
_MOST_PARTS = 32


class Summary:
    """The sorted rows in runs. Three rows of each run carry its weight, mean and variance."""

    def __init__(self, data: Distinct) -> None:
        self.data, size = data, len(data.values)
        # Rows lie far apart in the tails, so runs there are short. A heavy row is a run's first.
        tail = np.geomspace(1, size / _FIRST_RUNS, 2 * size.bit_length()).astype(np.intp)
        cuts = np.concatenate([[0, size], tail, size - tail, spread_by_weight(data.weights, _FIRST_RUNS)])
        self.runs = list(itertools.pairwise(np.unique(cuts).tolist()))
        self._nodes = functools.cache(functools.partial(_nodes, data))

    def rows(self) -> Distinct:
        places, weights = map(np.concatenate, zip(*itertools.starmap(self._nodes, self.runs), strict=True))
        return Distinct(self.data.values[places[weights > 0]], weights[weights > 0])

    def errors(self, loss: Loss, points: Floats) -> tuple[Floats, float]:
        """The most that each run's part of the risk is off at these points, and the rounding in the risk."""
        errors, sizes = np.empty((2, len(self.runs), len(points)))
        for index, (start, stop) in enumerate(self.runs):
            losses = loss.value(self.data.values[start:stop], points[:, None])
            places, weights = self._nodes(start, stop)
            sizes[index] = (losses * self.data.weights[start:stop]).sum(axis=1)
            errors[index] = sizes[index] - losses[:, places - start] @ weights
        weight = self.data.weights.sum()
        return np.abs(errors).max(axis=1) / weight, RISK_TIE * np.abs(sizes).sum(axis=0).max() / weight

    def refine(self, excess: Floats) -> None:
        """Cut up the runs whose errors are more than once what is allowed."""
        cuts = [np.ravel(self.runs)]
        for index in np.flatnonzero(excess > 1):
            parts = int(min(2 + excess[index] ** 0.25, _MOST_PARTS))  # Enough, where the loss is smooth.
            cuts.append(np.linspace(*self.runs[index], parts + 1).round().astype(np.intp))
        self.runs = list(itertools.pairwise(np.unique(np.concatenate(cuts)).tolist()))


def _nodes(data: Distinct, start: int, stop: int) -> tuple[Integers, Floats]:
    """A run's two ends and the row between that makes Lobatto's rule, which is all but exact for cubics."""
    values, weights = data.values[start:stop], data.weights[start:stop]
    if len(values) <= 3:
        return np.arange(start, stop), weights
    x = (values - values[0]) / (values[-1] - values[0])
    moments = weights * x
    inner = moments * (1 - x)
    middle = min(max(int(x.searchsorted((inner * x).sum() / inner.sum())), 1), len(x) - 2)
    at_middle = inner.sum() / (x[middle] * (1 - x[middle]))
    at_end = moments.sum() - at_middle * x[middle]
    shares = np.fmax([weights.sum() - at_middle - at_end, at_middle, at_end], 0)
    return np.array([start, start + middle, stop - 1]), shares
