"""A linear fit beside its rows: which coefficients the data decide, and how each row moves them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minrisk._data.source import Block
from minrisk._models.linear import LinearFit, fit_linear
from minrisk._solvers.linear.links import LINKS
from minrisk._types import Flags, Floats
from minrisk.losses import Pinball

_ROUNDING = 2.0**-44  # Of a residual, beside the numbers that it is the difference of.
NEGLIGIBLE = 1e-7  # Of a part of a unit vector.


@dataclass(frozen=True)
class Line:
    """A linear fit with its rows, whose weights are at most 1, in coordinates where units do not matter."""

    fit: LinearFit
    y: Floats
    X: Floats
    weights: Floats
    predictions: Floats
    axes: Floats  # Orthonormal columns that span the model's predictions.
    to_terms: Floats  # From a step along the axes to the change in each coefficient.
    dependent: Flags  # Coefficients that can change while no prediction does.

    @classmethod
    def of(cls, fit: LinearFit, rows: Block) -> "Line":
        y, weights, X = rows
        assert X is not None
        design, uncentre = X, np.eye(X.shape[1] + fit.has_intercept)
        if fit.has_intercept:
            middle = X[0] + (X - X[0]).mean(axis=0)  # Exact for a column that never varies.
            design, uncentre[0, 1:] = np.column_stack([np.ones(len(y)), X - middle]), -middle
        sizes = np.abs(design).max(axis=0)
        sizes[sizes == 0] = 1
        design, uncentre = design / sizes, uncentre / sizes
        _, strengths, directions = np.linalg.svd(np.linalg.qr(design, "r"))
        steps = directions[: fit.rank].T / strengths[: fit.rank]
        return cls(
            fit,
            y,
            X,
            np.ones(len(y)) if weights is None else weights / weights.max(),
            fit.predict_coded(X),
            design @ steps,
            uncentre @ steps,
            _moved_by(uncentre, directions[fit.rank :].T),
        )

    @property
    def estimates(self) -> Floats:
        return terms_of(self.fit)

    @property
    def rounding(self) -> Floats:
        return _ROUNDING * (np.abs(self.predictions) + float(np.median(np.abs(self.y))))

    @property
    def on_line(self) -> Flags:
        return np.abs(self.y - self.predictions) <= self.rounding

    @property
    def rates(self) -> Floats:
        """How fast each prediction moves with its linear part."""
        link = LINKS[self.fit.link]
        return link.rate(link.forward(self.predictions))

    def refit(self, loss: Pinball, weights: Floats) -> LinearFit:
        return fit_linear(
            self.X, self.y, loss, weights=weights, intercept=self.fit.has_intercept, link=self.fit.link
        )


def terms_of(fit: LinearFit) -> Floats:
    return np.append([fit.intercept] * fit.has_intercept, fit.coef)


class Bread(NamedTuple):
    """The outside of a sandwich: rows and terms in coordinates where the risk curves equally all ways."""

    rows: Floats
    terms: Floats
    weights: Floats
    leverage: Floats
    loose: Flags  # Coefficients that no curvature holds in place.

    @classmethod
    def of(cls, line: Line, weights: Floats, curvatures: Floats) -> "Bread":
        rows = line.axes * line.rates[:, None]
        stiffness = np.nan_to_num(weights * curvatures, posinf=0)
        sizes, directions = np.linalg.eigh(rows.T @ (rows * stiffness[:, None]))
        held = sizes > 1e-12 * sizes.max(initial=0)
        steps = directions[:, held] / np.sqrt(sizes[held])
        rows, loose = rows @ steps, _moved_by(line.to_terms, directions[:, ~held])
        return cls(rows, (line.to_terms @ steps).T, weights, stiffness * (rows**2).sum(axis=1), loose)

    @property
    def pulls(self) -> Floats:
        """How far each row's slope moves each coefficient."""
        return (self.rows * self.weights[:, None]) @ self.terms


def _moved_by(terms: Floats, directions: Floats) -> Flags:
    return np.asarray((np.abs(scaled(terms.T)[0].T @ directions) > NEGLIGIBLE).any(axis=1))


def scaled(columns: Floats) -> tuple[Floats, Floats]:
    """Each column over its largest size, which keeps its powers in range, and that size."""
    unit = np.abs(columns).max(axis=0, initial=np.finfo(np.float64).tiny)
    return columns / unit, unit
