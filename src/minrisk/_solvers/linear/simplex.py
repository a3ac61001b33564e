"""The simplex method for a sum of hinges, with steps that cross many kinks at once (Barrodale and Roberts).

A vertex is a set of anchors: rows that the fit passes through. Every other row lies above or below it, and
so pulls on it with a known slope. The vertex is optimal when the anchors can balance that pull.
"""

import functools
from typing import NamedTuple

import numpy as np

from minrisk._compile import kernel
from minrisk._errors import SolverError
from minrisk._solvers.linear.basis import EPSILON
from minrisk._solvers.linear.uniqueness import Minimiser, is_pinned
from minrisk._types import Floats, Integers

_SLOPE_ROUNDING = 128 * EPSILON
_RESIDUAL_ROUNDING = 8 * EPSILON
_LEAST_PIVOT = 1e-11
_NO_ROW = -1  # In place of an anchor, while an edge is still free to move.
# Tied rows make pivots stall, so y is first jittered by these shares. The answer is always for y itself.
_JITTERS = (1e-9, 1e-12, 1e-6, 1e-14, 1e-10, 1e-13)


class Hinges(NamedTuple):
    """Row i costs `rising[i] * r` where its residual r = y[i] - Z[i] @ b is positive, else `falling[i] * r`."""

    Z: Floats
    y: Floats
    falling: Floats  # Never positive.
    rising: Floats  # Never negative.


