"""Passes that several solvers share. Each streams."""

import functools
import math
import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minrisk._data.rows import Rows
from minrisk._data.source import Block
from minrisk._types import Floats
from minrisk.losses import Loss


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


def averages(rows: Rows, extent: Extent, terms: Callable[[Floats], list[Floats]]) -> list[float]:
    """The weighted average of each of `terms(y)`."""
    weight, *totals = rows.reduce(functools.partial(_totals, extent.weight_exponent, terms), operator.add)
    return [float(total) / float(weight) for total in totals]


def _totals(exponent: int, terms: Callable[[Floats], list[Floats]], block: Block) -> Floats:
    totals = []
    for start in range(0, len(block.y), 2**14):  # Temporaries of this length stay in the cache.
        y, weights, _ = block.select(slice(start, start + 2**14))
        scaled = np.ldexp(1.0 if weights is None else weights, exponent)
        weight = scaled * len(y) if weights is None else scaled.sum()
        totals.append([weight, *((scaled * term).sum() for term in terms(y))])
    summed: Floats = np.sum(totals, axis=0)
    return summed


def risk_at(rows: Rows, extent: Extent, loss: Loss, h: float) -> float:
    return averages(rows, extent, functools.partial(_losses, loss, h))[0]


def _losses(loss: Loss, h: float, y: Floats) -> list[Floats]:
    return [loss(y, h)]
