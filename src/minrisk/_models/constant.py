"""The constant model: one prediction for every row."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from minrisk._data.columns import Column
from minrisk._data.rows import Rows
from minrisk._data.times import Clock
from minrisk._display import Report, digits_between, show, show_interval
from minrisk._errors import InputError
from minrisk._models.choose import solve_constant
from minrisk._models.fit import Fit
from minrisk._models.question import Question, ask
from minrisk._models.target import Numbers
from minrisk._solvers.solution import Solution, Solutions, representative
from minrisk._types import Data, NanPolicy
from minrisk.losses import Loss
from minrisk.losses._parse import LossLike

_MOST_SHOWN = 8


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ConstantFit(Fit):
    """The best constant under a loss.

    `minimizers` holds every best constant, as sorted, disjoint intervals (low, high). `value` is the
    midpoint of the first one, or its finite end.
    """

    value: Any  # A float, or a value of y's own type for dates, durations and labels.
    minimizers: tuple[tuple[Any, Any], ...]
    pooled: bool = False  # Whether this is a small group that took the overall constant.

    def predict(self, count: int) -> NDArray[Any]:
        """The prediction for `count` new rows."""
        if not isinstance(count, int | np.integer) or count < 0:
            raise InputError(
                f"predict takes the number of rows to predict, such as len(X), not {count!r:.50}"
            )
        return np.full(operator.index(count), self.value)

    def __eq__(self, other: object) -> bool:
        # A group with no rows has a risk of NaN, which is unequal to itself.
        return isinstance(other, ConstantFit) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash((self.loss, self.minimizers))

    def _fields(self) -> dict[str, Any]:
        return vars(self) | {"risk": self.risk if self.n else None}

    def _columns(self) -> dict[str, Any]:
        low, high = self.minimizers[0]
        line = {
            "value": self.value,
            "low": low,
            "high": high,
            "risk": self.risk,
            "n": self.n,
            "n_missing": self.n_missing,
        }
        return {
            name: np.array([cell], dtype=object if isinstance(cell, str) else None)
            for name, cell in line.items()
        }

    def _report(self) -> Report:
        return side_by_side([self])

    def _shown_value(self) -> str:
        return show(self.value, digits_between(*self.minimizers[0]))

    def _remarks(self) -> list[str]:
        (low, high), *others = self.minimizers
        shown = [show_interval(*interval) for interval in self.minimizers[:_MOST_SHOWN]]
        if others:
            more = f" and {len(others) + 1 - _MOST_SHOWN:,} more" if len(others) >= _MOST_SHOWN else ""
            ties = [f"these all tie: {', '.join(shown)}{more}."]
        elif low == high:
            ties = []
        elif self.value in (low, high):
            ties = [f"every value {'from' if ' to ' in shown[0] else 'of'} {shown[0]} ties."]
        else:
            ties = [f"every value from {shown[0]} ties; {self._shown_value()} is the midpoint."]
        return ties + super()._remarks()


def side_by_side(fits: Sequence[ConstantFit], name: str = "") -> Report:
    """Fits of the same rows under several losses, as one table."""
    return Report(
        f"Best constant for {name + ', ' if name else ''}{fits[0]._rows_used()}",
        ["loss", "best constant", "value", "risk", "guarantee"],
        [[fit.loss, fit.loss.estimate, fit._shown_value(), fit.risk, fit.guarantee] for fit in fits],
        "<<>><",
        [f"{fit.loss}: {remark}" for fit in fits for remark in fit._remarks()],
    )


@overload
def fit_constant(
    y: Data, loss: LossLike = ..., *, weights: Data = ..., nan_policy: NanPolicy = ...
) -> ConstantFit: ...
@overload
def fit_constant(
    y: Data, loss: list[Any] | tuple[Any, ...], *, weights: Data = ..., nan_policy: NanPolicy = ...
) -> list[ConstantFit]: ...
def fit_constant(
    y: Data,
    loss: LossLike | Sequence[LossLike] = "squared",
    *,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
) -> ConstantFit | list[ConstantFit]:
    """The constant with the least average loss on `y`; for a list of losses, a list of fits.

    A row of weight k counts as k copies. Missing values raise, or are left out under `nan_policy="omit"`.

    >>> fit = fit_constant([72, 90, 61, 85, 92, 75], "absolute")
    >>> fit.value, fit.minimizers
    (80.0, ((75.0, 85.0),))
    """
    question = ask(y, loss, weights, nan_policy)
    question.require_solvable()
    fits = [fit_question(question, each) for each in question.losses]
    return fits if isinstance(loss, list | tuple) else fits[0]


def fit_question(question: Question, loss: Loss) -> ConstantFit:
    target = question.target(loss)
    if isinstance(target, Numbers):
        return fit_rows(question.rows(target.column, loss), loss)
    fits = []

    def solve(y: Column) -> Solutions:
        fits.append(fit := fit_rows(question.rows(y, loss), loss))
        return Solutions.of([Solution(fit.minimizers, fit.risk, fit.guarantee, fit.gap)])

    solutions, ends, values, clock = target.solve(solve, loss, question.weights, None)
    minimizers = tuple((own_value(low, clock), own_value(high, clock)) for low, high in ends)
    return replace(
        fits[-1], value=own_value(values[0], clock), minimizers=minimizers, risk=float(solutions.risk[0])
    )


def fit_rows(rows: Rows, loss: Loss) -> ConstantFit:
    rows = rows.within(loss.domain)
    minimizers, risk, guarantee, gap = solve_constant(rows, loss)
    return ConstantFit(
        value=representative(*minimizers[0]),
        minimizers=minimizers,
        loss=loss,
        risk=risk,
        guarantee=guarantee,
        gap=gap,
        n=rows.n,
        n_missing=rows.n_missing,
    )


def own_value(value: Any, clock: Clock | None) -> Any:
    """An element of an array of answers, in the type that y's owner expects."""
    if clock is not None:
        return clock.value(value)
    return value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value
