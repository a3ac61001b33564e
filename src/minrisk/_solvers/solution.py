"""What a solver for the constant model returns."""

import math
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from minrisk._compile import kernel
from minrisk._types import Floats, Guarantee, Integers

GUARANTEES: tuple[Guarantee, ...] = get_args(Guarantee)  # From the strongest to the weakest.


class Solution(NamedTuple):
    minimizers: tuple[tuple[float, float], ...]
    risk: float
    guarantee: Guarantee = "exact"
    gap: float | None = 0.0


class Solutions(NamedTuple):
    """Many solutions, as columns. The i-th has the intervals `ends[first[i] : first[i + 1]]`."""

    ends: Floats
    first: Integers
    risk: Floats
    guarantee: Integers  # Places in GUARANTEES.
    gap: Floats  # NaN for None.

    @classmethod
    def of(cls, solutions: Sequence[Solution]) -> "Solutions":
        return cls(
            np.array([interval for each in solutions for interval in each.minimizers], dtype=float).reshape(
                -1, 2
            ),
            np.cumsum([0, *(len(each.minimizers) for each in solutions)]),
            np.array([each.risk for each in solutions], dtype=float),
            np.array([GUARANTEES.index(each.guarantee) for each in solutions], dtype=np.int8),
            np.array([each.gap for each in solutions], dtype=float),
        )

    @classmethod
    def exact(cls, ends: Floats, risk: Floats) -> "Solutions":
        """Exact solutions of one interval each."""
        return cls(
            ends, np.arange(len(risk) + 1), risk, np.zeros(len(risk), dtype=np.int8), np.zeros(len(risk))
        )

    def values(self) -> Floats:
        """Each solution's `representative`."""
        ends: Floats = self.ends if len(self.ends) == len(self.risk) else self.ends[self.first[:-1]]
        low, high = ends[:, 0], ends[:, 1]
        return np.where(
            (low == high) | np.isinf(high), low, np.where(np.isinf(low), high, low / 2 + high / 2)
        )


@kernel()
def representative(low: float, high: float) -> float:
    """The midpoint of an interval, or its finite end."""
    if low == high or math.isinf(high):
        return low
    return high if math.isinf(low) else low / 2 + high / 2
