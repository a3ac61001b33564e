"""What a solver for the constant model returns."""

import math
from typing import NamedTuple

from minrisk._compile import kernel
from minrisk._types import Guarantee


class Solution(NamedTuple):
    minimizers: tuple[tuple[float, float], ...]
    risk: float
    guarantee: Guarantee = "exact"
    gap: float | None = 0.0


@kernel()
def representative(low: float, high: float) -> float:
    """The midpoint of an interval, or its finite end."""
    if low == high or math.isinf(high):
        return low
    return high if math.isinf(low) else low / 2 + high / 2
