"""An active-set Newton method for piecewise losses with curved pieces, such as Huber's.

While each row stays on its piece the risk is one quadratic, so a Newton step with an exact line search
either reaches that quadratic's minimum or changes some row's piece. Rows at a kink are held there, until a
bounded least-squares problem shows that their slopes cannot balance the pull of the others.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minrisk._errors import SolverError
from minrisk._solvers.linear.basis import EPSILON
from minrisk._solvers.linear.shape import Shape
from minrisk._solvers.linear.uniqueness import Minimiser, free_directions, is_pinned
from minrisk._types import Flags, Floats, Integers
from minrisk.losses._pieces import CURVATURE, SLOPE

_RESIDUAL_ROUNDING = 4 * EPSILON
_SLOPE_ROUNDING = 128 * EPSILON
_WEAK = 1e-5  # A squared singular value this small beside the largest has lost digits.
_AIMED_TRIES = 5
# On an expectile, one row that changes side cuts a line search short. Whole steps are faster, but may cycle.
_WHOLE_STEPS = 20
_FLAT = 1e-12  # A singular value this small beside the largest is no curvature.


class Bowl(NamedTuple):
    """Rows on curved pieces, summed up: they cost d' curvature d / 2 - pull d, where d = b - centre."""

    curvature: Floats
    pull: Floats
    centre: Floats


def solve(
    shape: Shape, Z: Floats, y: Floats, weights: Floats, bowl: Bowl, start: Floats, blur: float
) -> Minimiser:
    """The exact minimiser of the rows' losses plus the bowl."""
    search = _Search(shape, Z, y, weights, bowl, start)
    whole_steps = _WHOLE_STEPS if shape.is_strictly_convex and not shape.jumps.any() else 0
    for step in range(300 + 60 * Z.shape[1]):
        search.measure()
        direction = search.along_face()
        if direction is None:
            direction = search.off_face()
        if direction is None:
            return Minimiser(search.point, search.doubt, search.is_unique(blur), True)
        if step < whole_steps:
            search.point = search.point + direction
        else:
            search.advance(direction / np.abs(direction).max())
    raise SolverError("Newton's method did not settle; drop columns of X that nearly repeat others")


def _principal_axes(rows: Floats, free: Floats) -> tuple[Floats, Floats]:
    """The singular values and directions of the rows, within the span of the `free` columns."""
    gram = rows.T @ rows
    squares, axes = np.linalg.eigh(free.T @ gram @ free)
    strengths, axes = np.sqrt(np.abs(squares)), free @ axes
    # Sums of products blur the weak directions, so those are measured again on the rows.
    if (weak := squares <= _WEAK * gram.diagonal().max()).any():
        triangle = np.linalg.qr(np.vstack([rows @ axes[:, weak], 0 * axes[:, weak]]), "r")
        _, strengths[weak], turn = np.linalg.svd(triangle)
        axes[:, weak] = axes[:, weak] @ turn.T
    return strengths, axes


def _lowest_of_all(lowest: Callable[[int], float], times: Floats) -> float:
    """The first minimum of a convex function, given that of its formula on each stretch between `times`."""
    first, last, stretch, tries = 0, len(times) - 2, 0, 0
    while True:
        distance = lowest(stretch)
        if first == last or times[stretch] < distance <= times[stretch + 1]:
            return distance if times[stretch] < distance < np.inf else float(times[stretch])
        first, last = (min(stretch + 1, last), last) if distance > times[stretch] else (first, stretch)
        # Each formula points at or near the right stretch. Where that fails, halving takes over.
        stretch, tries = int(np.searchsorted(times, distance)) - 1, tries + 1
        if tries > _AIMED_TRIES or not first <= stretch <= last or abs(distance) == np.inf:
            stretch = (first + last) // 2


