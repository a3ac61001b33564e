"""Percentile intervals from refits on resampled rows, for fits that a sandwich would flatter."""

import math
from collections.abc import Callable

import numpy as np

from minrisk._errors import NoMinimumError
from minrisk._evaluate.bounds import Bounds, Doubt
from minrisk._types import Floats, Integers

_FEWEST_DRAWS = 199
_MOST_ROWS = 2_000_000  # Summed over all refits.
_MOST_FITS = 1000


def draws_for(level: float) -> int:
    """Enough resamples that five lie beyond each end."""
    return max(_FEWEST_DRAWS, math.ceil(round(10 / (1 - level), 6)) - 1)


def affordable(rows: int, fits: int, level: float) -> bool:
    return draws_for(level) * rows <= _MOST_ROWS and draws_for(level) * fits <= _MOST_FITS


def bootstrap_bounds(
    refit: Callable[[Integers], Floats], offsets: Integers, local: Bounds, level: float, seed: int
) -> Bounds:
    """Rows are drawn within each stretch of `offsets`. `local` is the sandwich's answer.

    Resamples never reach past the data, so where the sandwich found too few rows, that verdict stands.
    """
    random, sizes = np.random.default_rng(seed), np.diff(offsets)
    starts, lengths = np.repeat(offsets[:-1], sizes), np.repeat(sizes, sizes)
    estimates = np.full((draws_for(level), len(local.low)), np.nan)
    for draw in estimates:
        try:
            draw[:] = refit(starts + random.integers(lengths))
        except NoMinimumError:
            continue  # A failed refit counts as beyond both ends.
    beyond = int(round((len(estimates) + 1) * (1 - level) / 2, 6))
    low, high = np.sort(np.where(np.isnan(estimates), -np.inf, estimates), axis=0), np.sort(estimates, axis=0)
    errors = np.ma.masked_invalid(estimates).std(axis=0, ddof=1).filled(np.nan)
    bounds = Bounds.of(low[beyond - 1], high[-beyond], errors, "bootstrap")
    bounds = bounds.unbounded(bounds.low == bounds.high, Doubt.TIES)
    for doubt in (Doubt.FEW, Doubt.NO_SPREAD):
        bounds = bounds.unbounded(local.note == doubt.value, doubt)
    return bounds
