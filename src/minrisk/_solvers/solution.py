"""What a solver for the constant model returns."""

from typing import NamedTuple

from minrisk._types import Guarantee


class Solution(NamedTuple):
    minimizers: tuple[tuple[float, float], ...]
    risk: float
    guarantee: Guarantee = "exact"
    gap: float | None = 0.0
