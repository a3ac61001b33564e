"""Weighted averages over rows, written once, and safe from overflow in the weights."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minrisk._data.rows import Rows
from minrisk._data.source import Block, frozen
from minrisk._solvers.summation import add
from minrisk._types import Floats
from minrisk.losses import Loss

Totals = Callable[[Block], Floats]

# Values in a temporary. Small ones spare a short job fresh pages; large ones spare threads the GIL.
_SHORTEST_STRIP, _LONGEST_STRIP = 2**14, 2**16


class _Sum(NamedTuple):
    """Totals under weights that were divided by 2^exponent. The last is that of the weights themselves."""

    totals: Floats
    errors: Floats
    exponent: int


def average(rows: Rows, totals: Totals) -> Floats:
    """The weighted totals of some quantities, as `totals` gives them for a block, over the total weight."""
    sums, errors, _ = rows.reduce(functools.partial(_step, totals), _merge)
    sums = sums + np.where(np.isfinite(sums), errors, 0)
    with np.errstate(over="ignore"):
        means: Floats = sums[:-1] / sums[-1]
    return means


def averages(rows: Rows, terms: Callable[[Floats], list[Floats]]) -> list[float]:
    """The weighted average of each of `terms(y)`."""
    return list(average(rows, functools.partial(summed, functools.partial(_stacked, terms), 2)).tolist())


def risk_at(rows: Rows, loss: Loss, h: float) -> float:
    return float(
        average(rows, functools.partial(summed, functools.partial(losses_at, loss, np.array([h])), 1))[0]
    )


def losses_at(loss: Loss, points: Floats, block: Block) -> Floats:
    """A line of the rows' losses for each constant."""
    return loss(block.y, points[:, None])


def _stacked(terms: Callable[[Floats], list[Floats]], block: Block) -> Floats:
    return np.stack(terms(block.y))


def summed(values: Callable[[Block], Floats], width: int, block: Block) -> Floats:
    """`Totals` of `values`, which gives `width` numbers for each row, with the rows on its last axis."""
    step = max(1, min(max(len(block.y) // 12, _SHORTEST_STRIP), _LONGEST_STRIP) // width)
    parts = []
    for start in range(0, len(block.y), step):
        strip = block.select(slice(start, start + step))
        terms = values(strip) if strip.weights is None else values(strip) * strip.weights
        parts.append(terms.sum(axis=-1))
    totals: Floats = np.stack(parts, axis=-1).sum(axis=-1)
    return totals


def _step(totals: Totals, block: Block) -> _Sum:
    if block.weights is None and np.isfinite(sums := totals(block)).all():
        exponent, weight = 0, float(len(block.y))
    else:
        # With a total weight under 1, a sum overflows only if the average does.
        weights = np.ones(len(block.y)) if block.weights is None else block.weights
        exponent = math.frexp(weights.max())[1] + len(weights).bit_length()
        weights = np.ldexp(weights, -exponent)
        sums, weight = totals(frozen(block.y, weights, block.X)), weights.sum()
    sums = np.append(sums, weight)
    return _Sum(sums, np.zeros(len(sums)), exponent)


def _merge(first: _Sum, second: _Sum) -> _Sum:
    exponent = max(first.exponent, second.exponent) + 1
    a, b = (np.ldexp(part[:2], part.exponent - exponent) for part in (first, second))
    totals, errors = add(a[0], a[1] + b[1], b[0])
    lift = math.frexp(totals[-1])[1]  # Keeps the total weight just under 1, however many merges there are.
    return _Sum(np.ldexp(totals, -lift), np.ldexp(errors, -lift), exponent + lift)
