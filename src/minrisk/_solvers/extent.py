"""The range of the data and of its weights, in one pass."""

import math
from typing import NamedTuple

import numpy as np

from minrisk._data.rows import Rows
from minrisk._data.source import Block
from minrisk._types import Floats


class Extent(NamedTuple):
    """The range of y, and a power of two that brings the total weight below 1 so that no sum overflows."""

    low: float
    high: float
    weight_exponent: int

    @classmethod
    def of(cls, rows: Rows) -> "Extent":
        extremes: Floats = rows.reduce(_extremes, np.maximum, _are_usable)
        negated_low, high, heaviest = extremes.tolist()
        return cls(-negated_low, high, -math.frexp(heaviest)[1] - rows.n.bit_length())


def _extremes(block: Block) -> Floats:
    weights = np.ones(1) if block.weights is None else block.weights
    return np.array([-block.y.min(), block.y.max(), weights.max() if weights.min() > 0 else np.nan])


def _are_usable(extremes: Floats) -> bool:
    return bool(np.isfinite(extremes).all())
