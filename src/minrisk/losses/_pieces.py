"""Convex losses that are linear or quadratic in r = y - h between a few knots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from minrisk._types import Floats

Polynomial: TypeAlias = tuple[Fraction, Fraction, Fraction]

# Columns of `Pieces.table`. On START <= r <= END, with u = r - ANCHOR, L = VALUE + SLOPE u + CURVATURE u²/2.
START, END, ANCHOR, VALUE, SLOPE, CURVATURE = range(6)


@dataclass(frozen=True)
class Pieces:
    """Increasing knots, and the exact coefficients of 1, r and r² on the pieces that they separate."""

    knots: tuple[Fraction, ...]
    polynomials: tuple[Polynomial, ...]

    @classmethod
    def of(cls, knots: Sequence[Fraction | int], *polynomials: Sequence[Fraction | int]) -> "Pieces":
        padded = [[Fraction(c) for c in (*polynomial, 0, 0)] for polynomial in polynomials]
        return cls(tuple(map(Fraction, knots)), tuple((c[0], c[1], c[2]) for c in padded))

    @cached_property
    def table(self) -> Floats:
        """A row of floats for each piece, expanded about its lowest point so that no terms cancel."""
        bounds: list[Any] = [-math.inf, *self.knots, math.inf]
        rows = []
        for start, end, (c0, c1, c2) in zip(bounds, bounds[1:], self.polynomials, strict=False):
            lowest = -c1 / (2 * c2) if c2 else -math.copysign(math.inf, to_float(c1)) if c1 else 0
            anchor = min(max(lowest, start), end)
            anchor = Fraction(min(max(0, start), end) if anchor in (-math.inf, math.inf) else anchor)
            row = (start, end, anchor, c0 + c1 * anchor + c2 * anchor**2, c1 + 2 * c2 * anchor, 2 * c2)
            rows.append([to_float(number) for number in row])
        table = np.array(rows)
        table.setflags(write=False)
        return table

    @cached_property
    def steepest(self) -> float:
        """The largest slope at the lowest point of a piece."""
        return float(np.abs(self.table[:, SLOPE]).max())

    def value(self, r: Floats) -> Floats:
        """L(r). Each piece adds what it rises from its lowest point towards r, so none is looked up."""
        lines = self.table.tolist()
        if self._is_two_lines:
            return np.maximum(r * float(lines[0][SLOPE]), r * float(lines[1][SLOPE])) + 0.0
        total: Floats = np.full(np.shape(r), min(line[VALUE] for line in lines))
        for start, end, anchor, _, slope, curvature in lines:
            if slope or curvature:
                u = r.clip(start, end) if self.knots else r
                u = u - anchor if anchor else u
                rise = u * (curvature / 2) if curvature else slope
                total += u * (rise + slope if curvature and slope else rise)
        return total[()]

    @cached_property
    def _is_two_lines(self) -> bool:
        """Whether L is two sloping lines that meet at the origin."""
        lines = [c1 and not c0 and not c2 for c0, c1, c2 in self.polynomials]
        return len(lines) == 2 and all(lines)

    def derivatives(self, r: Floats) -> tuple[Floats, Floats]:
        """dL/dr just below and just above each r."""
        below, above = self._pieces_at(r, "left"), self._pieces_at(r, "right")
        return (
            below[SLOPE] + below[CURVATURE] * (r - below[ANCHOR]),
            above[SLOPE] + above[CURVATURE] * (r - above[ANCHOR]),
        )

    def _pieces_at(self, r: Floats, side: str) -> Floats:
        index = np.zeros(np.shape(r), dtype=np.intp)
        for knot in self.table[1:, START]:
            index += r > knot if side == "left" else r >= knot
        return self.table.T.take(index, axis=1)


def to_float(number: Fraction | float) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
