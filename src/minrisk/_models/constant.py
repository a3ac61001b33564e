"""The constant model: one prediction for every row."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from minrisk._data.rows import Rows
from minrisk._display import Report, digits_between, show, show_interval
from minrisk._errors import InputError
from minrisk._models.choose import solve_constant
from minrisk._models.fit import Fit, losses_of
from minrisk._solvers.solution import representative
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

    def predict(self, count: int) -> NDArray[Any]:
        """The prediction for `count` new rows."""
        if not isinstance(count, int | np.integer) or count < 0:
            raise InputError(
                f"predict takes the number of rows to predict, such as len(X), not {count!r:.50}"
            )
        return np.full(operator.index(count), self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConstantFit) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.loss, self.minimizers))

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

    A row of weight k counts as k copies. Missing values raise, unless `nan_policy="omit"` leaves their rows out.

    >>> fit = fit_constant([72, 90, 61, 85, 92, 75], "absolute")
    >>> fit.value, fit.minimizers
    (80.0, ((75.0, 85.0),))
    """
    rows = Rows.of(y, weights, nan_policy)
    fits = [fit_rows(rows, each) for each in losses_of(loss, rows)]
    return fits if isinstance(loss, list | tuple) else fits[0]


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
