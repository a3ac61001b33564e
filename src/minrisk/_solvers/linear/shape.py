"""A piecewise loss of the residual, evaluated in the ways that the linear solvers need."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from minrisk._solvers.linear.view import View
from minrisk._types import Floats, Integers
from minrisk.losses import Loss
from minrisk.losses._pieces import ANCHOR, CURVATURE, END, SLOPE, START, VALUE, Pieces, to_float


@dataclass(frozen=True)
class Shape:
    loss: Loss
    pieces: Pieces

    @cached_property
    def table(self) -> Floats:
        return self.pieces.table

    @cached_property
    def knots(self) -> Floats:
        return self.table[1:, START]

    @cached_property
    def jumps(self) -> Floats:
        """How far the slope leaps at each knot: more than 0 at a kink."""
        sides = zip(self.pieces.knots, pairwise(self.pieces.polynomials), strict=True)
        return np.array([to_float(b[1] - a[1] + 2 * knot * (b[2] - a[2])) for knot, (a, b) in sides])

    @cached_property
    def is_curved(self) -> bool:
        return bool(self.table[:, CURVATURE].any())

    @cached_property
    def is_strictly_convex(self) -> bool:
        return bool(self.table[:, CURVATURE].all())

    @cached_property
    def is_bounded(self) -> bool:
        """Whether the loss has a least value."""
        first, last = self.table[0], self.table[-1]
        return bool((first[CURVATURE] or first[SLOPE] <= 0) and (last[CURVATURE] or last[SLOPE] >= 0))

    @cached_property
    def tail(self) -> float:
        """About what share of the rows lies on the thinner side of the fit."""
        ends = np.abs(self.table[[0, -1], SLOPE])
        return 0.5 if self.is_curved or not ends.all() else float(ends.min() / ends.sum())

    def weigh(self, view: View) -> View:
        """The rows, with the loss's own weights folded into theirs."""
        weights = self.loss.row_weights(view.truth)
        return view if weights is None else view._replace(weights=view.weighted(weights))

    def piece(self, r: Floats) -> NDArray[np.int16]:
        """The piece that each residual is on: the lower one, at a knot."""
        index = np.zeros(len(r), dtype=np.int16)
        for knot in self.knots:
            index += r > knot
        return index

    def distance(self, r: Floats) -> Floats:
        """From each residual to the nearest knot."""
        nearest = None
        for knot in self.knots:
            gaps = np.abs(r - knot if knot else r)
            nearest = gaps if nearest is None else np.minimum(nearest, gaps, out=gaps)
        return np.full(len(r), np.inf) if nearest is None else nearest

    def slopes(self, r: Floats, piece: Integers) -> tuple[Floats, Floats]:
        """dL/dr and its own slope, by the formulas of the given pieces."""
        curvature = self.table[:, CURVATURE].take(piece)
        slope = self.table[:, SLOPE].take(piece) + curvature * (r - self.table[:, ANCHOR].take(piece))
        return slope, curvature

    def total(self, view: View, r: Floats) -> float:
        """The weighted sum of the losses: their least value, plus the climb within each piece."""
        total = 0.0
        if least := self.table[:, VALUE].min():
            total = least * view.all_weights().sum()
        for start, end, anchor, slope, curvature in self.table[
            :, [START, END, ANCHOR, SLOPE, CURVATURE]
        ].tolist():
            climb = r.clip(start, end)
            climb -= anchor
            weighted = view.weighted(climb)
            total += (slope * weighted.sum() if slope else 0) + (
                curvature / 2 * (weighted @ climb) if curvature else 0
            )
        return float(total)

    def smoothed(self, r: Floats, width: Floats | float) -> tuple[Floats, Floats]:
        """`slopes` for a like loss, whose slope takes at least `width` on either side to make each rise."""
        ramps = [(knot, 0.0, jump) for knot, jump in zip(self.knots, self.jumps, strict=True) if jump]
        edges = self.knots[[0, -1]] if len(self.knots) else self.table[[0, 0], ANCHOR]
        slope: Floats = self.slopes(edges, np.array([0, len(self.knots)]))[0].mean()
        bend: Floats = np.float64(0)  # type: ignore[assignment]
        for start, end, curvature in self.table[:, [START, END, CURVATURE]]:
            if curvature and end - start < np.inf:
                ramps.append(((start + end) / 2, (end - start) / 2, curvature * (end - start)))
            elif curvature:
                inside = r.clip(start, end)
                slope = slope + curvature * (inside - edges[int(end == np.inf)])
                bend = bend + curvature * (inside == r)
        for middle, half, rise in ramps:
            reach = np.maximum(width, half) if half else width
            offset = r - middle if middle else r
            inside = np.minimum(np.maximum(offset, -reach), reach)
            rate = rise / 2 / reach
            slope, bend = slope + rate * inside, bend + rate * (inside == offset)
        return slope, bend
