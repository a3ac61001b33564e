"""Searches along the line of floats."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from minrisk._types import Flags, Floats, Integers

EPSILON = float(np.finfo(np.float64).eps)

# Two risks tie when they differ by less than this share of the sum of their terms' magnitudes.
RISK_TIE = 32 * EPSILON

_MAGNITUDE = np.int64(2**63 - 1)


def _reflect(bits: Integers) -> Integers:
    """Turns a float's bits into its rank among all floats, and back."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)


def halfway(a: Floats, b: Floats) -> Floats:
    """The point with as many floats on one side as on the other, so that any bisection ends in 64 steps."""
    first, second = _reflect(a.view(np.int64)), _reflect(b.view(np.int64))
    return _reflect((first & second) + ((first ^ second) >> 1)).view(np.float64)


def boundary(
    holds: Callable[[Floats, Integers], Flags], inside: Floats, outside: Floats
) -> tuple[Floats, Floats]:
    """Neighbouring floats across which a test turns false. It gets points, and their brackets' indices."""
    inside, outside = inside.copy(), outside.copy()
    point = np.nextafter(inside, outside)  # Many boundaries are right here.
    while len(active := np.flatnonzero((point != inside) & (point != outside))):
        held = holds(point[active], active)
        inside[active[held]], outside[active[~held]] = point[active[held]], point[active[~held]]
        point = halfway(inside, outside)
    return inside, outside


def root(f: Callable[[float], float], low: float, high: float, at_low: float, at_high: float) -> float:
    """Where a continuous f rises through 0, by Anderson and Björck's secants. Noise must read as 0."""
    ends, heights, leverage, last_side = [low, high], [at_low, at_high], [-at_low, at_high], -1
    for step in itertools.count(1):
        a, b = ends
        if not (heights[0] < 0 < heights[1] and math.nextafter(a, b) < b):
            break
        if step > 8 and step % 2:  # It is going slowly: make sure of an end.
            point = float(halfway(np.array([a]), np.array([b]))[0]) if step % 4 == 1 else a / 2 + b / 2
        else:
            share = leverage[0] / (leverage[0] + leverage[1])
            point = a * (1 - share) + b * share
        point = min(max(math.nextafter(a, b), point), math.nextafter(b, a))
        height = f(point)
        side = int(height > 0)
        if side == last_side:
            progress = 1 - height / heights[side]
            leverage[1 - side] *= progress if progress > 0.1 else 0.5
        ends[side], heights[side], leverage[side], last_side = point, height, abs(height), side
    return ends[abs(heights[1]) < abs(heights[0])]


def difference_factor(low: float, high: float) -> float:
    """A factor for values in this range that keeps their differences finite."""
    return 1.0 if high - low < math.inf else 0.5


def tidy(h: float, doubt: float) -> float:
    """A much shorter decimal within `doubt` of h, if there is one, such as 2 for 1.9999999999999998."""
    if not 0 < doubt < 1e300 or abs(h) > 1e308:
        return float(h) + 0.0
    short = round(float(h), -math.ceil(math.log10(doubt)) - 2)
    return (short if abs(short - h) <= doubt else float(h)) + 0.0
