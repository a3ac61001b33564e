"""The one place that picks a method of making intervals, from the loss's properties."""

import numpy as np

from minrisk._data.grouping import Grouped
from minrisk._data.source import Block
from minrisk._errors import InputError
from minrisk._evaluate.bootstrap import affordable, bootstrap_bounds
from minrisk._evaluate.bounds import Bounds, Doubt
from minrisk._evaluate.coefficients import coefficient_bounds, has_ties
from minrisk._evaluate.constants import sandwich_bounds
from minrisk._evaluate.line import Line, terms_of
from minrisk._evaluate.ranks import quantile_level, rank_bounds
from minrisk._models.groups import fit_groups
from minrisk._models.linear import LinearFit, fit_linear
from minrisk._types import Floats, Integers
from minrisk.losses import Loss, Power

_FEWEST_RESAMPLED = 20  # Rows for each estimate. With fewer, percentiles are far too close together.


def require_regular(loss: Loss) -> None:
    """Refuse the losses whose estimates neither a sandwich nor the bootstrap describes."""
    if not loss.averaged or loss.takes_labels or (isinstance(loss, Power) and not loss.convex):
        raise _irregular(loss)


def for_groups(rows: Grouped, loss: Loss, estimates: Floats, level: float, seed: int) -> Bounds:
    sizes = np.diff(rows.offsets)
    if (q := quantile_level(loss)) is not None:
        return rank_bounds(_weighted(rows, loss.row_weights(rows.y)), q, level)
    _require_slopes(loss, rows.y, np.repeat(estimates, sizes))
    local = sandwich_bounds(_weighted(rows, None), loss, estimates, level)
    if has_one_valley(loss) or not affordable(len(rows.y), len(sizes), level):
        return local
    owners = np.repeat(np.arange(len(sizes)), sizes)

    def refit(drawn: Integers) -> Floats:
        y, weights, _ = Block(rows.y, rows.weights).select(drawn)
        values = np.full(len(sizes), np.nan)
        values[sizes > 0] = fit_groups(y, owners, loss, weights=weights).table.values
        return values

    bounds = bootstrap_bounds(refit, rows.offsets, local, level, seed)
    return bounds.unbounded(sizes < _FEWEST_RESAMPLED, Doubt.FEW)


def for_line(fit: LinearFit, rows: Block, level: float, seed: int) -> Bounds:
    line, n, q = Line.of(fit, rows), len(rows.y), quantile_level(fit.loss)
    _require_slopes(fit.loss, line.y, line.predictions)
    bounds = coefficient_bounds(line, level)
    trusted = has_one_valley(fit.loss) if q is None else not has_ties(line, q)

    def refit(drawn: Integers) -> Floats:
        y, weights, X = rows.select(drawn)
        again = fit_linear(X, y, fit.loss, weights=weights, intercept=fit.has_intercept, link=fit.link)
        if again.rank == fit.rank:
            return terms_of(again)
        return np.where(Line.of(again, Block(y, weights, X)).dependent, np.nan, terms_of(again))

    if not trusted and n >= _FEWEST_RESAMPLED * fit.rank and affordable(n * fit.rank, 1, level):
        bounds = bootstrap_bounds(refit, np.array([0, n]), bounds, level, seed)
    return bounds.unbounded(line.dependent, Doubt.DEPENDENT)


def has_one_valley(loss: Loss) -> bool:
    """Whether the risk near the fit tells the whole story."""
    return loss.convex or loss.mean_is_best


def _weighted(rows: Grouped, factors: Floats | None) -> Grouped:
    """The rows with weights of at most 1 in each group, or with none if they are all equal."""
    weights = rows.weights
    if factors is not None:
        weights = factors if weights is None else factors * (weights / weights.max())
    if weights is not None:
        weights = weights / np.repeat(rows.totals(weights, np.maximum), np.diff(rows.offsets))
    return rows._replace(weights=None if weights is None or (weights == 1).all() else weights)


def _require_slopes(loss: Loss, y: Floats, h: Floats) -> None:
    """A formula or a function betrays a cusp by infinite slopes, and steps by having no slope at all."""
    if has_one_valley(loss):
        return
    slopes = np.array(loss.slopes(y, h))
    if np.isinf(slopes).any() or (not slopes.any() and np.ptp(loss(y, h)) > 0):
        raise _irregular(loss)


def _irregular(loss: Loss) -> InputError:
    return InputError(
        f"{loss} has no confidence interval: its fit hangs on a few rows, so neither sandwich errors nor the "
        "bootstrap are valid; use a loss with a finite slope, such as absolute, pinball:0.99 or huber"
    )
