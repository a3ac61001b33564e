"""Capped squares: the best constant is the mean of some run of the sorted rows, so try every run."""

import numpy as np

from minrisk._compile import kernel, tiered
from minrisk._solvers.bounded.windows import CURVATURE, SLOPE, Windows
from minrisk._solvers.floats import RISK_TIE
from minrisk._solvers.summation import add
from minrisk._types import Floats

_RESIDUE = 1e-28  # More than a compensated sum of weights keeps of the rows that have left it.


def best_means(windows: Windows) -> Floats:
    """Points among which are all the minimisers."""
    size = len(windows.values)
    places, found = np.zeros(size), np.empty((2 * size, 2))
    count, ceiling = tiered(_sweep, 8 * size)(windows.values, windows.weights, windows.scale, places, found)
    floors, means = found[:count].T
    # The sweep's totals cancel, so they only choose the runs that deserve a sum of their own.
    close: Floats = means[floors <= ceiling]
    for _ in range(2):  # Each step moves to the mean of the rows within reach, and never raises the risk.
        close = np.unique(close)
        probes = windows.probe(close)
        close = close - np.where(probes[SLOPE] == 0, 0.0, probes[SLOPE] / probes[CURVATURE]) * windows.scale
    return close


@kernel()
def _sweep(values: Floats, weights: Floats, scale: float, z: Floats, found: Floats) -> tuple[int, float]:
    """Notes each promising run's least total and its mean. Gives their count, and a total reached."""
    # Places in units of the cap. Gaps that no run can span are closed up, to keep the squares small.
    place, outside = (0.0, 0.0), (weights[0], 0.0)
    for row in range(1, len(values)):
        place = add(place[0], place[1], min((values[row] - values[row - 1]) / scale, 3.0))
        z[row], outside = place[0] + place[1], add(outside[0], outside[1], weights[row])

    inside = first = second = (0.0, 0.0)
    start = stop = count = 0
    ceiling = np.inf
    while start < len(values):
        # The rows within reach of h change only as one comes in from the right, or one drops out on the left.
        if stop < len(values) and z[stop] - z[start] <= 2:
            row, change, stop = stop, weights[stop], stop + 1
        else:
            row, change, start = start, -weights[start], start + 1
        inside, outside = add(inside[0], inside[1], change), add(outside[0], outside[1], -change)
        first = add(first[0], first[1], change * z[row])
        second = add(second[0], second[1], change * z[row] ** 2)
        weight, moment, square = inside[0] + inside[1], first[0] + first[1], second[0] + second[1]
        if start < stop and weight > _RESIDUE:
            total = outside[0] + outside[1] + max(square - moment * moment / weight, 0.0)
            doubt = RISK_TIE * (total + square) + _RESIDUE
            if total - doubt <= ceiling:
                found[count, 0] = total - doubt
                found[count, 1] = values[start] + (moment / weight - z[start]) * scale
                count, ceiling = count + 1, min(ceiling, total + doubt)
    return count, ceiling
