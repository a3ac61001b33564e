"""Losses for counts, positive amounts and probabilities, scaled as in scikit-learn's metrics."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from minrisk._types import Flags, Floats
from minrisk.losses._base import Domain, Loss

_ATANH_SERIES = 1 / np.arange(13, 1, -2)


def _is_not_negative(values: Floats) -> Flags:
    return values >= 0


def _is_positive(values: Floats) -> Flags:
    return values > 0


def _is_probability(values: Floats) -> Flags:
    return (values >= 0) & (values <= 1)


def _times(factor: Floats, other: Floats) -> Floats:
    """A product in which 0 times infinity is 0, as in 0 log 0."""
    return np.where(factor == 0, 0.0, factor * other)


def _log_shortfall(top: Floats, bottom: Floats) -> Floats:
    """x - log(1 + x) for 1 + x = top / bottom, without the cancellation near x = 0."""
    x = (top - bottom) / bottom
    shortfall: Floats = np.asarray(x - _log_ratio(top, bottom))
    x = x.take(near := np.flatnonzero(np.abs(x) < 0.1))
    # log(1 + x) = 2 atanh(t), whose series leaves only terms that do not cancel.
    t = x / (2 + x)
    shortfall.put(near, t * (x - 2 * t * t * np.polyval(_ATANH_SERIES, t * t)))
    return shortfall


def _log_ratio(top: Floats, bottom: Floats) -> Floats:
    direct = np.log(top / bottom)
    return direct if np.all(np.abs(direct) < 700) else np.log(top) - np.log(bottom)


@dataclass(frozen=True)
class Deviance(Loss):
    """A loss whose slope is h - y over a variance that depends on h alone, so that the mean is best."""

    best = "mean"
    mean_is_best = True

    @abstractmethod
    def _value(self, y: Floats, h: Floats) -> Floats: ...

    @abstractmethod
    def _slope(self, y: Floats, h: Floats) -> Floats: ...

    def value(self, y: Floats, h: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self._where_defined(h, self._value(y, h))

    def slopes(self, y: Floats, h: Floats) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            slope = self._where_defined(h, self._slope(y, h))
        return slope, slope

    def _where_defined(self, h: Floats, values: Floats) -> Floats:
        allowed = True if self.prediction_domain is None else self.prediction_domain.allows(h)
        return values if np.all(allowed) else np.where(allowed, values, np.nan)


@dataclass(frozen=True)
class Poisson(Deviance):
    """L = 2 (y log(y/h) - y + h), for y ≥ 0 and h ≥ 0. Its best constant is the mean.

    >>> Poisson()([0, 3], 3)
    array([6., 0.])
    """

    usage, formula, link = "poisson", "2 (y log(y/h) - y + h)", "log"
    convex = True
    domain = Domain(_is_not_negative, "poisson loss needs y >= 0; mend the row, or use squared")
    prediction_domain = Domain(_is_not_negative, "poisson loss needs predictions >= 0")

    def _value(self, y: Floats, h: Floats) -> Floats:
        # Where y is 0, or nothing beside h, only h is left.
        return 2 * np.where(y <= h * 1e-20, h, y * _log_shortfall(h, y))

    def _slope(self, y: Floats, h: Floats) -> Floats:
        return 2 * np.where(y == 0, 1.0, (h - y) / h)


@dataclass(frozen=True)
class Gamma(Deviance):
    """L = 2 (log(h/y) + y/h - 1), for y > 0 and h > 0; not convex in h. Its best constant is the mean.

    >>> Gamma()([3, 6], 3).round(4)
    array([0.    , 0.6137])
    """

    usage, formula, link = "gamma", "2 (log(h/y) + y/h - 1)", "log"
    domain = Domain(_is_positive, "gamma loss needs y > 0; mend the row, or use poisson, which allows 0")
    prediction_domain = Domain(_is_positive, "gamma loss needs predictions > 0")

    def _value(self, y: Floats, h: Floats) -> Floats:
        return 2 * _log_shortfall(y, h)

    def _slope(self, y: Floats, h: Floats) -> Floats:
        return 2 * ((h - y) / h) / h


@dataclass(frozen=True)
class LogLoss(Deviance):
    """L = -y log(h) - (1 - y) log(1 - h), for y and h from 0 to 1. Its best constant is the mean.

    >>> LogLoss()([0, 1], 0.75).round(4)
    array([1.3863, 0.2877])
    """

    usage, formula, link = "log_loss", "-y log(h) - (1 - y) log(1 - h)", "logit"
    convex = True
    domain = Domain(_is_probability, "log_loss needs y from 0 to 1; code the two outcomes as 0 and 1")
    prediction_domain = Domain(_is_probability, "log_loss needs predictions from 0 to 1")

    def _value(self, y: Floats, h: Floats) -> Floats:
        return _times(y, -np.log(h)) + _times(1 - y, -np.log1p(-h))

    def _slope(self, y: Floats, h: Floats) -> Floats:
        return _times(1 - y, 1 / (1 - h)) - _times(y, 1 / h)
