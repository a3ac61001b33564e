"""Coordinates in which the columns are independent and of like size, so that units never matter."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minrisk._data.source import Block
from minrisk._solvers.linear.view import View
from minrisk._types import Floats

EPSILON = float(np.finfo(np.float64).eps)

_WORST_GRAM_CONDITION = 1e6  # Beyond this, sums of products lose too many digits and QR takes over.
_QR_ROUNDING = 64 * EPSILON


class Centre(NamedTuple):
    """What is taken from X and y, and what the weights are multiplied by, before any sum is formed."""

    origin: Floats
    level: float
    weight_unit: float

    @classmethod
    def of(cls, sample: Block, intercept: bool) -> "Centre":
        """Values from the data, so that subtracting them is exact; 0 for a column that lies near 0."""
        y, weights, X = sample
        assert X is not None
        unit = 1.0 if weights is None else float(power_of_two(max(weights.max(), 1e-300)))
        if not intercept:
            return cls(np.zeros(X.shape[1]), 0.0, unit)
        stride = len(y) // 64 + 1
        ordered = np.sort(np.column_stack([X[::stride], y[::stride]]), axis=0)
        low, middle, high = (ordered[len(ordered) * quarter // 4] for quarter in (1, 2, 3))
        middle = np.where(np.abs(middle) / 4 > high - low, middle, 0.0)
        return cls(middle[:-1], float(middle[-1]), unit)

    def apply(self, block: Block) -> tuple[Floats, Floats | None, Floats]:
        y, weights, X = block
        assert X is not None
        return (
            y - self.level if self.level else y,
            None if weights is None else weights * self.weight_unit,
            X - self.origin if self.origin.any() else X,
        )


@dataclass(frozen=True)
class Basis:
    """A point b predicts `centre.level` + [1, x - origin] @ transform @ b."""

    centre: Centre
    transform: Floats
    weight: float  # Of all rows.
    # The eigenvalues and eigenvectors of the weighted mean of z z', where z = [1, x - origin] @ transform.
    spectrum: tuple[Floats, Floats]
    start: Floats  # The least-squares point, before any refinement.
    blur: float = 1.0  # How many units of rounding the transform may put into z.
    only_rescales: bool = False  # Whether the transform mixes no columns, and its factors are moderate.

    @property
    def origin(self) -> Floats:
        return self.centre.origin

    @property
    def rank(self) -> int:
        return int(self.transform.shape[1])

    @cached_property
    def whitener(self) -> Floats:
        """Columns that move the predictions by about 1 each, and independently."""
        sizes, directions = self.spectrum
        whitener: Floats = directions / np.sqrt(np.maximum(sizes, 1e-12 * sizes.max(initial=0)))
        return whitener

    def coefficients(self, point: Floats) -> tuple[float, Floats]:
        """The prediction at the origin, and the coefficient of each column of X."""
        both = self.transform @ point
        return float(both[0] + self.centre.level), both[1:] + 0.0

    def view(self, block: Block) -> View:
        y, weights, X = self.centre.apply(block)
        return View(X, y, weights, block.y, self.transform, self.only_rescales)


def power_of_two(sizes: Floats | float) -> Floats:
    """Factors that bring sizes near 1 and round nothing."""
    factors: Floats = np.ldexp(1.0, 1 - np.frexp(sizes)[1])
    return factors


def moments(centre: Centre, block: Block) -> Floats:
    """The weighted sums of products of [1, x] with [1, x, y]. They are not finite if a row is unusable."""
    y, weights, X = centre.apply(block)
    sums = np.empty((X.shape[1] + 1, X.shape[1] + 2))
    if weights is None:
        weights, weighted = np.ones(len(y)), X
    else:
        weighted = X * weights[:, None]
    sums[0, 0], sums[0, -1] = weights.sum() if weights.min() > 0 else np.nan, weights @ y
    sums[0, 1:-1] = sums[1:, 0] = weights @ X
    sums[1:, 1:-1] = weighted.T @ X
    sums[1:, -1] = y @ weighted
    return sums


def from_moments(centre: Centre, sums: Floats, intercept: bool) -> Basis | None:
    """The columns as they are but for scale, or None if they are too near to dependent for that."""
    first = 0 if intercept else 1
    means = sums[first:, first:] / sums[0, 0]
    squares = means.diagonal()
    if not (np.isfinite(means).all() and squares.min() > 1e-200):
        return None
    scales = power_of_two(np.sqrt(squares))
    sizes, directions = spectrum = np.linalg.eigh(means[:, :-1] * scales * scales[:, None])
    if sizes[0] * _WORST_GRAM_CONDITION < sizes[-1]:
        return None
    transform = np.eye(len(sums))[:, first:] * scales
    start = directions @ ((means[:, -1] * scales) @ directions / sizes)
    is_moderate = all(1e-30 < scale < 1e30 for scale in scales.tolist())
    return Basis(centre, transform, float(sums[0, 0]), spectrum, start, only_rescales=is_moderate)


def factors(centre: Centre, block: Block) -> tuple[Floats, ...]:
    """The R of a QR factorisation of [1, x, y], and another with weights if there are any."""
    y, weights, X = centre.apply(block)
    table = np.column_stack([np.ones(len(y)), X, y])
    if weights is None:
        return (_triangle(table),)
    order = np.argsort(-weights)  # Light rows keep their digits only when they come last.
    return _triangle(table), _triangle(table[order] * np.sqrt(weights[order, None]))


def merge_factors(first: tuple[Floats, ...], second: tuple[Floats, ...]) -> tuple[Floats, ...]:
    return tuple(_triangle(np.vstack(pair)) for pair in zip(first, second, strict=True))


def _triangle(table: Floats) -> Floats:
    # Short stretches stay in the cache, and their rounding does not grow with the number of rows.
    height = max(512, 4 * table.shape[1])
    while len(table) > height:
        table = np.vstack([np.linalg.qr(table[at : at + height], "r") for at in range(0, len(table), height)])
    return np.asarray(np.linalg.qr(table, "r"))


def from_factors(centre: Centre, triangles: tuple[Floats, ...], intercept: bool) -> Basis:
    """Uncorrelated combinations of the columns. Each has the least norm among those that predict the same."""
    # Rank ignores weights, since a light row still tells two columns apart.
    plain, weighted = (triangle / abs(triangle[0, 0]) for triangle in (triangles[0], triangles[-1]))
    first = int(intercept)  # Below its first row, R describes the columns less their means.
    columns = plain[first:, 1:-1]
    spreads, sizes = _norms(columns), _norms(plain[:, 1:-1])
    live = np.flatnonzero(spreads > _QR_ROUNDING * sizes)

    # Columns are dependent when they are so within their own rounding, which grows with distance from zero.
    noise = _QR_ROUNDING * sizes + np.minimum(2 * EPSILON * np.abs(centre.origin), 1e-6 * spreads)
    _, strengths, directions = np.linalg.svd(columns[:, live] / noise[live], full_matrices=False)
    rank = np.count_nonzero(strengths > 1)
    slopes = directions[:rank].T / strengths[:rank] / noise[live, None]
    if 0 < rank < len(live):
        standard = np.maximum(_norms(weighted[first:, 1:-1]), 1e-8 * spreads)[live, None]
        row_space = np.linalg.qr(directions[:rank].T * (noise[live, None] / standard))[0]
        slopes = row_space @ (row_space.T @ (slopes * standard)) / standard

    transform = np.zeros((len(sizes) + 1, rank + first))
    transform[live + 1, first:] = slopes
    if intercept:
        transform[0] = -(plain[0, 1:-1] / plain[0, 0]) @ transform[1:]
        transform[0, 0] = 1
    factor = weighted[:, :-1] @ transform
    start = np.linalg.lstsq(factor, weighted[:, -1], rcond=EPSILON)[0]
    blur = float((np.append(1, sizes) @ np.abs(transform)).max(initial=1))
    spectrum = np.linalg.eigh(factor.T @ factor)
    return Basis(centre, transform, float(triangles[-1][0, 0] ** 2), spectrum, start, blur)


def _norms(columns: Floats) -> Floats:
    norms: Floats = np.hypot.reduce(columns, axis=0, initial=0)
    return norms
