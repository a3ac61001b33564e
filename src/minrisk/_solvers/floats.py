"""Searches along the line of floats, for many brackets at once."""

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


def roots(
    f: Callable[[Floats], Floats], low: Floats, high: Floats, at_low: Floats, at_high: Floats
) -> Floats:
    """Where a continuous f rises through 0 in each bracket, by the Illinois method. Noise must be 0."""
    ends, heights = np.array([low, high]), np.array([at_low, at_high])
    leverage, last_side = np.abs(heights), np.full(len(low), -1)
    for step in itertools.count(1):
        middle = halfway(*ends)
        active = np.flatnonzero((heights[0] < 0) & (heights[1] > 0) & (ends[0] < middle))
        if not len(active):
            break
        (a, b), (pull_a, pull_b) = ends[:, active], leverage[:, active]
        share = pull_a / (pull_a + pull_b)
        point = np.clip(a * (1 - share) + b * share, np.nextafter(a, b), np.nextafter(b, a))
        if step > 8 and step % 2:  # It is going slowly: make sure of an end.
            point = middle[active] if step % 4 == 1 else a / 2 + b / 2
        height = f(point)
        side = (height > 0).astype(np.intp)
        leverage[1 - side, active] /= np.where(side == last_side[active], 2, 1)
        ends[side, active], heights[side, active], leverage[side, active] = point, height, np.abs(height)
        last_side[active] = side
    return np.asarray(np.choose(np.abs(heights).argmin(axis=0), ends))


def tidy(h: float, doubt: float) -> float:
    """A much shorter decimal within `doubt` of h, if there is one, such as 2 for 1.9999999999999998."""
    if not 0 < doubt < 1e300 or abs(h) > 1e308:
        return float(h) + 0.0
    short = round(float(h), -math.ceil(math.log10(doubt)) - 2)
    return (short if abs(short - h) <= doubt else float(h)) + 0.0