class _Search:
    def __init__(
        self, shape: Shape, Z: Floats, y: Floats, weights: Floats, bowl: Bowl, start: Floats
    ) -> None:
        self.shape, self.Z, self.y, self.weights, self.bowl = shape, Z, y, weights, bowl
        self.sizes, self.point = np.abs(Z), start
        self.lengths = self.sizes.sum(axis=1)
        self.kinks_below = np.append(0, np.cumsum(shape.jumps > 0))
        self.bowl_rows = Z[:0]
        if bowl.curvature.any():
            sizes, directions = np.linalg.eigh(bowl.curvature)
            curved = sizes > 1e-14 * sizes[-1]
            self.bowl_rows = (directions[:, curved] * np.sqrt(sizes[curved])).T

    def measure(self) -> None:
        """Work out each row's piece and slope, and how much of the total pull may be rounding."""
        self.r = self.y - self.Z @ self.point
        self.doubt = np.abs(self.point) + 1e-4 * np.abs(self.point).max(initial=0)
        self.rounding = _RESIDUAL_ROUNDING * (np.abs(self.y) + self.sizes @ self.doubt)
        self.below, self.above, self.held = self._surroundings(self.rounding)
        self.slopes, self.bends = self.shape.slopes(self.r, self.shape.piece(self.r))
        self.slopes[self.held] = self.bends[self.held] = 0
        self.bowl_pull = self.bowl.pull - self.bowl.curvature @ (self.point - self.bowl.centre)
        self.pull = (self.weights * self.slopes) @ self.Z + self.bowl_pull
        self.pull_sizes = (self.weights * np.abs(self.slopes)) @ self.sizes + np.abs(self.bowl.pull)

    def _surroundings(self, reach: Floats) -> tuple[Integers, Integers, Flags]:
        """The pieces just below and above each residual, and whether the slope leaps between them."""
        below = np.searchsorted(self.shape.knots, self.r - reach, "left")
        above = np.searchsorted(self.shape.knots, self.r + reach, "right")
        return below, above, (above - below > 1) | (self.kinks_below[above] > self.kinks_below[below])

    def _noise(self, directions: Floats, roughly: bool = False) -> Floats:
        """The most that rounding can add to the pull along each column; or, cheaply, a larger bound."""
        curved = np.maximum(*(self.shape.table[side, CURVATURE] for side in (self.below, self.above)))
        errors = self.weights * curved * self.rounding * ~self.held
        noise: Floats = (
            errors @ self.sizes @ np.abs(directions) if roughly else errors @ np.abs(self.Z @ directions)
        )
        noise += _RESIDUAL_ROUNDING * self.doubt @ np.abs(self.bowl.curvature @ directions)
        noise += _SLOPE_ROUNDING * (
            self.pull_sizes @ np.abs(directions) + 1e-2 * self.pull_sizes.max(initial=0)
        )
        return noise

    def along_face(self) -> Floats | None:
        """A way down that keeps the held rows where they are, if there is one."""
        free = free_directions(self.Z[self.held])
        if not free.shape[1]:
            return None
        rows = np.flatnonzero(self.bends)
        roots = self.Z.take(rows, axis=0)
        roots *= np.sqrt(self.weights[rows] * self.bends[rows])[:, None]
        roots = np.vstack([roots, self.bowl_rows])
        strengths, axes = _principal_axes(roots, free)
        pulls, flat = self.pull @ axes, strengths <= _FLAT * np.linalg.norm(roots)
        real = np.abs(pulls) > self._noise(axes, roughly=True)
        if not (real.any() or (real := np.abs(pulls) > self._noise(axes)).any()):
            return None
        # Where nothing curves, a Newton step would be endless: go straight down to the next knot first.
        moves = pulls * flat if (real & flat).any() else pulls / strengths / strengths
        direction: Floats = axes[:, real] @ moves[real]
        return direction

    def off_face(self) -> Floats | None:
        """The steepest way down, or None if slopes that the held rows may take cancel the pull."""
        rows = np.flatnonzero(self.held)
        if not len(rows):
            return None
        from scipy.optimize import lsq_linear

        low = self.shape.slopes(self.r[rows] - self.rounding[rows], self.below[rows])[0]
        high = self.shape.slopes(self.r[rows] + self.rounding[rows], self.above[rows])[0]
        forces = (self.Z[rows] * self.weights[rows, None]).T
        unit = self.pull_sizes.max() or (np.abs(forces) @ (high - low)).max() or 1
        bounds = (low * self.weights[rows] / unit, high * self.weights[rows] / unit)
        found = lsq_linear(
            self.Z[rows].T, -self.pull / unit, bounds, "bvls", tol=1e-15, max_iter=10 * len(rows) + 100
        )
        self.slopes[rows] = found.x * unit / self.weights[rows]
        self.pull_sizes += np.abs(forces) @ np.abs(self.slopes[rows])
        free = free_directions(self.Z[rows[found.active_mask == 0]])
        rest: Floats = free @ ((self.pull + forces @ self.slopes[rows]) @ free)
        if not rest.any():
            return None
        direction: Floats = rest / np.abs(rest).max()
        return direction if rest @ direction > 4 * self._noise(direction[:, None])[0] else None

    def advance(self, direction: Floats) -> None:
        """Move to the lowest point along a direction."""
        shape, rates = self.shape, self.Z @ direction
        rates[self.held & (np.abs(rates) <= 1e-11 * self.lengths)] = 0
        weighted = self.weights * rates
        times = (self.r - shape.knots[:, None]) / rates
        knots = np.arange(len(shape.knots))[:, None]
        at_knot = (self.below <= knots) & (knots < self.above)
        times = np.concatenate([[0], np.unique(times[(times > 0) & (times < np.inf) & ~at_knot]), [np.inf]])
        bowl_pull, bowl_bend = self.bowl_pull @ direction, np.square(self.bowl_rows @ direction).sum()

        def lowest(stretch: int) -> float:
            """Where the risk would be least if every row stayed on the piece that it has in this stretch."""
            start, end = times[stretch : stretch + 2]
            inside = (start + end) / 2 if end < np.inf else 2 * start + np.abs(self.r).max(initial=0) or 1
            piece = shape.piece(self.r - inside * rates)
            piece = np.where(rates > 0, np.minimum(piece, self.below), np.maximum(piece, self.above))
            slopes, bends = shape.slopes(self.r - start * rates, piece)
            pull = weighted @ slopes + bowl_pull - start * bowl_bend
            if abs(pull) <= _SLOPE_ROUNDING * (np.abs(weighted) @ np.abs(slopes)) * (stretch > 0):
                return float(start)
            return float(start + pull / (weighted @ (bends * rates) + bowl_bend))

        self.point = self.point + _lowest_of_all(lowest, times) * direction

    def is_unique(self, blur: float) -> bool:
        """Every minimiser gives each row its present slope, so only rows on straight pieces can move."""
        below, above, sharp = self._surroundings(self.rounding * 256 * min(blur, 1e3))
        table = self.shape.table
        leap = np.abs(table[above, SLOPE] - table[below, SLOPE]) + np.abs(self.slopes)
        may_rise, may_fall = (
            (table[side, CURVATURE] == 0)
            & (~sharp | (np.abs(self.slopes - table[side, SLOPE]) <= 1e-10 * leap))
            for side in (below, above)
        )
        fixed = np.vstack([self.Z[~(may_rise | may_fall)], self.bowl_rows])
        return is_pinned(fixed, np.vstack([self.Z[may_rise & ~may_fall], -self.Z[may_fall & ~may_rise]]))
