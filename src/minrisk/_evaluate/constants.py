"""Sandwich intervals for the best constant of each group, all groups at once.

The true constant is where the true risk is level. So an end is where the slope of the sample's risk first
becomes too steep to be chance. For a mean that is Student's interval, and no loss needs a second derivative.
"""

import numpy as np

from minrisk._data.grouping import Grouped
from minrisk._evaluate.bounds import Bounds, Doubt, reaches, spread_of_sum
from minrisk._types import Floats
from minrisk.losses import Loss

_MOST_STEPS = 60
_GUESSED_STEPS = 5  # After these, the search halves its bracket.
_TOLERANCE = 1e-4


def sandwich_bounds(rows: Grouped, loss: Loss, estimates: Floats, level: float) -> Bounds:
    sizes = np.diff(rows.offsets)
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    shares = weights / np.repeat(rows.totals(weights), sizes)
    rows, h = rows._replace(weights=shares), np.repeat(estimates, sizes)

    slopes = h - rows.y if loss.mean_is_best else np.mean(loss.slopes(rows.y, h), axis=0)
    flat = rows.totals(slopes, np.maximum) == rows.totals(slopes, np.minimum)
    slopes = slopes - np.repeat(rows.totals(shares * slopes), sizes)
    unit = rows.totals(np.abs(slopes), np.maximum)  # Keeps fourth powers in range.
    slopes /= np.repeat(unit, sizes)
    noise, freedom = spread_of_sum(shares, slopes, shares, rows.totals, sizes)
    down, up = reaches(level, freedom, shares, slopes, rows.totals, sizes)
    below, above = (np.where(flat, np.nan, reach * noise * unit) for reach in (down, up))
    if not loss.mean_is_best:
        guess = rows.totals(shares * np.abs(rows.y - h)) / np.sqrt(sizes)
        below = _reach(rows, loss, estimates, below, down * guess, -1)
        above = _reach(rows, loss, estimates, above, up * guess, 1)
    errors = below / (down + up) + above / (down + up)
    ends = np.array([estimates - below, estimates + above])
    if loss.mean_is_best and (domain := loss.prediction_domain):  # A rate stops at 0, and a chance at 1 too.
        ends = np.where(domain.allows(ends) | np.isinf(ends), ends, ends.clip(0, 1))
    bounds = Bounds.of(ends[0], ends[1], errors, "sandwich")
    return bounds.unbounded(flat & (sizes > 1), Doubt.NO_SPREAD)


def _reach(rows: Grouped, loss: Loss, estimates: Floats, steep: Floats, guess: Floats, side: int) -> Floats:
    """How far from each estimate, on one side, the risk gets this steep; infinite if it never does."""
    assert rows.weights is not None
    sizes = np.diff(rows.offsets)
    near, far, trial = np.zeros(len(sizes)), np.full(len(sizes), np.inf), guess
    searching = np.isfinite(steep)
    for step in range(_MOST_STEPS):
        if not searching.any():
            break
        live, pulls = np.repeat(searching, sizes), np.zeros(len(rows.y))
        h = np.repeat(estimates + side * trial, sizes)
        pulls[live] = rows.weights[live] * loss.slopes(rows.y[live], h[live])[side > 0]
        ratio = side * rows.totals(pulls) / steep
        # Where the loss is undefined the ratio is NaN, and that too is past the end.
        near = np.where(searching & (ratio < 1 + _TOLERANCE), trial, near)
        far = np.where(searching & ~(ratio < 1 - _TOLERANCE), trial, far)
        searching &= near < far * (1 - _TOLERANCE)
        guessed = trial / ratio  # Right if the slope grows evenly.
        trusted = (near < guessed) & (guessed < np.minimum(far, 4 * trial)) & (step < _GUESSED_STEPS)
        trial = np.where(trusted, guessed, np.where(far < np.inf, near / 2 + far / 2, 2 * near))
    return far
