"""The convex, piecewise linear-quadratic losses. One exact solver serves them all."""

import functools
from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from minrisk._types import Flags, Floats
from minrisk.losses._base import Domain, Loss
from minrisk.losses._numbers import on_paper, spell
from minrisk.losses._pieces import Pieces, to_float

__all__ = ["Absolute", "Cost", "Expectile", "Huber", "Insensitive", "Percentage", "Pinball", "Squared"]


@dataclass(frozen=True)
class Piecewise(Loss):
    """A loss described by its pieces."""

    @abstractmethod
    def describe(self) -> Pieces: ...

    @property
    def pieces(self) -> Pieces:
        return _described(self)

    @property
    def convex(self) -> bool:
        return True

    def value(self, y: Floats, h: Floats) -> Floats:
        return self._weighted(y, self.pieces.value(y - h))

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        below, above = self.pieces.derivatives(y - h)
        return self._weighted(y, -above), self._weighted(y, -below)  # r falls as h rises.

    def _weighted(self, y: Floats, values: Floats) -> Floats:
        weights = self.row_weights(y)
        return values if weights is None else weights * values


@functools.lru_cache(maxsize=256)
def _described(loss: Piecewise) -> Pieces:
    return loss.describe()


def _lean(too_low: Fraction, too_high: Fraction) -> str | None:
    if too_low == too_high:
        return None
    dear, cheap = ("low", "high") if too_low > too_high else ("high", "low")
    ratio = max(too_low, too_high) / min(too_low, too_high)
    return f"too {dear} costs {to_float(ratio):.6g}x too {cheap}"


@dataclass(frozen=True)
class Squared(Piecewise):
    """L = r², for any y. Its best constant is the mean, and its least risk the variance.

    >>> Squared()([72, 90], 80)
    array([ 64., 100.])
    """

    usage, aliases, formula, best = "squared", ("mse", "l2"), "r^2", "mean"

    def describe(self) -> Pieces:
        return Pieces.of([], [0, 0, 1])


@dataclass(frozen=True)
class Absolute(Piecewise):
    """L = |r|, for any y. Its best constant is the median.

    >>> Absolute()([72, 90], 80)
    array([ 8., 10.])
    """

    usage, aliases, formula, best = "absolute", ("mae", "l1"), "|r|", "median"

    def describe(self) -> Pieces:
        return Pieces.of([0], [0, -1], [0, 1])


@dataclass(frozen=True)
class _Levelled(Piecewise):
    """A loss that weighs predictions that are too low by q, and those that are too high by 1 - q."""

    q: float

    def __post_init__(self) -> None:
        self._require("q", "0 < q < 1", lambda q: 0 < q < 1)

    @property
    def estimate(self) -> str:
        return self.best.replace("q-", f"{spell(self.q)} ", 1)

    @property
    def lean(self) -> str | None:
        return _lean(on_paper(self.q), 1 - on_paper(self.q))


@dataclass(frozen=True)
class Pinball(_Levelled):
    """L = max(q r, (q - 1) r), for any y. Its best constant is the q-quantile, never interpolated.

    >>> Pinball(0.75)([72, 90], 80)
    array([2. , 7.5])
    """

    usage, example, aliases = "pinball:q", "pinball:0.9", ("quantile",)
    formula, best = "max(q r, (q - 1) r)", "q-quantile"

    def describe(self) -> Pieces:
        q = on_paper(self.q)
        return Pieces.of([0], [0, q - 1], [0, q])


@dataclass(frozen=True)
class Cost(Piecewise):
    """L = `under` r if the prediction is too low, else `over` |r|, for any y: a risk in your own units.

    Its best constant is the under / (under + over) quantile.

    >>> Cost(under=4, over=1)([72, 90], 80)
    array([ 8., 40.])
    """

    under: float
    over: float

    usage, example = "cost:under=a,over=b", "cost:under=4,over=1"
    formula, best = "a r if too low, b |r| if too high", "a/(a + b) quantile"

    def __post_init__(self) -> None:
        self._require("under", "under > 0", lambda cost: cost > 0)
        self._require("over", "over > 0", lambda cost: cost > 0)

    def describe(self) -> Pieces:
        return Pieces.of([0], [0, -on_paper(self.over)], [0, on_paper(self.under)])

    @property
    def estimate(self) -> str:
        return f"{1 / (1 + self.over / self.under):.6g} quantile"

    @property
    def lean(self) -> str | None:
        return _lean(on_paper(self.under), on_paper(self.over))


@dataclass(frozen=True)
class Expectile(_Levelled):
    """L = q r² if r ≥ 0, else (1 - q) r², for any y. Its best constant is the q-expectile.

    >>> Expectile(0.75)([72, 90], 80)
    array([16., 75.])
    """

    usage, example = "expectile:q", "expectile:0.9"
    formula, best = "q r^2 if r >= 0, else (1 - q) r^2", "q-expectile"

    def describe(self) -> Pieces:
        q = on_paper(self.q)
        return Pieces.of([0], [0, 0, 1 - q], [0, 0, q])


@dataclass(frozen=True)
class Huber(Piecewise):
    """L = r²/2 if |r| ≤ d, else d (|r| - d/2), for any y; d is in y's units.

    Its best constant is the median for a small d and the mean for a large one.

    >>> Huber(8)([72, 90], 80)
    array([32., 48.])
    """

    d: float

    usage, example = "huber:d", "huber:1.5"
    formula, best = "r^2/2 if |r| <= d, else d (|r| - d/2)", "Huber centre"

    def __post_init__(self) -> None:
        self._require("d", "d > 0", lambda d: d > 0)

    def describe(self) -> Pieces:
        d = on_paper(self.d)
        return Pieces.of([-d, d], [-d * d / 2, -d], [0, 0, Fraction(1, 2)], [-d * d / 2, d])


@dataclass(frozen=True)
class Insensitive(Piecewise):
    """L = max(|r| - e, 0), for any y: errors up to e are free. Its best constant is a median of all y ± e.

    >>> Insensitive(9)([72, 90], 80)
    array([0., 1.])
    """

    e: float

    usage, example = "insensitive:e", "insensitive:0.5"
    formula, best = "max(|r| - e, 0)", "median of y +/- e"

    def __post_init__(self) -> None:
        self._require("e", "e >= 0", lambda e: e >= 0)

    def describe(self) -> Pieces:
        e = on_paper(self.e)
        return Pieces.of([-e, e], [-e, -1], [0], [-e, 1]) if e else Absolute().pieces


def _is_nonzero(y: Floats) -> Flags:
    return np.abs(y) >= np.finfo(np.float64).tiny  # Below this, 1/y overflows.


_NONZERO = Domain(
    _is_nonzero, "percentage loss divides by y, which cannot be 0; remove the row, or use absolute"
)


@dataclass(frozen=True)
class Percentage(Piecewise):
    """L = |r| / |y|, a fraction, for y ≠ 0. Its best constant is the median weighted by 1/|y|.

    >>> Percentage()([64, 100], 80)
    array([0.25, 0.2 ])
    """

    usage, aliases, formula, best = "percentage", ("mape",), "|r| / |y|", "median weighted by 1/|y|"

    def describe(self) -> Pieces:
        return Absolute().pieces

    @property
    def domain(self) -> Domain:
        return _NONZERO

    def row_weights(self, y: Floats) -> Floats:
        return 1 / np.abs(y)
