"""The distinct values of y in order, each with its total weight: all that a constant depends on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minrisk._data.memory import stratified_positions
from minrisk._data.rows import Rows
from minrisk._errors import InputError
from minrisk._solvers.summation import add
from minrisk._threads import parallel_map, thread_count
from minrisk._types import Floats, Integers
from minrisk.losses import Loss


class Distinct(NamedTuple):
    values: Floats
    weights: Floats

    @classmethod
    def of(cls, y: Floats, weights: Floats | None) -> "Distinct":
        if weights is not None:
            order = np.argsort(y)
            return cls._of_sorted(y[order], weights[order])
        if len(y) < 2**19 or thread_count() == 1:
            return cls._of_sorted(np.sort(y))
        middle = np.median(y[stratified_positions(len(y), 1001, 0)])

        def of_side(is_low: bool) -> "Distinct":
            side = y.compress((y < middle) == is_low)
            side.sort()
            return cls._of_sorted(side)

        return cls(*map(np.concatenate, zip(*parallel_map(of_side, [True, False]), strict=True)))

    @classmethod
    def _of_sorted(cls, y: Floats, weights: Floats | None = None) -> "Distinct":
        is_first = np.ones(len(y) + 1, dtype=bool)
        np.not_equal(y[1:], y[:-1], out=is_first[1:-1])
        starts = np.flatnonzero(is_first)
        totals = starts[1:] - starts[:-1] if weights is None else np.add.reduceat(weights, starts[:-1])
        return cls(y[starts[:-1]] + 0.0, totals.astype(np.float64, copy=False))

    @classmethod
    def combine(cls, tables: Sequence["Distinct"]) -> "Distinct":
        return cls.of(*map(np.concatenate, zip(*tables, strict=True)))

    @classmethod
    def gather(cls, rows: Rows, loss: Loss) -> "Distinct":
        """All the rows, with weights that sum to between 1/2 and 1."""
        if rows.source.streams:
            raise InputError(
                f"{loss} needs every row in memory at once, and this data is streamed; load the column or a "
                "sample of it, or use a convex built-in loss such as huber"
            )
        y, weights, _ = rows.gather()
        values, totals = cls.of(
            y, None if weights is None else np.ldexp(weights, -np.frexp(weights.max())[1])
        )
        totals = np.ldexp(totals, -np.frexp(totals.sum())[1])
        return cls(values, totals) if totals.all() else cls(values[totals > 0], totals[totals > 0])

    def risk(self, loss: Loss, h: float) -> float:
        with np.errstate(over="ignore"):
            return float((self.weights * loss(self.values, h)).sum() / self.weights.sum())


class RunningSum:
    """The sum of any run of terms, as accurate as if that run were summed alone."""

    def __init__(self, terms: Floats) -> None:
        self._rounded, self._lost = np.zeros((2, len(terms) + 1))
        np.cumsum(terms, out=self._rounded[1:])
        np.cumsum(add(self._rounded[:-1], self._lost[:-1], terms)[1], out=self._lost[1:])

    def between(self, start: Integers | int, stop: Integers | int) -> Floats:
        total: Floats = (self._rounded[stop] - self._rounded[start]) + (self._lost[stop] - self._lost[start])
        return total
