"""Compensated sums, and the rule for ties."""

from typing import TypeVar

import numpy as np

from minrisk._compile import kernel
from minrisk._types import Floats

Number = TypeVar("Number", float, Floats)

# A slope is zero when it is within this share of the sum of its terms' magnitudes.
TIE = 4 * float(np.finfo(np.float64).eps)


@kernel(inline=True)
def add(total: Number, error: Number, term: Number) -> tuple[Number, Number]:
    """Add a term to a total, and what rounding lost to its error (Knuth's two-sum)."""
    result = total + term
    taken = result - total
    return result, error + ((total - (result - taken)) + (term - taken))


@kernel(inline=True)
def sign_of(slope: float, magnitude: float) -> int:
    return 1 if slope > TIE * magnitude else -1 if slope < -TIE * magnitude else 0


def larger(first: Floats, second: Floats) -> Floats:
    """Merges two blocks' maxima."""
    return np.maximum(first, second)
