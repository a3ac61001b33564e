"""Rows together with a basis for them: what every linear solver is given, and what it returns."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from minrisk._data.rows import Rows
from minrisk._data.source import Block, Summary
from minrisk._solvers.linear import basis as bases
from minrisk._solvers.linear.basis import EPSILON, Basis, Centre
from minrisk._solvers.linear.view import View
from minrisk._types import Floats, Guarantee

Sums = TypeVar("Sums", bound=tuple[Any, ...])

# Up to this many rows, and this many more for each column, are solved all at once.
FEW_ROWS = 3000
FEW_ROWS_A_COLUMN = 40
MOST_SAMPLED = 30_000


class LinearSolution(NamedTuple):
    point: Floats  # In the basis's coordinates.
    risk: float
    unique: bool | None
    guarantee: Guarantee = "exact"
    gap: float | None = 0.0


@dataclass
class Problem:
    rows: Rows
    basis: Basis
    sampled: Block  # Some usable rows: all of them, if they are few.
    is_few: bool
    is_clean: bool = False  # Whether the first pass found that no row needs screening out.

    @classmethod
    def of(cls, rows: Rows, intercept: bool) -> "Problem":
        """Takes a sample and one pass, and another pass if the columns are nearly dependent."""
        few = not rows.source.streams and rows.source.size <= FEW_ROWS
        sampled = rows.gather() if few else rows.sample(_sample_size(rows)).block
        if not len(sampled.y):
            sampled = rows.reduce(_head, _first)
        centre = Centre.of(sampled, intercept)
        step = partial(bases.moments, centre)
        sums = step(sampled) if few else rows.reduce(step, operator.add, _is_finite)
        is_tall = rows.n >= len(centre.origin)
        basis = (is_tall and bases.from_moments(centre, sums, intercept)) or bases.from_factors(
            centre, rows.reduce(partial(bases.factors, centre), bases.merge_factors), intercept
        )
        if not few and rows.n <= FEW_ROWS + FEW_ROWS_A_COLUMN * basis.rank:
            few, sampled = True, rows.gather()
        if is_clean := not rows.source.streams and rows.n == rows.source.size:
            rows = replace(rows, screen=replace(rows.screen, rule=None))  # Every row has met it.
        return cls(rows, basis, sampled, few, is_clean)

    @cached_property
    def sample(self) -> View:
        return self.basis.view(self.sampled)

    @cached_property
    def is_uneven(self) -> bool:
        """Whether some rows have far more leverage than most, in the sample or missing from it."""
        white = self.sample.images(self.basis.transform @ self.basis.whitener)
        leverages = np.einsum("ij,ij->i", white, white)
        spreads = np.linalg.eigvalsh(white.T @ white / len(white))
        return bool(leverages.max() > 12 * np.median(leverages) or spreads[0] < spreads[-1] / 2)

    def uncentred(self) -> "Problem":
        """The same problem with y as it is, for links under which a shift of y means nothing."""
        return replace(self, basis=replace(self.basis, centre=self.basis.centre._replace(level=0.0)))

    def rounding(self, point: Floats) -> float:
        """A bound on the rounding in a typical residual."""
        size = len(self.sample.y)
        magnitudes = np.sort(self.sample.select(np.arange(0, size, size // 64 + 1)).magnitudes(point))
        return float(32 * EPSILON * magnitudes[len(magnitudes) // 2])

    def reduce(
        self, step: Callable[[View], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """One pass over every row."""
        if self.is_few:
            return step(self.sample)
        return self.rows.reduce(partial(_on_view, self.basis, step), merge, _trust if self.is_clean else None)

    def sum(self, step: Callable[[View], Sums]) -> Sums:
        """One pass that adds up tuples."""
        return self.reduce(step, add)


def add(first: Sums, second: Sums) -> Sums:
    return tuple(map(operator.add, first, second))  # type: ignore[return-value]


def _sample_size(rows: Rows) -> int:
    size = max(2 * rows.source.size ** (2 / 3), 150 * len(rows.screen.names), 4000)
    return int(min(size, MOST_SAMPLED))


def _on_view(basis: Basis, step: Callable[[View], Summary], block: Block) -> Summary:
    return step(basis.view(block))


def _is_finite(sums: Floats) -> bool:
    return bool(np.isfinite(sums).all())


def _trust(_: object) -> bool:
    return True


def _head(block: Block) -> Block:
    return block.select(np.arange(min(len(block.y), FEW_ROWS)))


def _first(first: Block, _: Block) -> Block:
    return first