def solve(hinges: Hinges, start: Floats, blur: float = 1.0) -> Minimiser:
    """The exact minimiser. `blur` is the number of units of rounding already in Z."""
    walk = _Walk(hinges, start)
    # An outlier, or a start that it has dragged away, must not set the jitter of every row.
    typical = np.abs(hinges.y[:: len(hinges.y) // 32 + 1])
    sizes = np.abs(hinges.y) + (np.sort(typical)[len(typical) // 2] or np.abs(hinges.y).mean() or 1)
    for attempt, jitter in enumerate(_JITTERS):
        walk.descend(hinges.y + jitter * sizes * np.resize(_noise(attempt), len(sizes)))
        if walk.settle():
            return Minimiser(
                walk.point, walk.doubt, walk.is_unique(blur), bool((walk.anchors != _NO_ROW).all())
            )
    raise SolverError("the simplex method did not settle; drop columns of X that nearly repeat others")


@functools.cache
def _noise(seed: int) -> Floats:
    return np.random.default_rng(seed).uniform(-1, 1, 2**13 - 1)


class _Walk:
    """A walk from vertex to vertex. Column j of `edges` raises anchor j's prediction by 1 and holds the rest."""

    def __init__(self, hinges: Hinges, start: Floats) -> None:
        self.hinges, self.sizes = hinges, np.abs(hinges.Z)
        self.columns = np.ascontiguousarray(hinges.Z.T)
        self.point = start.copy()
        self.anchors = np.full(len(start), _NO_ROW)
        self.edges = np.eye(len(start))
        self.sides = np.where(hinges.y > hinges.Z @ start, 1.0, -1.0)  # 0 for an anchor.
        self.ties = np.zeros(len(hinges.y), dtype=bool)

    def descend(self, y: Floats) -> int:
        """Pivot towards the minimiser for this y, and count the pivots."""
        Z, _, falling, rising = self.hinges
        held = self.anchors != _NO_ROW
        rows = self.anchors[held]
        self.doubt = np.abs(self.point)
        if len(rows):
            # Afresh from the data, so that no rounding is carried from one descent to the next.
            frame = Z[self.anchors] if held.all() else np.linalg.inv(self.edges)
            frame[held] = Z[rows]
            targets = frame @ self.point
            targets[held] = y[rows]
            self.edges = np.linalg.inv(frame)
            self.point = self.edges @ targets
            for _ in range(2):
                self.point += self.edges @ (targets - frame @ self.point)
            self.doubt = np.abs(self.edges) @ (np.abs(frame) @ np.abs(self.point))
            self.doubt += 64 * EPSILON * self.doubt.max()
        residuals = y - Z @ self.point
        self.ties = np.abs(residuals) <= _RESIDUAL_ROUNDING * (np.abs(y) + self.sizes @ self.doubt)
        self.sides = np.where(self.ties, self.sides, np.sign(residuals))
        self.sides[rows] = 0
        residuals[self.ties] = 0
        slopes = np.where(self.sides > 0, rising, falling * -self.sides)
        self.pull, self.pull_sizes = slopes @ Z, np.abs(slopes) @ self.sizes
        most = 200 + 50 * len(self.point)
        arguments = (self.columns, falling, rising, self.sizes.sum(axis=1), self.pull_sizes)
        return _pivot(
            *arguments, residuals, self.sides, self.pull, self.anchors, self.edges, self.point, most
        )

    def settle(self) -> bool:
        """Descend on the true y until a vertex, worked out afresh, needs no pivot."""
        return any(self.descend(self.hinges.y) == 0 for _ in range(4))

    def is_unique(self, blur: float) -> bool:
        """Whether every move from the optimal vertex costs something."""
        if (self.anchors == _NO_ROW).any():
            return False
        Z, _, falling, rising = self.hinges
        pulls = self.pull @ self.edges
        rounding = 2 * _SLOPE_ROUNDING * min(blur, 1e4) * (self.pull_sizes @ np.abs(self.edges))
        may_rise = -falling[self.anchors] - pulls <= rounding
        may_fall = rising[self.anchors] + pulls <= rounding
        if not (may_rise | may_fall).any():
            return True
        # A level edge is still barred if it would push a tied row to the side that it is not counted on.
        anchors = Z[self.anchors]
        walls = [anchors[may_rise & ~may_fall], -anchors[may_fall & ~may_rise]]
        walls.append(-self.sides[self.ties, None] * Z[self.ties])
        return is_pinned(anchors[~(may_rise | may_fall)], np.vstack(walls))


@kernel(allocates=True)
def _pivot(
    columns: Floats,
    falling: Floats,
    rising: Floats,
    lengths: Floats,
    pull_sizes: Floats,
    residuals: Floats,
    sides: Floats,
    pull: Floats,
    anchors: Integers,
    edges: Floats,
    point: Floats,
    most: int,
) -> int:
    """Follow the steepest edge to its lowest point, until none descends. Updates its last six arrays."""
    jumps = rising - falling
    idle = np.zeros(len(anchors), dtype=np.bool_)  # Free edges that no row notices.
    pivots = 0
    while pivots < most and len(anchors):
        pulls, free = pull @ edges, anchors == _NO_ROW
        up = np.where(free, 0.0, -falling[anchors]) - pulls
        down = np.where(free, 0.0, rising[anchors]) + pulls
        slopes = np.minimum(up, down) + _SLOPE_ROUNDING * (pull_sizes @ np.abs(edges))
        steepness = slopes / np.sqrt((edges * edges).sum(axis=0))
        eligible = free & ~idle
        edge = np.argmin(
            np.where(eligible, steepness, np.inf) if eligible.any() else np.where(idle, np.inf, steepness)
        )
        if idle[edge] or (not free[edge] and slopes[edge] >= 0):
            break
        sign = 1.0 if up[edge] < down[edge] else -1.0
        direction = edges[:, edge] * sign
        rates = direction @ columns
        closing, least = rates * sides, _LEAST_PIVOT * np.abs(direction).max() * lengths
        ahead = np.flatnonzero(closing > least)
        if not len(ahead) and free[edge]:
            sign, direction, rates, closing = -sign, -direction, -rates, -closing
            ahead = np.flatnonzero(closing > least)
        if not len(ahead):
            idle[edge] = True
            continue

        distances = np.maximum(residuals[ahead] / rates[ahead], 0)
        crossed = _crossings(distances, closing[ahead] * jumps[ahead], -slopes[edge])
        distance, passed = distances[crossed[-1]], ahead[crossed]
        entering, leaving = passed[-1], anchors[edge]
        point += distance * direction
        residuals -= distance * rates
        changes = -sides[passed] * jumps[passed]
        changes[-1] = -rising[entering] if sides[entering] > 0 else -falling[entering]
        pull += columns[:, passed] @ changes
        sides[passed] = -sides[passed]
        sides[entering] = residuals[entering] = 0
        if leaving != _NO_ROW:
            sides[leaving] = -sign
            pull += columns[:, leaving] * (falling[leaving] if sign > 0 else rising[leaving])
        anchors[edge] = entering
        scaled = direction / rates[entering]
        edges -= np.outer(scaled, columns[:, entering].copy() @ edges)
        edges[:, edge] = scaled
        pivots += 1
    return pivots


@kernel(allocates=True)
def _crossings(distances: Floats, gains: Floats, needed: float) -> Integers:
    """The nearest kinks, in order, up to the one at which the gains in slope reach what is needed."""
    count = 32
    while True:
        if count < len(distances):
            nearest = np.argpartition(distances, count)[:count]
            nearest = nearest[np.argsort(distances[nearest])]
        else:
            nearest = np.argsort(distances)
        last = np.searchsorted(np.cumsum(gains[nearest]), needed)
        if last < len(nearest) or len(nearest) == len(distances):
            return nearest[: last + 1]
        count *= 8
