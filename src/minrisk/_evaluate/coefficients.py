"""Sandwich intervals for the coefficients of a linear fit."""

from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np

from minrisk._data.source import Block
from minrisk._evaluate.bounds import Bounds, Doubt, critical_value, effective_rows, spread_of_sum
from minrisk._evaluate.ranks import quantile_level
from minrisk._models.linear import LinearFit, fit_linear
from minrisk._solvers.linear.links import LINKS
from minrisk._types import Flags, Floats
from minrisk.losses import Pinball

_ROUNDING = 2.0**-44  # Of a residual, beside the numbers that it is the difference of.
_NEGLIGIBLE = 1e-7  # Of a part of a unit vector.
_WINDOW_ROUNDS = 3
_FEWEST_BEYOND = 3  # Rows expected on the thinner side of a quantile.
_NID = "sandwich (nid)"

_column_sums = partial(np.sum, axis=0)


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
    return np.array([value for _, value in fit._terms()])


def coefficient_bounds(line: Line, level: float) -> Bounds:
    q = quantile_level(line.fit.loss)
    return _smooth_bounds(line, level) if q is None else _quantile_bounds(line, q, level)


def has_ties(line: Line, q: float) -> bool:
    """Whether more rows lie on a quantile's line than sampling moves across it, so that y has no density."""
    return bool(line.on_line.sum() - line.fit.rank > max(1, np.sqrt(len(line.y) * q * (1 - q))))


def _quantile_bounds(line: Line, q: float, level: float) -> Bounds:
    """Hendricks and Koenker's errors: each row's density comes from the gap between two nearby quantiles."""
    factors = line.fit.loss.row_weights(line.y)
    weights = line.weights if factors is None else line.weights * (factors / factors.max())
    if has_ties(line, q):
        return _tied_bounds(line, q, weights)
    width = _bandwidth(q, len(line.y))
    lower, upper = (line.refit(Pinball(q + side * width), weights).predict_coded(line.X) for side in (-1, 1))
    densities = np.where(upper - lower > line.rounding, 2 * width / (upper - lower), 0)
    pulls, _, loose = _pulls(line, weights, densities)
    pulls, unit = _scaled(pulls)
    errors = unit * np.sqrt(q * (1 - q) * _column_sums(pulls * pulls))
    # A density from the spacing of m rows is as uncertain as a standard deviation on m/2 degrees of freedom.
    # Where few rows decide a coefficient there are fewer still; simulations set the weight of that term.
    freedom = width / (1 / len(line.y) + 1 / (4 * effective_rows(pulls, 0, _column_sums)))
    return _around(line, errors, freedom, level, _NID).unbounded(loose, Doubt.FEW)


def _tied_bounds(line: Line, q: float, weights: Floats) -> Bounds:
    """No ends, since there is no density, but a note of where even the bootstrap would lack rows."""
    pulls, _ = _scaled(_pulls(line, weights, np.ones(len(weights)))[0])
    few = effective_rows(pulls, 0, _column_sums) * min(q, 1 - q) < _FEWEST_BEYOND
    unknown = np.full(len(few), np.nan)
    doubt = Doubt.NO_SPREAD if line.on_line.all() else Doubt.TIES
    return Bounds.of(unknown, unknown, unknown, _NID).unbounded(~few, doubt)


def _bandwidth(q: float, n: int) -> float:
    """Hall and Sheather's step in the quantile level, halved until it fits."""
    normal = NormalDist()
    z = normal.inv_cdf(q)
    width = (normal.inv_cdf(0.975) ** 2 * 1.5 * normal.pdf(z) ** 2 / (2 * z * z + 1) / n) ** (1 / 3)
    while width >= min(q, 1 - q):
        width /= 2
    return float(width)


def _smooth_bounds(line: Line, level: float) -> Bounds:
    slopes, steepest = _scaled(
        np.where(line.on_line, 0, np.mean(line.fit.loss.slopes(line.y, line.predictions), axis=0))
    )
    pulls, leverage, loose = _pulls(line, line.weights, _curvatures(line, slopes * steepest) / steepest)
    pulls, unit = _scaled(pulls)
    # The fit passes through a row of leverage 1 whatever its y, so that row's noise is unknown.
    alone = leverage > 1 - _NEGLIGIBLE
    loose |= (np.abs(pulls[alone]) > _NEGLIGIBLE).any(axis=0)
    errors, freedom = spread_of_sum(
        pulls, slopes[:, None], np.where(alone, 0, leverage)[:, None], _column_sums, len(slopes)
    )
    silent = ~((np.abs(pulls) > _NEGLIGIBLE) & (slopes != 0)[:, None]).any(axis=0)
    bounds = _around(line, errors * unit, freedom, level, "sandwich")
    return bounds.unbounded(silent, Doubt.NO_SPREAD).unbounded(loose, Doubt.FEW)


def _curvatures(line: Line, slopes: Floats) -> Floats:
    """Each row's second derivative, averaged over the range in which its prediction is in doubt.

    At the fit alone it would mislead: a fit settles on the rows where the loss bends most sharply.
    """
    loss, y, h = line.fit.loss, line.y, line.predictions
    if loss.mean_is_best:  # The slope is a multiple of h - y, so any other y reveals the multiple.
        other = np.where(h == 0, 1.0, 0.0)
        return np.asarray(loss.slopes(other, h)[0] / (h - other))
    reach = np.sqrt((line.axes**2).sum(axis=1)) * 2  # Two standard errors of a prediction, for unit noise.
    noise = np.abs(y - h).mean()
    for _ in range(_WINDOW_ROUNDS):
        window = np.maximum(noise * reach, line.rounding)
        curvatures = np.nan_to_num(
            (loss.slopes(y, h + window)[1] - loss.slopes(y, h - window)[0]) / (2 * window)
        )
        noise = np.abs(slopes).mean() / curvatures.mean()
    return curvatures


def _pulls(line: Line, weights: Floats, curvatures: Floats) -> tuple[Floats, Floats, Flags]:
    """How each row's slope moves each coefficient, each row's leverage, and which coefficients are loose."""
    rates = line.rates
    stiffness = np.nan_to_num(weights * rates * curvatures * rates, posinf=0)
    sizes, directions = np.linalg.eigh(line.axes.T @ (line.axes * stiffness[:, None]))
    held = sizes > 1e-12 * sizes.max(initial=0)
    steps = directions[:, held] / np.sqrt(sizes[held])
    whitened = line.axes @ steps
    pulls = (whitened * (weights * rates)[:, None]) @ (line.to_terms @ steps).T
    return pulls, stiffness * (whitened**2).sum(axis=1), _moved_by(line.to_terms, directions[:, ~held])


def _moved_by(terms: Floats, directions: Floats) -> Flags:
    return np.asarray((np.abs(_scaled(terms.T)[0].T @ directions) > _NEGLIGIBLE).any(axis=1))


def _scaled(columns: Floats) -> tuple[Floats, Floats]:
    """Each column over its largest size, which keeps its powers in range, and that size."""
    unit = np.abs(columns).max(axis=0, initial=np.finfo(np.float64).tiny)
    return columns / unit, unit


def _around(line: Line, errors: Floats, freedom: Floats, level: float, method: str) -> Bounds:
    reach = critical_value(level, freedom) * errors
    return Bounds.of(line.estimates - reach, line.estimates + reach, errors, method)
