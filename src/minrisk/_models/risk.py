"""The risk of given predictions: at constants, its slopes there, and for one prediction a row."""

import functools
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from minrisk._data.columns import as_column, read
from minrisk._data.memory import MemorySource, require_length
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._data.source import Block
from minrisk._errors import RowError
from minrisk._models.fit import loss_for
from minrisk._types import Data, Floats, NanPolicy
from minrisk.losses._parse import LossLike


class Slopes(NamedTuple):
    """The slopes of the risk just left and just right of each point. A minimiser has left <= 0 <= right."""

    left: Any
    right: Any


def risk(
    y: Data, loss: LossLike = "squared", *, at: Data, weights: Data = None, nan_policy: NanPolicy = "raise"
) -> Any:
    """R(h), the average loss of predicting the constant h, for h = `at` or for each h in the array `at`."""
    rows = Rows.of(y, weights, nan_policy)
    chosen = loss_for(loss, rows)
    rows = rows.within(chosen.domain)
    return np.reshape([_average(rows, lambda b, h=h: chosen(b.y, h)) for h in np.ravel(at)], np.shape(at))[()]


def risk_slope(
    y: Data, loss: LossLike = "squared", *, at: Data, weights: Data = None, nan_policy: NanPolicy = "raise"
) -> Slopes:
    """The left and right slopes of R at `at`."""
    rows = Rows.of(y, weights, nan_policy)
    chosen = loss_for(loss, rows)
    rows = rows.within(chosen.domain)
    return Slopes(
        *(
            np.reshape(
                [_average(rows, lambda b, h=h: chosen.slopes(b.y, h)[side]) for h in np.ravel(at)],
                np.shape(at),
            )[()]
            for side in (0, 1)
        )
    )


def mean_loss(
    y: Data,
    predictions: Data,
    loss: LossLike = "squared",
    *,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
) -> float:
    """The average loss of one prediction for each row."""
    h = read(as_column(predictions, "predictions"))
    rows = Rows(replace(Rows.of(y, weights).source, X=h[:, None]), Screen(nan_policy, names=("predictions",)))
    chosen = loss_for(loss, rows)
    return _average(rows.within(chosen.domain), lambda b: chosen(b.y, b.X[:, 0]))


def _average(rows, values):
    def step(b):
        w = np.ones(len(b.y)) if b.weights is None else b.weights
        return np.array([w @ values(b), w.sum()])

    total, weight = rows.reduce(step, operator.add)
    return float(total / weight)
