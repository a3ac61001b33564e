"""Which rows a model is fitted on, and which it is then scored on."""

import datetime
import numbers
from typing import NamedTuple

import numpy as np

from minrisk._data.columns import only_column
from minrisk._data.labels import factorize
from minrisk._data.predictors import holds_labels
from minrisk._display import count
from minrisk._errors import InputError
from minrisk._types import Data, Flags, Floats, Integers


class Folds(NamedTuple):
    """Each row's fold. Going `forward`, a fold learns from earlier ones, and fold -1 is never held out."""

    of_row: Integers
    size: int
    forward: bool

    @property
    def scored(self) -> Flags:
        return self.of_row >= 0

    def split(self, fold: int) -> tuple[Flags, Flags]:
        """The training rows and the held-out rows."""
        return self.of_row < fold if self.forward else self.of_row != fold, self.of_row == fold


def make_folds(n: int, size: int, order: Floats | None, seed: int) -> Folds:
    if not isinstance(size, numbers.Integral) or size < 2:
        raise InputError(f"folds must be a whole number from 2 up, not {size!r:.50}")
    if order is not None:
        return Folds(stretches(order, size + 1) - 1, size, forward=True)
    if n < size:
        advice = f"use at most {n} folds" if n > 1 else "a comparison needs at least 2"
        raise InputError(
            f"{size} folds need {size} rows, but the data have only {count(n, 'usable row')}; {advice}"
        )
    return Folds(np.random.default_rng(seed).permutation(n) % size, size, forward=False)


def stretches(order: Floats, size: int) -> Integers:
    """Each row's stretch of time, among `size` of nearly equal numbers of rows. Ties are never parted."""
    times, places, rows = np.unique(order, return_inverse=True, return_counts=True)
    if len(times) < size:
        advice = f"use at most {len(times) - 1} folds" if len(times) > 2 else "leave order out"
        raise InputError(
            f"{size - 1} folds forward in time need {size} distinct values of order, but the rows have "
            f"{len(times)}; {advice}"
        )
    middles, starts = np.cumsum(rows) - rows / 2, [0]
    for left in range(size - 1, 0, -1):
        # The rows that remain are shared out afresh, so that one large tie does not starve later stretches.
        taken = middles[starts[-1]] - rows[starts[-1]] / 2
        start = int(np.searchsorted(middles, taken + (len(order) - taken) / (left + 1)))
        starts.append(min(max(start, starts[-1] + 1), len(times) - left))
    return np.repeat(np.arange(size), np.diff([*starts, len(times)]))[places]


def ranks_in_time(order: Data) -> Floats:
    """Each row's rank among the distinct values, which keeps every nanosecond apart; NaN where missing."""
    order = only_column(order, "order")
    coded = factorize(order, "order")
    ranks = np.arange(len(coded.labels))
    if holds_labels(order, "order"):
        ranks = _ranks_of_labels(coded.labels)
    return np.append(ranks, np.nan)[coded.codes]


def _ranks_of_labels(labels: Data) -> Integers:
    """Text in alphabetical order could put the future before the past, so it has to be an ISO date."""
    try:
        times = [datetime.datetime.fromisoformat(each) if isinstance(each, str) else each for each in labels]
        return np.unique(np.array(times), return_inverse=True)[1]
    except (ValueError, TypeError) as error:
        raise InputError(f"order must be numbers, dates or durations; convert it ({error!s:.100})") from None
