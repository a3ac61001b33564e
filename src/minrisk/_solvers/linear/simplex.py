"""The simplex method for a sum of hinges, with steps that cross many kinks at once (Barrodale and Roberts).

A vertex is a set of anchors: rows that the fit passes through. Every other row lies above or below it, and
so pulls on it with a known slope. The vertex is optimal when the anchors can balance that pull.
"""

import functools
from typing import NamedTuple

import numpy as np

from minrisk._compile import tiered
from minrisk._errors import SolverError
from minrisk._solvers.linear.basis import EPSILON
from minrisk._solvers.linear.pivots import NO_ROW, SLOPE_ROUNDING, pivot, scratch
from minrisk._solvers.linear.uniqueness import Minimiser, is_pinned
from minrisk._types import Floats

_RESIDUAL_ROUNDING = 8 * EPSILON
# Tied rows make pivots stall, so y is first jittered by these shares. The answer is always for y itself.
_JITTERS = (1e-9, 1e-12, 1e-6, 1e-14, 1e-10, 1e-13)


class Hinges(NamedTuple):
    """Row i costs `rising[i] * r` if its residual r = y[i] - Z[i] @ b is positive, else `falling[i] * r`."""

    Z: Floats
    y: Floats
    falling: Floats  # Never positive.
    rising: Floats  # Never negative.


def solve(hinges: Hinges, start: Floats, blur: float, stands_for: int) -> Minimiser:
    """The exact minimiser, for rows reduced from `stands_for` rows, with `blur` units of rounding in Z."""
    walk = _Walk(hinges, start, stands_for)
    sizes = np.abs(hinges.y)
    typical = np.sort(sizes[:: len(sizes) // 32 + 1])  # An outlier must not set the jitter of every row.
    sizes += typical[len(typical) // 2] or sizes.mean() or 1
    for attempt, jitter in enumerate(_JITTERS):
        walk.descend(hinges.y + jitter * sizes * _noise(attempt, len(sizes).bit_length())[: len(sizes)])
        # Done when a vertex, worked out afresh for the true y, needs no pivot.
        if any(walk.descend(hinges.y) == 0 for _ in range(4)):
            return Minimiser(walk.point, walk.doubt, walk.is_unique(blur), NO_ROW not in walk.anchors)
    raise SolverError("the simplex method did not settle; drop columns of X that nearly repeat others")


@functools.lru_cache(maxsize=8)
def _noise(seed: int, bits: int) -> Floats:
    return np.random.default_rng(seed).uniform(-1, 1, 1 << bits)


class _Walk:
    """A walk between vertices. Column j of `edges` raises anchor j's prediction by 1 and holds the rest."""

    def __init__(self, hinges: Hinges, start: Floats, stands_for: int) -> None:
        # Each column takes a few pivots, and each pivot reads every cell.
        self.hinges, self.pivot = hinges, tiered(pivot, stands_for * 4 * len(start) ** 2)
        self.columns = np.ascontiguousarray(hinges.Z.T)
        self.sizes = np.abs(self.columns)
        self.lengths = self.sizes.sum(axis=0)
        self.point, self.doubt = start.copy(), np.abs(start)
        self.anchors = np.full(len(start), NO_ROW)
        self.edges = np.eye(len(start))
        self.sides = np.ones(len(hinges.y))  # 1 above the fit, -1 below it, and 0 for an anchor.

    def descend(self, y: Floats) -> int:
        """Pivot towards the minimiser for this y, and count the pivots."""
        _, _, falling, rising = self.hinges
        rows = self.anchors[self.anchors != NO_ROW]
        if len(rows):
            self._pass_through_anchors(y)
        residuals = y - self.point @ self.columns
        # A tied row stays on the side where the jitter left it.
        self.ties = np.abs(residuals) <= _RESIDUAL_ROUNDING * (np.abs(y) + self.doubt @ self.sizes)
        self.sides = np.where(self.ties, self.sides, np.sign(residuals))
        self.sides[rows] = residuals[self.ties] = 0
        slopes = np.maximum(self.sides * rising, self.sides * falling)
        self.pull, self.pull_sizes = self.columns @ (slopes * self.sides), self.sizes @ slopes
        self.pull_sizes += self.pull_sizes.max(initial=0) / 32  # Even the zeros in an edge are rounded.
        fixed = (self.columns, falling, rising, self.lengths, self.pull_sizes)
        changed = (residuals, self.sides, self.pull, self.anchors, self.edges, self.point)
        return self.pivot(*fixed + changed + scratch(len(y), len(self.point)))

    def _pass_through_anchors(self, y: Floats) -> None:
        """Work the vertex out from the data, so that no rounding is carried from one descent to the next."""
        frame, targets = self.hinges.Z[self.anchors], y[self.anchors]
        if NO_ROW in self.anchors:
            free = self.anchors == NO_ROW
            frame[free] = np.linalg.inv(self.edges)[free]
            targets[free] = frame[free] @ self.point
        self.edges = np.linalg.inv(frame)
        self.point = self.edges @ targets
        for _ in range(2):
            self.point += self.edges @ (targets - frame @ self.point)
        self.doubt = np.abs(self.edges) @ (np.abs(frame) @ np.abs(self.point))
        self.doubt += 64 * EPSILON * self.doubt.max()

    def is_unique(self, blur: float) -> bool:
        """Whether every move from the optimal vertex costs something."""
        if NO_ROW in self.anchors:
            return False
        Z, _, falling, rising = self.hinges
        pulls = self.pull @ self.edges
        rounding = 2 * SLOPE_ROUNDING * min(blur, 1e4) * (self.pull_sizes @ np.abs(self.edges))
        may_rise = -falling[self.anchors] - pulls <= rounding
        may_fall = rising[self.anchors] + pulls <= rounding
        if not (may_rise | may_fall).any():
            return True
        # A level edge is still barred if it would push a tied row to the side that it is not counted on.
        anchors = Z[self.anchors]
        walls = [anchors[may_rise & ~may_fall], -anchors[may_fall & ~may_rise]]
        walls.append(-self.sides[self.ties, None] * Z[self.ties])
        return is_pinned(anchors[~(may_rise | may_fall)], np.vstack(walls))
