"""Sandwich intervals for the coefficients of a linear fit."""

from functools import partial
from statistics import NormalDist

import numpy as np

from minrisk._evaluate.bounds import Bounds, Doubt, critical_value, reaches, spread_of_sum
from minrisk._evaluate.line import NEGLIGIBLE, Bread, Line, scaled
from minrisk._evaluate.ranks import quantile_level
from minrisk._types import Floats
from minrisk.losses import Pinball

_WINDOW_ROUNDS = 3
_FEWEST_BEYOND = 3  # Rows expected on the thinner side of a quantile.
# Multiplies a quantile line's degrees of freedom. Their estimate is lowest just when the error is too
# small, so taken whole it widens intervals too much. Set by simulating coverage.
_STEADIER = 6
_NID = "sandwich (nid)"

_column_sums = partial(np.sum, axis=0)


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
    beyond = _rows_beyond(line, weights, q)
    if has_ties(line, q):  # There are no ends, but the notes say where even the bootstrap would lack rows.
        doubt = Doubt.NO_SPREAD if line.on_line.all() else Doubt.TIES
        return _unknown(line, _NID).unbounded(beyond >= _FEWEST_BEYOND, doubt)
    width = _bandwidth(q, len(line.y))
    lower, upper = (line.refit(Pinball(q + side * width), weights).predict_coded(line.X) for side in (-1, 1))
    densities = np.where(upper - lower > line.rounding, 2 * width / (upper - lower), 0)
    bread = Bread.of(line, weights, densities)
    pulls, unit = scaled(bread.pulls)
    errors = unit * np.sqrt(q * (1 - q) * _column_sums(pulls * pulls))
    freedom = np.minimum(_STEADIER / (2 * _variance_from_gaps(bread, densities, 2 * width)), 2 * beyond)
    few = bread.loose | (beyond < _FEWEST_BEYOND)
    reach = critical_value(level, freedom)
    return _around(line, errors, reach, reach, _NID).unbounded(few, Doubt.FEW)


def _variance_from_gaps(bread: Bread, densities: Floats, share: float) -> Floats:
    """The relative variance of each standard error, as the gap holding this `share` of rows is estimated."""
    rows, top = bread.rows * np.sqrt(densities.max()), densities / densities.max()
    weighted, terms = rows * bread.weights[:, None], scaled(bread.terms)[0]
    meat = weighted.T @ weighted
    pulls, covariances = weighted @ terms, rows @ (meat @ terms)
    gradients = rows.T @ (pulls * covariances * (top * top)[:, None]) / _column_sums(pulls * pulls)
    return np.asarray((1 - share) / share * _column_sums(gradients * (meat @ gradients)))


def _rows_beyond(line: Line, weights: Floats, q: float) -> Floats:
    """Of the rows that decide each coefficient, counted by entropy, how many fall on the thinner side."""
    from scipy.special import entr

    squares = scaled(Bread.of(line, weights, np.ones(len(weights))).pulls)[0] ** 2
    return np.asarray(np.exp(_column_sums(entr(squares / _column_sums(squares)))) * min(q, 1 - q))


def _bandwidth(q: float, n: int) -> float:
    """Hall and Sheather's step in the quantile level, halved until it fits."""
    normal = NormalDist()
    z = normal.inv_cdf(q)
    width = (normal.inv_cdf(0.975) ** 2 * 1.5 * normal.pdf(z) ** 2 / (2 * z * z + 1) / n) ** (1 / 3)
    while width >= min(q, 1 - q):
        width /= 2
    return float(width)


def _smooth_bounds(line: Line, level: float) -> Bounds:
    loss, y, h = line.fit.loss, line.y, line.predictions
    # Within rounding of its own least loss a row pulls neither way, though one side may be steep.
    at_rest = (loss.slopes(y, h - line.rounding)[0] <= 0) & (loss.slopes(y, h + line.rounding)[1] >= 0)
    slopes, steepest = scaled(np.where(line.on_line | at_rest, 0, np.mean(loss.slopes(y, h), axis=0)))
    if not slopes.any():
        return _unknown(line, "sandwich").unbounded(np.array(len(y) > line.fit.rank), Doubt.NO_SPREAD)
    bread = Bread.of(line, line.weights, _curvatures(line, slopes * steepest) / steepest)
    (pulls, unit), leverage = scaled(bread.pulls), bread.leverage
    # The fit passes through a row of leverage 1 whatever its y, so that row's noise is unknown.
    alone = leverage > 1 - NEGLIGIBLE
    loose = bread.loose | (np.abs(pulls[alone]) > NEGLIGIBLE).any(axis=0)
    errors, freedom = spread_of_sum(
        pulls, slopes[:, None], np.where(alone, 0, leverage)[:, None], _column_sums, len(slopes)
    )
    silent = ~((np.abs(pulls) > NEGLIGIBLE) & (slopes != 0)[:, None]).any(axis=0)
    down, up = reaches(level, freedom, pulls, slopes[:, None], _column_sums, len(slopes))
    bounds = _around(line, errors * unit, down, up, "sandwich")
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
    return np.asarray(curvatures)


def _unknown(line: Line, method: str) -> Bounds:
    unknown = np.full(len(line.estimates), np.nan)
    return Bounds.of(unknown, unknown, unknown, method)


def _around(line: Line, errors: Floats, down: Floats, up: Floats, method: str) -> Bounds:
    return Bounds.of(line.estimates - down * errors, line.estimates + up * errors, errors, method)
