"""Smooth losses that level off: branch and bound on stretches of h, from bounds on the risk's curvature."""

import numpy as np

from minrisk._solvers.bounded.windows import CURVATURE, HEIGHT, POINT, SLOPE, Windows
from minrisk._solvers.floats import RISK_TIE, root
from minrisk._types import Flags, Floats


def valley_floors(windows: Windows) -> tuple[Floats, float]:
    """Points among which are all the minimisers, and a height below which the risk is proved not to go.

    A stretch is halved until it cannot hold the minimum, or the risk on it is convex or flat.
    """
    values = windows.values
    # Each minimiser lies within a cluster of rows that is out of reach of all the others.
    cuts = np.flatnonzero(np.diff(values) > 2 * windows.reach)
    left, right = windows.probe(values[np.append(0, cuts + 1)]), windows.probe(values[np.append(cuts, -1)])
    lowest, floor, valleys = _lowest(left, right), np.inf, []
    while left.shape[1]:
        bounds, convex = _bounds(windows, left, right)
        middles = left[POINT] / 2 + right[POINT] / 2
        live = bounds <= lowest[HEIGHT, 0] * (1 + RISK_TIE)
        flat = np.maximum(left[HEIGHT], right[HEIGHT]) <= bounds * (1 + RISK_TIE / 4)
        split = live & ~convex & ~flat & (left[POINT] < middles) & (middles < right[POINT])
        if _is_plateau(windows, middles[split]):
            floor, split = bounds[split].min(), np.zeros_like(split)
        settled = live & ~split & (left[SLOPE] <= 0) & (right[SLOPE] >= 0)
        valleys.append(np.array([left[:, settled], right[:, settled]]))
        middle = windows.probe(middles[split])
        lowest = _lowest(lowest, middle)
        left, right = np.hstack([left[:, split], middle]), np.hstack([middle, right[:, split]])

    left, right = np.concatenate(valleys, axis=2)
    brackets = np.transpose([left[POINT], right[POINT], left[SLOPE], right[SLOPE]]).tolist()
    floors = np.array([root(windows.slope, *bracket) for bracket in brackets])
    if not np.any(windows.probe(floors)[HEIGHT] <= lowest[HEIGHT] * (1 + RISK_TIE)):
        floors = lowest[POINT]
    return floors, float(floor)


def _lowest(*probes: Floats) -> Floats:
    joined = np.hstack(probes)
    return joined[:, [joined[HEIGHT].argmin()]]


def _bounds(windows: Windows, left: Floats, right: Floats) -> tuple[Floats, Flags]:
    """The least that the height can be on each stretch, and whether it is sure to be convex there."""
    shape, reach, a, b = windows.shape, windows.reach, left[POINT], right[POINT]
    width = (b - a) / windows.scale
    nearby = windows.rows_between(a - reach, b + reach)
    weight = windows.running.between(*nearby)

    # How far the curvature can stray from the straight line between its values at the two ends.
    stray = shape.fourth * weight * width**2 / 8
    if shape.third_jump:
        crossing = windows.weight_between(a - reach, b - reach) + windows.weight_between(a + reach, b + reach)
        stray += shape.third_jump * crossing * width / 4
    least = np.minimum(left[CURVATURE], right[CURVATURE]) - stray
    most = np.minimum(np.maximum(left[CURVATURE], right[CURVATURE]) + stray, shape.second * weight)

    # The height stays above the parabola of that curvature through both ends.
    sag, rise = most * width**2 / 2, np.abs(right[HEIGHT] - left[HEIGHT])
    dip = np.where(sag > rise, (sag - rise) * (1 - rise / sag) / 4, 0.0)
    bounds = np.maximum(np.minimum(left[HEIGHT], right[HEIGHT]) - dip, windows.weight_outside(*nearby))
    return bounds, least > RISK_TIE * weight


def _is_plateau(windows: Windows, points: Floats) -> bool:
    """Whether so many stretches are nearly level, as on evenly spaced data, that the gap must do."""
    starts, stops = windows.rows_between(points - windows.reach, points + windows.reach)
    size = len(windows.values)
    return len(points) > 2**17 + 16 * size or int((stops - starts).sum()) > 10**8 + 2000 * size
