"""A block of rows as the solvers compute with it."""

from typing import NamedTuple

import numpy as np

from minrisk._compile import compiled, kernel
from minrisk._types import Floats, Integers

_BATCH = 248
_NARROW = 16  # Columns up to which a kernel beats BLAS at sums of products.
_ROWS_TO_COMPILE = 2**15  # BLAS is slow at many short rows, but not as slow as loading Numba for a few.


class View(NamedTuple):
    """Centred rows. Z, whose rows are z = [1, x] @ transform, is formed only on request."""

    X: Floats
    y: Floats
    weights: Floats | None
    truth: Floats  # y before it was centred.
    transform: Floats
    only_rescales: bool = False  # If that is all the transform does, sums over X itself keep their digits.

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
        compiled(_subtract_fit)(_read_only(self.X), _read_only(self.y), self.transform @ point, residuals)
        return residuals

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def total(self, values: Floats) -> Floats:
        """The weighted sum of values times z."""
        values = self.weighted(values)
        if not self.only_rescales:
            return values @ self.matrix()
        total: Floats = values.sum() * self.transform[0] + values @ self.X @ self.transform[1:]
        return total

    def gram(self, values: Floats) -> Floats:
        """The weighted sum of values times z z', for values that are not negative and often 0."""
        values = self.weighted(values)
        gram = np.zeros((len(self.transform),) * 2)
        if self.only_rescales and len(values) >= _ROWS_TO_COMPILE and self.X.shape[1] <= _NARROW:
            compiled(_add_products)(_read_only(self.X), values, np.empty((len(gram), _BATCH)), gram)
            return self.transform.T @ gram @ self.transform
        rows = np.flatnonzero(values > 0)
        part, roots = self.select(rows) if len(rows) < len(values) else self, np.sqrt(values[rows])
        scaled = (part.X if self.only_rescales else part.matrix()) * roots[:, None]
        if not self.only_rescales:
            return scaled.T @ scaled
        gram[0, 0], gram[1:, 1:] = roots @ roots, scaled.T @ scaled
        gram[0, 1:] = gram[1:, 0] = roots @ scaled
        return self.transform.T @ gram @ self.transform

    def matrix(self) -> Floats:
        if not self.only_rescales or self.X.shape[1] <= _NARROW:
            return self.images(self.transform)
        Z = np.empty((len(self.X), len(self.transform)))
        Z[:, 0] = self.transform[0, 0]
        np.multiply(self.X, self.transform[1:].max(axis=1), out=Z[:, 1:])
        return Z[:, -self.transform.shape[1] :]  # Without an intercept, there is no first column.

    def images(self, transform: Floats) -> Floats:
        """[1, X] @ transform."""
        images = self.X @ transform[1:]
        images += transform[0]
        return images

    def lengths(self, metric: Floats) -> Floats:
        """The length of each row of Z @ metric."""
        images = self.images(self.transform @ metric)
        lengths: Floats = np.sqrt(np.einsum("ij,ij->i", images, images))
        return lengths

    def magnitudes(self, point: Floats) -> Floats:
        """The size of the terms in each residual, which sets its rounding."""
        both = np.abs(self.transform) @ np.abs(point)
        sizes: Floats = np.abs(self.y) + np.abs(self.X) @ both[1:] + both[0]
        return sizes

    def select(self, rows: Integers) -> "View":
        weights = None if self.weights is None else self.weights[rows]
        return View(self.X.take(rows, axis=0), self.y[rows], weights, self.truth[rows], *self[4:])

    def all_weights(self) -> Floats:
        return np.ones(len(self.y)) if self.weights is None else self.weights


def _read_only(values: Floats) -> Floats:
    """Kernels are compiled afresh for each kind of array, so they are given one kind."""
    view = np.ascontiguousarray(values).view()
    view.setflags(write=False)
    return view


@kernel(reorder=True)
def _subtract_fit(X: Floats, y: Floats, coefficients: Floats, residuals: Floats) -> None:
    slopes = coefficients[1:]
    for row in range(len(y)):
        fitted = 0.0
        for column in range(len(slopes)):
            fitted += X[row, column] * slopes[column]
        residuals[row] = y[row] - (coefficients[0] + fitted)


@kernel(reorder=True)
def _add_products(X: Floats, values: Floats, batch: Floats, gram: Floats) -> None:
    """Add up values times [1, x]' [1, x]. Rows become columns of `batch`, so that sums vectorise."""
    count = 0
    for row in range(len(values)):
        root = batch[0, count] = np.sqrt(values[row])
        for column in range(X.shape[1]):
            batch[column + 1, count] = root * X[row, column]
        count += 1 if root > 0 else 0
        if count == batch.shape[1] or row == len(values) - 1:
            for first in range(len(gram)):
                for second in range(first + 1):
                    total = 0.0
                    for place in range(count):
                        total += batch[first, place] * batch[second, place]
                    gram[first, second] = gram[second, first] = gram[first, second] + total
            count = 0
