"""Losses that level off, so that a far outlier has no pull at all. None is convex."""

from dataclasses import dataclass

import numpy as np

from minrisk._types import Floats
from minrisk.losses._base import Loss


@dataclass(frozen=True)
class Capped(Loss):
    """L = min(r², c²), for any y; c is in y's units. Its best constant is the mean of the rows near it.

    >>> Capped(9)([72, 90], 80)
    array([64., 81.])
    """

    c: float

    usage, example, formula, best = "capped:c", "capped:3", "min(r^2, c^2)", "skipped mean"
    of_error = True

    def __post_init__(self) -> None:
        self._require("c", "c > 0", lambda c: c > 0)

    def value(self, y: Floats, h: Floats) -> Floats:
        return np.minimum(np.abs(y - h), self.c) ** 2

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        over = h - y
        return (
            2 * np.where((over > -self.c) & (over <= self.c), over, 0.0),
            2 * np.where((over >= -self.c) & (over < self.c), over, 0.0),
        )


@dataclass(frozen=True)
class Welsch(Loss):
    """L = 1 - exp(-r²/s²), for any y; s is in y's units. Its best constant is the peak of the smoothed data.

    >>> Welsch(8)([72, 80], 80).round(4)
    array([0.6321, 0.    ])
    """

    s: float

    usage, example, formula, best = "welsch:s", "welsch:3", "1 - exp(-r^2/s^2)", "smoothed mode"
    of_error = True

    def __post_init__(self) -> None:
        self._require("s", "s > 0", lambda s: s > 0)

    def value(self, y: Floats, h: Floats) -> Floats:
        return -np.expm1(-(((y - h) / self.s) ** 2))

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        u = np.clip(h - y, -30 * self.s, 30 * self.s) / self.s  # Further out, the slope underflows to 0.
        slope = 2 * u * np.exp(-u * u) / self.s
        return slope, slope


@dataclass(frozen=True)
class Tukey(Loss):
    """L = (c²/6)(1 - (1 - r²/c²)³) if |r| ≤ c, else c²/6, for any y; c is in y's units.

    Its best constant is Tukey's biweight centre.

    >>> Tukey(6)([77, 90], 80)
    array([3.46875, 6.     ])
    """

    c: float

    usage, example, best = "tukey:c", "tukey:4.685", "biweight centre"
    formula = "(c^2/6) (1 - (1 - r^2/c^2)^3) if |r| <= c, else c^2/6"
    of_error = True

    def __post_init__(self) -> None:
        self._require("c", "c > 0", lambda c: c > 0)

    def value(self, y: Floats, h: Floats) -> Floats:
        size = np.minimum(np.abs(y - h), self.c)
        square = (size / self.c) ** 2
        return (3 + square * (square - 3)) / 6 * size * size  # Expanded, so that small errors do not cancel.

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        over = np.clip(h - y, -self.c, self.c)
        slope = over * (1 - (over / self.c) ** 2) ** 2
        return slope, slope
