"""The linear model: an intercept plus a coefficient times each column."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, overload

import numpy as np

from minrisk._data.columns import as_column, is_lazy
from minrisk._data.design import Coding, Level, code
from minrisk._data.frames import FrameKind, frame_kind, to_frame
from minrisk._data.memory import MemorySource, cut
from minrisk._data.predictors import require_no_times
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._data.source import Source
from minrisk._display import Report
from minrisk._errors import InputError, RowError
from minrisk._models.fit import Fit, losses_of
from minrisk._models.linear_choice import link_for, solve_linear
from minrisk._solvers.linear.links import LINKS
from minrisk._types import Data, Floats, NanPolicy
from minrisk.losses import Loss
from minrisk.losses._parse import LossLike


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LinearFit(Fit):
    """The best linear prediction under a loss: link(prediction) = `intercept` + X @ `coef`.

    `unique` is whether no other coefficients have the same risk, or None where that was not proved.
    """

    intercept: float
    coef: Floats
    link: str
    unique: bool | None
    rank: int  # Of the coded columns and the intercept together.
    has_intercept: bool
    coding: Coding
    # Predictions start from a point amid the data: an intercept far outside it would cancel their digits.
    origin: Floats
    at_origin: float
    frame_kind: FrameKind = "pandas"

    def __post_init__(self) -> None:
        for name in ("coef", "origin"):
            array = np.array(getattr(self, name), dtype=np.float64)
            array.setflags(write=False)
            object.__setattr__(self, name, array)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()  # Unpickled arrays are writable.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LinearFit) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        values = (getattr(self, field.name) for field in fields(self) if field.name != "frame_kind")
        return tuple(tuple(value) if isinstance(value, np.ndarray) else value for value in values)

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each coefficient: `column` for numbers, `column=level` for categories."""
        return self.coding.names

    @property
    def baselines(self) -> dict[str, Level]:
        """For each categorical column, the level that its coefficients are measured from."""
        return self.coding.baselines

    def predict(self, X: Data) -> Floats:
        """The prediction for each row, on y's scale; NaN where an input is missing."""
        design = self.coding.apply(X)
        parts = []
        for rows in cut(len(design), len(self.coef)):
            matrix = design[rows]
            if np.isinf(matrix).any():
                row, column = np.argwhere(np.isinf(matrix))[0]
                problem = f"is {matrix[row, column]}, but values must be finite; mend or remove the row"
                raise RowError(self.coding.sources[column], rows.start + int(row), problem)
            parts.append(self.predict_coded(matrix))
        return np.concatenate(parts)

    def predict_coded(self, matrix: Floats) -> Floats:
        """`predict` for rows that are already coded, with a column for each of `names`."""
        total = np.full(len(matrix), self.at_origin)
        with np.errstate(all="ignore"):
            # Column by column, since a matrix product's rounding depends on the rows around.
            for column, origin, coef in zip(matrix.T, self.origin, self.coef, strict=True):
                total += (column - origin) * coef
            return LINKS[self.link].inverse(total)

    def to_frame(self) -> Any:
        """A row for each `term`, the intercept first, with its `coef`."""
        terms, values = zip(*self._terms(), strict=True)
        return to_frame({"term": list(terms), "coef": list(values)}, self.frame_kind)

    def _terms(self) -> list[tuple[str, float]]:
        terms = list(zip(self.names, self.coef.tolist(), strict=True))
        return [("intercept", self.intercept), *terms] if self.has_intercept else terms

    def _report(self) -> Report:
        return side_by_side([self])

    def _remarks(self) -> list[str]:
        remarks = []
        if self.link != "identity":
            remarks.append(f"{self.link} link: the coefficients give the {self.link} of the prediction.")
        if self.rank < (count := len(self._terms())):
            remarks.append(
                f"not unique: the columns are dependent (rank {self.rank} of {count}); "
                "these are the smallest coefficients that give these predictions."
            )
        elif self.unique is False:
            remarks.append("not unique: a whole face of coefficients ties at this risk; this is one of them.")
        return remarks + super()._remarks()


