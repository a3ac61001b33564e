"""Losses of straight and quadratic pieces: follow the slope of R from bend to bend until its sign turns."""

from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from minrisk._explain.document import Words
from minrisk._explain.numerals import Number
from minrisk._explain.recipe import Recipe
from minrisk._explain.worksheet import MOST_LISTED, Numbers
from minrisk.losses import Percentage
from minrisk.losses._pieces import Pieces

_NEARBY = 3  # Bends shown on each side of the answer, when there are too many to show all.


class Stretch(NamedTuple):
    """Between two neighbouring bends, R'(h) = curvature h + slope."""

    low: Number
    high: Number
    slope: Number
    curvature: Number

    def slope_at(self, h: Number) -> Number:
        return self.curvature * h + self.slope if self.curvature else self.slope


class PiecewiseRecipe(Recipe):
    @cached_property
    def pieces(self) -> Pieces:
        assert self.fit.loss.pieces is not None
        return self.fit.loss.pieces

    @cached_property
    def scale(self) -> Numbers | None:
        """The factor by which the loss itself multiplies each row."""
        if isinstance(self.fit.loss, Percentage):
            return 1 / abs(self.sheet.y)
        factors = self.fit.loss.row_weights(self.sheet.rows.y)
        return None if factors is None else self.sheet.numbers(factors)

    @cached_property
    def row_bends(self) -> list[Numbers]:
        """For each knot, the h at which each row's error reaches it."""
        return [self.sheet.y - self.sheet.number(knot) for knot in self.pieces.knots]

    @cached_property
    def bends(self) -> Numbers:
        return np.unique(np.concatenate([self.sheet.y[:0], *self.row_bends]))

    def losses(self, h: Number) -> Numbers:
        if not self.sheet.is_exact:
            return super().losses(h)
        r, (c0, c1, c2) = self.sheet.y - h, self._coefficients(h)
        return np.asarray(c0 + c1 * r + c2 * r * r)

    def define_loss(self) -> None:
        self.sheet.say(
            "A row's error is $r = y - h$, which is positive when the prediction is too low. "
            "Its loss, and the slope of that loss as $h$ rises and so $r$ falls, are:"
        )
        edges = pairwise([-np.inf, *self.pieces.knots, np.inf])
        lines = [
            [
                self._between(low, "r", high),
                self._scaled([(c2, "r²"), (c1, "r"), (c0, "")]),
                self._scaled([(-2 * c2, "r"), (-c1, "")]),
            ]
            for (low, high), (c0, c1, c2) in zip(edges, self.pieces.polynomials, strict=True)
        ]
        self.sheet.table(["where", "$L(y, h)$", "$dL/dh$"], lines)

    def minimise(self) -> Number:
        self.differentiate()
        low, high = (self._nearest_bend(end) for end in self.fit.minimizers[0])
        stretches = self._stretches(low, high)
        self.write.tell_apart([stretch.high for stretch in stretches if stretch.high != np.inf])
        self.tabulate(stretches)
        if len(stretches) <= len(self.bends):
            self.sheet.say(f"These are the pieces nearest the answer, of {len(self.bends) + 1:,} in all.")
        if self.fit.minimizers[0][0] != self.fit.minimizers[0][1] and low != high:
            self.sheet.say("The slope is 0 along a whole stretch, and $R$ is higher everywhere else.")
            return self.state_tie(low, high)
        if not len(self.bends):
            return self._solve(stretches[0])
        before = next(stretch for stretch in stretches if stretch.high == low)
        after = next(stretch for stretch in stretches if stretch.low == low)
        if before.curvature and before.slope_at(low) > 0:
            return self._solve(before)
        if after.curvature and after.slope_at(low) < 0:
            return self._solve(after)
        return self._turn(low, before, after)

    def differentiate(self) -> None:
        self.sheet.say("The derivative of an average is the average of the derivatives:")
        self.sheet.show(f"R'(h) = {self.sheet.average('dL(y_i, h)/dh')}")
        if len(self.bends):
            self.sheet.say(
                "Its formula changes wherever a row passes from one piece of the loss to the next. "
                f"These bends are at {self.series(self.bends)}. Between them, adding up the rows gives:"
            )

    def tabulate(self, stretches: list[Stretch]) -> None:
        lines = [
            [self.span(s), self.write.polynomial([(s.curvature, "h"), (s.slope, "")]), self.trend(s)]
            for s in stretches
        ]
        self.sheet.table(["piece", "$R'(h)$", "$R$"], lines)

    def span(self, stretch: Stretch) -> str | Words:
        return self._between(stretch.low, "h", stretch.high, "<")

    def trend(self, stretch: Stretch) -> Words:
        if stretch.slope_at(stretch.low) < 0 < stretch.slope_at(stretch.high):
            return Words("falls, then rises")
        if not stretch.slope and not stretch.curvature:
            return Words("is flat")
        return Words("falls" if stretch.slope_at(stretch.low) < 0 else "rises")

    def _solve(self, stretch: Stretch) -> Number:
        sheet = self.sheet
        best = -stretch.slope / stretch.curvature if sheet.is_exact else self.fit.value
        sheet.say("Set the slope to 0 on the piece where its sign turns, and solve:")
        sheet.show(
            f"{self.write.polynomial([(stretch.curvature, 'h'), (stretch.slope, '')])} = 0",
            f"h* {self.write.equals(best)}",
        )
        sheet.say(
            f"The second-derivative test: on this piece $R''(h) {self.write.equals(stretch.curvature)}$, "
            "which is positive, so this is a minimum."
        )
        return best

    def _turn(self, bend: Number, before: Stretch, after: Stretch) -> Number:
        left, right = before.slope_at(bend), after.slope_at(bend)
        if left == right:
            self.sheet.say(
                f"The slope passes through 0 just at a bend, so $h* {self.write.equals(bend)}$. "
                f"The second-derivative test: $R''(h)$ is ${self.write(before.curvature)}$ before it and "
                f"${self.write(after.curvature)}$ after it, both positive, so this is a minimum."
            )
        else:
            self.sheet.say(
                f"The slope jumps from ${self.write.fraction(left)}$ to ${self.write.fraction(right)}$ at "
                f"$h* {self.write.equals(bend)}$. There is no derivative at that corner, and so no "
                "second-derivative test; but $R$ falls before it and rises after it, so it is the minimum."
            )
        return bend

    def _nearest_bend(self, h: float) -> Number:
        if np.isinf(h) or not len(self.bends):
            return h
        return self.bends[abs(self.bends - self.sheet.number(h)).argmin()]

    def _stretches(self, low: Number, high: Number) -> list[Stretch]:
        """All the stretches of R, or those around the bends `low` and `high`, between which the fit ties."""
        first, last = (int(np.searchsorted(self.bends, end)) for end in (low, high))
        reach = MOST_LISTED + 1 if len(self.bends) <= MOST_LISTED else _NEARBY
        nearby = {end + step for end in (first, last) for step in range(1 - reach, reach + 1)}
        stretches = []
        for index in sorted(index for index in nearby if 0 <= index <= len(self.bends)):
            start = self.bends[index - 1] if index else -np.inf
            end = self.bends[index] if index < len(self.bends) else np.inf
            _, c1, c2 = self._coefficients(end)
            slope, curvature = -self.sheet.mean(c1 + 2 * c2 * self.sheet.y), 2 * self.sheet.mean(c2)
            # The fit decides what ties: its slope may be a rounding error away from 0.
            is_tie = low <= start and end <= high and bool(len(self.bends))
            stretches.append(Stretch(start, end, *((0, 0) if is_tie else (slope, curvature))))
        return stretches

    def _coefficients(self, h: Number) -> Numbers:
        """Each row's coefficients of 1, r and r², just below h."""
        piece = np.zeros(self.sheet.n, dtype=np.intp)
        for bends in self.row_bends:
            piece += bends >= h
        table = np.array(self.pieces.polynomials, dtype=self.sheet.y.dtype).T.take(piece, axis=1)
        return table if self.scale is None else table * self.scale

    def _scaled(self, terms: list[tuple[Fraction, str]]) -> str:
        text = self.write.polynomial(terms)
        if self.scale is None:
            return text
        return f"{text} / |y|" if isinstance(self.fit.loss, Percentage) else f"({text}) c(y)"

    def _between(self, low: Number, name: str, high: Number, sign: str = "≤") -> str | Words:
        if low == -np.inf:
            return Words("everywhere") if high == np.inf else f"{name} {sign} {self.write(high)}"
        if high == np.inf:
            return f"{name} > {self.write(low)}"
        return f"{self.write(low)} < {name} {sign} {self.write(high)}"
