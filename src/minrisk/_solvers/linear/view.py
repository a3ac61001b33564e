"""A block of rows as the solvers compute with it."""

from typing import Any, NamedTuple

import numpy as np

from minrisk._compile import compiled, kernel
from minrisk._data.source import frozen
from minrisk._types import Floats, Integers

_EXTREME = 1e30
_ROWS_TO_COMPILE = 2**15  # BLAS is slow at many short rows, but not as slow as loading Numba for a few.


class View(NamedTuple):
    """Centred rows. Z, whose rows are z = [1, x] @ transform, is formed only on request."""

    X: Floats
    y: Floats
    weights: Floats | None
    truth: Floats  # y before it was centred.
    transform: Floats

    def times(self, point: Floats) -> Floats:
        """Z @ point."""
        both = self.transform @ point
        product: Floats = self.X @ both[1:]
        product += both[0]
        return product

    def residuals(self, point: Floats) -> Floats:
        if len(self.y) < _ROWS_TO_COMPILE:
            return self.y - self.times(point)
        residuals = np.empty(len(self.y))
        y, _, X = frozen(self.y.view(), None, self.X.view())
        compiled(_subtract_fit)(X, y, self.transform @ point, residuals)
        return residuals

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def total(self, values: Floats) -> Floats:
        """The weighted sum of values times z."""
        values = self.weighted(values)
        sizes = np.abs(self.transform).max(axis=1, initial=0)
        if sizes.max() > _EXTREME or sizes.min(initial=1, where=sizes > 0) < 1 / _EXTREME:
            return values @ self.matrix()  # Products with X itself could overflow or underflow.
        return np.append(values.sum(), values @ self.X) @ self.transform

    def gram(self, values: Floats) -> Floats:
        """The weighted sum of values times z z', for values that are not negative and often 0."""
        rows = np.flatnonzero(values > 0)
        part = self.select(rows) if len(rows) < len(values) else self
        scaled = part.matrix()
        scaled *= np.sqrt(part.weighted(values[rows]))[:, None]
        return scaled.T @ scaled

    def matrix(self) -> Floats:
        Z = self.X @ self.transform[1:]
        Z += self.transform[0]
        return Z

    def lengths(self, metric: Floats) -> Floats:
        """The length of each row of Z @ metric."""
        images = self._replace(transform=self.transform @ metric).matrix()
        lengths: Floats = np.sqrt(np.einsum("ij,ij->i", images, images))
        return lengths

    def magnitudes(self, point: Floats) -> Floats:
        """The size of the terms in each residual, which sets its rounding."""
        both = np.abs(self.transform) @ np.abs(point)
        sizes: Floats = np.abs(self.y) + np.abs(self.X) @ both[1:] + both[0]
        return sizes

    def select(self, rows: Integers) -> "View":
        weights = None if self.weights is None else self.weights[rows]
        return View(self.X.take(rows, axis=0), self.y[rows], weights, self.truth[rows], self.transform)

    def all_weights(self) -> Floats:
        return np.ones(len(self.y)) if self.weights is None else self.weights


@kernel(reorder=True)
def _subtract_fit(X: Any, y: Floats, coefficients: Floats, residuals: Floats) -> None:
    slopes = coefficients[1:]
    for row in range(len(y)):
        fitted = 0.0
        for column in range(len(slopes)):
            fitted += X[row, column] * slopes[column]
        residuals[row] = y[row] - (coefficients[0] + fitted)
