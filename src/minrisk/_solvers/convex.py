"""Smooth, strictly convex losses: the one minimiser is where the pulls from above and below balance."""

import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from minrisk._data.rows import Rows
from minrisk._data.source import Block
from minrisk._solvers.average import average, risk_at, summed
from minrisk._solvers.extent import Extent
from minrisk._solvers.floats import EPSILON, RISK_TIE, boundary, difference_factor, root, tidy
from minrisk._solvers.solution import Solution, representative
from minrisk._types import Floats
from minrisk.losses import Formula, Power
from minrisk.losses._tree import Node, leave, rounding

# Each row's slope at h, times any positive factor that they share.
Pulls: TypeAlias = Callable[[float, Floats], Floats]

_SAMPLE = 2**14
_UNDERFLOW = 1e-290
_LARGEST = float(np.finfo(np.float64).max)


class _OutOfRangeError(Exception):
    """The slopes leave the range of float64."""


class _Balance:
    """The net pull at h as a share of all the pull: from -1 to 1, and 0 where it is lost in rounding."""

    def __init__(self, rows: Rows, pulls: Pulls) -> None:
        self.rows, self.pulls = rows, pulls
        self.totals: dict[float, list[float]] = {}
        self.sample = rows.sample(_SAMPLE).block
        self._is_whole = len(self.sample.y) == rows.n and not rows.source.streams

    def __call__(self, h: float) -> float:
        if h not in self.totals:
            terms = functools.partial(_net_and_all, self.pulls, h)
            if self._is_whole and self.sample.weights is None:  # So few rows that a pass is mostly overhead.
                totals = terms(self.sample).sum(axis=1) / self.rows.n
            else:
                totals = average(self.rows, functools.partial(summed, terms, 2))
            self.totals[h] = totals.tolist()
        return _share(*self.totals[h])

    def zero(self, low: float, high: float) -> float:
        """Where the pulls balance, for data from `low` to `high`."""
        h, step = representative(low, high), high / 2 - low / 2 or abs(high)
        if not self._is_whole and len(y := self.sample.y):
            weights = 1.0 if self.sample.weights is None else self.sample.weights / self.sample.weights.max()
            h = _root_near(
                lambda h: _share(*(_net_and_all(self.pulls, h, Block(y)) * weights).sum(1)), h, step
            )
            step = float(np.abs(y / 32 - h / 32).mean()) or step
        h = _root_near(self, h, step)
        short = tidy(h, 8 * EPSILON * step)
        return short if abs(self(short)) <= 8 * EPSILON else h


@np.errstate(all="ignore")
def solve_power(rows: Rows, loss: Power) -> Solution:
    low, high, _ = Extent.of(rows)
    if low == high:
        return Solution(((low + 0.0, low + 0.0),), 0.0)
    balance = _Balance(rows, functools.partial(_power_pulls, loss.p, low, high))
    h = balance.zero(low, high)
    risk = risk_at(rows, loss, h)
    # A convex risk lies above its tangent, and the true root is no further than the next float.
    tangent = abs(balance(h)) * math.ulp(h) / risk ** (1 / loss.p) if risk else 0.0
    return Solution(((h, h),), risk, "global", risk * min(1.0, RISK_TIE + loss.p * (EPSILON + tangent)))


@np.errstate(all="ignore")
def solve_formula(rows: Rows, loss: Formula) -> Solution | None:
    """None where the formula leaves the range of float64, so that a search in wider floats must do."""
    low, high, _ = Extent.of(rows)
    size = max(-low, high) or 1.0
    if not 1e-30 < size < 1e30:
        return None
    try:
        balance = _Balance(rows, functools.partial(_formula_pulls, loss.tree))
        h = _centred(balance, balance.zero(low, high), high - low or size)
    except _OutOfRangeError:
        return None
    terms = functools.partial(_with_rounding, loss.tree, h)
    risk, error = average(rows, functools.partial(summed, terms, 2)).tolist()
    tangent = abs(balance(h)) * balance.totals[h][1] * math.ulp(h)
    gap = RISK_TIE * abs(risk) + EPSILON * error + tangent
    return (
        Solution(((h, h),), risk, "global", gap)
        if gap < math.inf and (gap > _UNDERFLOW or low == high)
        else None
    )


def _root_near(share: Callable[[float], float], h: float, step: float) -> float:
    """Walk downhill from h in growing steps until the slope turns, then close in."""
    here = share(h)
    while here:
        onward = min(max(h - math.copysign(max(step, math.ulp(h)), here), -_LARGEST), _LARGEST)
        if onward == h:
            raise _OutOfRangeError
        if (there := share(onward)) * here <= 0:
            return root(share, *sorted((h, onward)), *sorted((here, there)))
        h, here, step = onward, there, 8 * step
    return h


def _centred(balance: _Balance, h: float, span: float) -> float:
    """Between far rows, slopes such as log cosh's all round to ±1. Take the middle of where they cancel."""
    beside = h + 1e-7 * min(span, abs(h) or span) + 1e-13 * span + 4 * math.ulp(h)
    if balance(beside):
        return h
    if balance.totals[beside][1] < _UNDERFLOW:
        raise _OutOfRangeError
    known = [point for point in list(balance.totals) if balance(point)]
    outside = np.array([min([h - span, *known]), max([h + span, *known])])
    ends, _ = boundary(lambda at, _: np.array([not balance(p) for p in at.tolist()]), np.full(2, h), outside)
    return tidy(representative(*ends), 1e-12 * (ends[1] - ends[0]))


def _share(net: float, pull: float) -> float:
    if math.isnan(net):
        raise _OutOfRangeError
    return (
        math.copysign(1, net) if math.isinf(net) else float(net / pull) if abs(net) > EPSILON * pull else 0.0
    )


def _net_and_all(pulls: Pulls, h: float, block: Block) -> Floats:
    terms = np.empty((2, len(block.y)))
    terms[0] = pulls(h, block.y)
    np.abs(terms[0], out=terms[1])
    return terms


def _power_pulls(p: float, low: float, high: float, h: float, y: Floats) -> Floats:
    shrink = difference_factor(min(low, h), max(high, h))
    over = h - y if shrink == 1 else h * shrink - y * shrink
    over /= max(h * shrink - low * shrink, high * shrink - h * shrink)  # So that no power overflows.
    return np.copysign(np.abs(over) ** (p - 1), over)


def _formula_pulls(tree: Node, h: float, y: Floats) -> Floats:
    rates: Floats = leave(tree, y, np.float64(h), 1)[1]
    return rates


def _with_rounding(tree: Node, h: float, block: Block) -> Floats:
    terms = np.empty((2, len(block.y)))
    terms[0], terms[1] = rounding(tree, block.y, np.float64(h))
    return terms
