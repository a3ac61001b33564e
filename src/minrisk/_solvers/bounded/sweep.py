"""Capped squares: the best constant is the mean of some run of the sorted rows, so try every run."""

import numpy as np

from minrisk._solvers.bounded.windows import CURVATURE, SLOPE, Windows
from minrisk._solvers.distinct import RunningSum
from minrisk._solvers.floats import RISK_TIE
from minrisk._types import Floats


def best_means(windows: Windows) -> Floats:
    """Points among which are all the minimisers."""
    values, weights, scale = windows.values, windows.weights, windows.scale
    index = np.arange(len(values))
    # Positions in units of the cap. Gaps that no run can span are closed up, to keep the squares small.
    z = RunningSum(np.minimum(np.diff(values) / scale, 3.0)).between(0, index)

    # The rows within reach of h change only as one comes in from the right, or one drops out on the left.
    starts = np.concatenate([z.searchsorted(z - 2), index[1:]])
    stops = np.concatenate([index + 1, np.maximum(z.searchsorted(z[:-1] + 2, "right"), index[1:] + 1)])
    weight = windows.running.between(starts, stops)
    first, second = (RunningSum(weights * z**power).between(starts, stops) for power in (1, 2))
    outside = windows.weight_outside(starts, stops)
    totals = outside + (second - first * first / weight)

    # These totals cancel, so they only choose the runs that deserve a sum of their own.
    doubt = RISK_TIE * (outside + second)
    close = np.flatnonzero(totals - doubt <= np.min(totals + doubt, where=weight > 0, initial=np.inf))
    means: Floats = values[starts[close]] + (first[close] / weight[close] - z[starts[close]]) * scale
    for _ in range(2):  # Each step moves to the mean of the rows within reach, and never raises the risk.
        means = np.unique(means)
        probes = windows.probe(means)
        means = means - np.where(probes[SLOPE] == 0, 0.0, probes[SLOPE] / probes[CURVATURE]) * scale
    return means
