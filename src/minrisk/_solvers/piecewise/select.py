"""Weighted quickselect, for V-shaped losses: their slope depends only on the weight each side of h."""

import math

import numpy as np

from minrisk._compile import kernel
from minrisk._solvers.piecewise.terms import PIECE, WEIGHT, clip, total_weight
from minrisk._solvers.summation import add, sign_of
from minrisk._types import Floats
from minrisk.losses._pieces import CURVATURE, END, SLOPE

_AIM_FROM = 256
_CANDIDATES = 24


@kernel(inline=True)
def is_v_shaped(table: Floats) -> bool:
    return len(table) == 2 and table[0, CURVATURE] == 0 and table[1, CURVATURE] == 0


@kernel()
def select(
    y: Floats, weights: Floats | None, table: Floats, collapsed: Floats, tilt: float, scratch: Floats
) -> tuple[float, float]:
    """The ends of the minimiser set. Reorders the rows."""
    # The weights left of `start` and of all rows, each as a total and its rounding error.
    left, left_error, collapsed_right = 0.0, 0.0, 0.0
    total, total_error = total_weight(weights, 0, len(y))
    for line in range(len(collapsed)):
        total, total_error = add(total, total_error, collapsed[line, WEIGHT])
        if collapsed[line, PIECE] == 0:
            left, left_error = add(left, left_error, collapsed[line, WEIGHT])
        else:
            collapsed_right += collapsed[line, WEIGHT]

    sign = _sign(table, tilt, left + left_error, (total - left) + (total_error - left_error))
    if sign > 0:
        return -math.inf, -math.inf

    # The low end is the first row after which the risk stops falling; the high end, after which it rises.
    low, wanted = -math.inf, 0 if sign < 0 else 1
    start, end, rising = 0, len(y), len(y)
    seed, right = len(y), total - collapsed_right
    # The weight left of the answer. It only aims the pivots.
    goal = (table[1, SLOPE] * total - tilt) / (table[1, SLOPE] - table[0, SLOPE])
    while start < end:
        if end - start < _AIM_FROM:
            pivot, seed = scattered_pivot(y, start, end, seed)
        else:
            pivot, seed = _aimed_pivot(y, start, end, seed, (goal - left) / (right - left), scratch)
        split, moved, moved_error = _partition(y, weights, start, end, pivot, False)
        isolated = split == start  # The pivot is the least value left, so split off its ties instead.
        if isolated:
            split, moved, moved_error = _partition(y, weights, start, end, pivot, True)
        below, below_error = add(left, left_error + moved_error, moved)
        sign = _sign(table, tilt, below + below_error, (total - below) + (total_error - below_error))
        if sign >= wanted and not isolated:
            end, right = split, below
            rising = split if sign > 0 else rising
            continue
        if sign >= wanted:
            bend = pivot - table[0, END]
            if sign > 0:
                return low if wanted else bend, bend
            low, wanted, end = bend, 1, rising
        start, left, left_error = split, below, below_error
    return low if wanted else math.inf, math.inf


@kernel(inline=True)
def _sign(table: Floats, tilt: float, below: float, above: float) -> int:
    rise, fall = -table[0, SLOPE] * below, table[1, SLOPE] * above
    return sign_of(rise - fall + tilt, abs(rise) + abs(fall))


@kernel(inline=True)
def scattered_pivot(values: Floats, start: int, end: int, seed: int) -> tuple[float, int]:
    """The median of three scattered values, and the next seed: no order of rows is slow."""
    seed = _next(seed)
    size = end - start
    a = values[start + ((seed * size) >> 31)]
    b = values[start + ((((seed * 40503) & 0x7FFFFFFF) * size) >> 31)]
    c = values[start + ((((seed * 69069) & 0x7FFFFFFF) * size) >> 31)]
    return max(min(a, b), min(max(a, b), c)), seed


@kernel()
def _aimed_pivot(
    y: Floats, start: int, end: int, seed: int, share: float, scratch: Floats
) -> tuple[float, int]:
    """A value a little nearer the middle than the answer seems to be, so that the larger side is dropped."""
    candidates = scratch[:_CANDIDATES]
    for index in range(_CANDIDATES):
        seed = _next(seed)
        candidates[index] = y[start + ((seed * (end - start)) >> 31)]
    rank, pivot = 2.0 + clip(share, 0.0, 1.0) * (_CANDIDATES - 4), -math.inf
    for candidate in candidates:
        lower = 0
        for index in range(_CANDIDATES):
            lower += candidates[index] < candidate
        pivot = candidate if (lower <= rank) & (candidate > pivot) else pivot
    return pivot, seed


@kernel(inline=True)
def _next(seed: int) -> int:
    return (seed * 1103515245 + 12345) & 0x7FFFFFFF


@kernel(inline=True)
def _partition(
    y: Floats, weights: Floats | None, start: int, end: int, pivot: float, inclusive: bool
) -> tuple[int, float, float]:
    """Move the rows below the pivot to the front, without a branch. Returns their end and their weight."""
    split = start
    for row in range(start, end):
        here, front = np.uintp(row), np.uintp(split)  # Unsigned indices skip the check for wrap-around.
        value = y[here]
        y[here], y[front] = y[front], value
        if weights is not None:
            weights[here], weights[front] = weights[front], weights[here]
        split += value <= pivot if inclusive else value < pivot
    moved, error = total_weight(weights, start, split)
    return split, moved, error
