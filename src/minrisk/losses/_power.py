"""|r|^p, with its two limits: zero-one loss as p falls to 0, and the largest error as p grows."""

from dataclasses import dataclass

import numpy as np

from minrisk._types import Floats
from minrisk.losses._base import Loss
from minrisk.losses._pieces import Pieces
from minrisk.losses._piecewise import Absolute, Squared

_PIECEWISE_POWERS: dict[float, Loss] = {1: Absolute(), 2: Squared()}


@dataclass(frozen=True)
class ZeroOne(Loss):
    """L = 0 if y = h, else 1, for numbers or labels. Its best constants are the modes.

    >>> ZeroOne()([72, 80], 80)
    array([1., 0.])
    """

    usage, formula, best = "zero_one", "0 if y = h, else 1", "mode"
    takes_labels = of_error = True

    def value(self, y: Floats, h: Floats) -> Floats:
        return np.abs(np.sign(y - h))

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        return np.where(y == h, -np.inf, 0.0), np.where(y == h, np.inf, 0.0)


@dataclass(frozen=True)
class Power(Loss):
    """L = |r|^p, for any y; not convex for p < 1.

    As p grows, its best constant moves from a mode through the median and the mean to the midrange.

    >>> Power(3)([72, 90], 80)
    array([ 512., 1000.])
    """

    p: float

    usage, example, formula, best = "power:p", "power:1.5", "|r|^p", "Lp centre"
    of_error = True

    def __post_init__(self) -> None:
        self._require("p", "p > 0", lambda p: p > 0)

    def value(self, y: Floats, h: Floats) -> Floats:
        return np.abs(y - h) ** self.p

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        with np.errstate(divide="ignore", over="ignore"):
            size = self.p * np.abs(y - h) ** (self.p - 1)
        return np.where(h > y, size, -size), np.where(h < y, -size, size)

    @property
    def convex(self) -> bool:
        return self.p >= 1

    @property
    def pieces(self) -> Pieces | None:
        return _PIECEWISE_POWERS[self.p].pieces if self.p in _PIECEWISE_POWERS else None

    @property
    def estimate(self) -> str:
        return _PIECEWISE_POWERS.get(self.p, self).best


@dataclass(frozen=True)
class MaxError(Loss):
    """L = |r|, for any y, but the risk is the largest L, not the average. Its best constant is the midrange.

    >>> MaxError()([72, 90], 80)
    array([ 8., 10.])
    """

    usage, formula, best = "max_error", "the largest |r|", "midrange"
    averaged = False
    convex = of_error = True

    def value(self, y: Floats, h: Floats) -> Floats:
        return np.abs(y - h)

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        return Absolute().slopes(y, h)