def side_by_side(fits: Sequence[LinearFit], name: str = "") -> Report:
    """Fits of the same rows and columns under several losses, as one table."""
    first = fits[0]
    terms = zip(*(fit._terms() for fit in fits), strict=True)
    baselines = ", ".join(f"{column}={level}" for column, level in first.baselines.items())
    return Report(
        f"Best linear fit for {name + ', ' if name else ''}{first._rows_used()}",
        ["term", *(str(fit.loss) for fit in fits)],
        [
            *([pairs[0][0], *(value for _, value in pairs)] for pairs in terms),
            [""] * (len(fits) + 1),
            ["risk", *(fit.risk for fit in fits)],
            ["guarantee", *(fit.guarantee for fit in fits)],
        ],
        "<" + ">" * len(fits),
        [f"Baseline: {baselines}."] * bool(baselines)
        + [f"{fit.loss}: {remark}" for fit in fits for remark in fit._remarks()],
    )


@overload
def fit_linear(
    X: Data,
    y: Data,
    loss: LossLike = ...,
    *,
    intercept: bool = ...,
    link: str | None = ...,
    categorical: Any = ...,
    weights: Data = ...,
    nan_policy: NanPolicy = ...,
) -> LinearFit: ...
@overload
def fit_linear(
    X: Data,
    y: Data,
    loss: list[Any] | tuple[Any, ...],
    *,
    intercept: bool = ...,
    link: str | None = ...,
    categorical: Any = ...,
    weights: Data = ...,
    nan_policy: NanPolicy = ...,
) -> list[LinearFit]: ...
def fit_linear(
    X: Data,
    y: Data,
    loss: LossLike | Sequence[LossLike] = "squared",
    *,
    intercept: bool = True,
    link: str | None = None,
    categorical: Any = (),
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
) -> LinearFit | list[LinearFit]:
    """The linear function of `X` with the least average loss on `y`; for a list of losses, a list of fits.

    Text and categorical columns, and those named in `categorical`, get a coefficient for each level but the
    first. `link` is "identity", "log" or "logit"; by default, the loss's usual one.

    >>> fit = fit_linear([0, 1, 2, 3, 4, 5, 6], [1, 4, 4, 8, 9, 30, 12], "absolute")
    >>> fit.intercept, fit.coef, fit.unique
    (1.0, array([2.]), True)
    """
    if not isinstance(intercept, bool | np.bool_):
        raise InputError(f"intercept must be True or False, not {intercept!r:.50}")
    columns, coder = {"y": y, "weights": weights, "X": X}, _code
    if is_lazy(columns):
        from minrisk._models import lazy_linear

        columns = lazy_linear.open_linear(X, y, weights, categorical)
        coder = lazy_linear.code_lazily if is_lazy(columns) else _code
    coding, source = coder(columns, bool(intercept), categorical)
    rows = Rows(source, Screen(nan_policy, names=coding.sources))
    fits = fit_rows(rows, coding, losses_of(loss, rows), bool(intercept), link, frame_kind(X, y))
    return fits if isinstance(loss, list | tuple) else fits[0]


def _code(columns: dict[str, Data], intercept: bool, categorical: Any) -> tuple[Coding, Source]:
    X, y, weights = columns["X"], columns["y"], columns["weights"]
    require_no_times(y)
    source = MemorySource(as_column(y, "y"), None if weights is None else as_column(weights, "weights"))
    coding, coded = code(X, source, intercept=intercept, categorical=categorical)
    return coding, replace(source, X=coded)


def fit_rows(
    rows: Rows,
    coding: Coding,
    losses: Sequence[Loss],
    intercept: bool = True,
    link: str | None = None,
    kind: FrameKind = "pandas",
) -> list[LinearFit]:
    """A fit for each loss, on rows from any source whose X is already coded."""
    jobs = [(loss, link_for(loss, link)) for loss in losses]
    fits = []
    for (loss, name), (problem, solution) in zip(jobs, solve_linear(rows, jobs, intercept), strict=True):
        basis = problem.basis
        at_origin, coef = basis.coefficients(solution.point)
        fits.append(
            LinearFit(
                intercept=float(at_origin - basis.origin @ coef),
                coef=coef,
                link=name,
                unique=solution.unique if basis.rank == len(coef) + intercept else False,
                rank=basis.rank,
                has_intercept=intercept,
                coding=coding,
                origin=basis.origin,
                at_origin=at_origin,
                frame_kind=kind,
                loss=loss,
                risk=solution.risk,
                guarantee=solution.guarantee,
                gap=solution.gap,
                n=problem.rows.n,
                n_missing=problem.rows.n_missing,
            )
        )
    return fits
