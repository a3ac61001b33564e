"""What every method of making an interval returns, and the statistics that they share."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._types import Flags, Floats


class Doubt(StrEnum):
    """Why the data cannot bound an estimate."""

    FEW = "too few rows"
    NO_SPREAD = "no spread to measure"
    TIES = "too many tied values"
    DEPENDENT = "dependent columns"
    POOLED = "overall constant"


class Bounds(NamedTuple):
    """An entry for each estimate. `note` is a `Doubt`, or empty."""

    low: Floats
    high: Floats
    standard_error: Floats
    note: NDArray[Any]
    method: str

    @classmethod
    def of(cls, low: Floats, high: Floats, standard_error: Floats, method: str) -> "Bounds":
        """An end that could not be worked out is infinite, for want of rows."""
        low, high = np.where(np.isfinite(low), low, -np.inf), np.where(np.isfinite(high), high, np.inf)
        bounded = np.isfinite(low) & np.isfinite(high)
        note = np.array([Doubt.FEW.value, ""], dtype=object)[bounded.astype(np.intp)]
        return cls(low, high, np.where(bounded, standard_error, np.inf), note, method)

    def unbounded(self, where: Flags, doubt: Doubt) -> "Bounds":
        return Bounds(
            np.where(where, -np.inf, self.low),
            np.where(where, np.inf, self.high),
            np.where(where, np.inf, self.standard_error),
            np.where(where, doubt.value, self.note),
            self.method,
        )


def critical_value(level: float, freedom: Floats | float = np.inf) -> Floats:
    """How many standard errors reach an end, by Student's t. Well under one degree of freedom, none do."""
    from scipy.special import stdtrit

    return np.where(freedom > 0.5, -stdtrit(freedom, (1 - level) / 2), np.inf)


def spread_of_sum(
    pulls: Floats, slopes: Floats, leverage: Floats, total: Callable[[Floats], Floats], n: Any
) -> tuple[Floats, Floats]:
    """The standard error of the `total` of pulls times slopes over `n` rows, and its degrees of freedom.

    A fit leans towards rows of high leverage, so their slopes are scaled back up (HC2). The degrees of
    freedom are Satterthwaite's: few where a few rows make most of the variance, as in heavy tails.
    """
    squares = (pulls * slopes) ** 2 / (1 - leverage)
    variance = total(squares)
    unevenness = np.maximum(total(squares * squares) / variance**2 - 1 / n, 0)
    # The number of equal rows that the sum rests on, less those that the fit used up.
    effective = total(pulls**2) ** 2 / total((pulls**2) ** 2 / (1 - leverage))
    return np.sqrt(variance), np.fmin(effective, 2 / unevenness)


def reaches(
    level: float, freedom: Floats, pulls: Floats, slopes: Floats, total: Callable[[Floats], Floats], n: Any
) -> tuple[Floats, Floats]:
    """How many standard errors reach the low end and the high end, for the sum in `spread_of_sum`.

    A sample that misses a long tail also understates its error, so that end goes further (Johnson, 1978).
    """

    def skew_of_sum(terms: Floats) -> Floats:
        return total(terms * terms * terms) / total(terms * terms) ** 1.5

    # The rows that pull hardest may all have missed the tail, so half the say goes to all rows alike.
    skew = -(skew_of_sum(pulls * slopes) + skew_of_sum(pulls) * skew_of_sum(slopes) * np.sqrt(n)) / 2
    squares = slopes * slopes
    kurtosis = n * total(squares * squares) / total(squares) ** 2
    skew = (skew * np.maximum(1 - 3 / kurtosis, 0)).clip(-1, 1)  # 0 for tails no heavier than normal.
    critical, z = critical_value(level, freedom), critical_value(level)
    lean = skew * (2 * z * z + 1) / 6
    return np.fmax(critical, z - lean), np.fmax(critical, z + lean)
