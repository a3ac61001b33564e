"""How sure a fit is: an interval for the constant, for each group or for each coefficient."""

import numbers
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.columns import as_column
from minrisk._data.frames import FrameKind, frame_kind, to_frame
from minrisk._data.grouping import Grouping
from minrisk._data.keys import python_keys
from minrisk._data.memory import MemorySource
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._data.times import Clock
from minrisk._display import Printable, Report, count, digits_between, rows_used, show
from minrisk._errors import InputError
from minrisk._evaluate import choose
from minrisk._evaluate.bounds import Bounds, Doubt
from minrisk._evaluate.coefficients import terms_of
from minrisk._models.constant import ConstantFit, fit_question, own_value
from minrisk._models.group_fit import GroupFit
from minrisk._models.groups import fit_groups
from minrisk._models.linear import LinearFit, fit_linear
from minrisk._models.question import Question
from minrisk._models.target import Moments
from minrisk._types import Data, NanPolicy
from minrisk.losses import Loss
from minrisk.losses._parse import LossLike


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ConfidenceInterval(Printable):
    """A range for what a fit estimates: the best prediction for the population that the rows were drawn from.

    `estimate`, `low`, `high`, `standard_error` and `note` are single values for a constant. Otherwise they are
    arrays in the order of `names`: the groups' keys, or the terms with the intercept first. An end that the data
    cannot give is infinite (for times, missing), and `note` says why.
    """

    fit: ConstantFit | GroupFit | LinearFit
    level: float
    bounds: Bounds
    clock: Clock | None = None
    frame_kind: FrameKind = "pandas"

    def __post_init__(self) -> None:
        for array in self.bounds[:-1]:
            array.setflags(write=False)  # type: ignore[union-attr]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()  # Unpickled arrays are writable.

    @property
    def estimate(self) -> Any:
        return self._own(self._estimates())

    @property
    def low(self) -> Any:
        return self._own(self.bounds.low)

    @property
    def high(self) -> Any:
        return self._own(self.bounds.high)

    @property
    def standard_error(self) -> Any:
        """In y's units, or in seconds for times."""
        return self._own(self.bounds.standard_error)

    @property
    def note(self) -> Any:
        return self._own(self.bounds.note)

    @property
    def method(self) -> str:
        return self.bounds.method

    @property
    def loss(self) -> Loss:
        return self.fit.loss

    @property
    def n(self) -> int:
        return self.fit.n

    @property
    def n_missing(self) -> int:
        return self.fit.n_missing

    @property
    def names(self) -> tuple[Any, ...]:
        if isinstance(self.fit, LinearFit):
            return tuple(name for name, _ in self.fit._terms())
        return tuple(python_keys(self.fit.table.keys)) if isinstance(self.fit, GroupFit) else ()

    def to_frame(self) -> Any:
        """The keys or `term`, then `estimate`, `low`, `high`, `standard_error`, `n`, `method` and `note`."""
        columns = self._columns()
        if self.clock is not None:
            columns |= {name: self.clock.values(columns[name]) for name in ("estimate", "low", "high")}
        return to_frame(columns, self.frame_kind)

    def _estimates(self) -> Any:
        if isinstance(self.fit, LinearFit):
            return terms_of(self.fit)
        if isinstance(self.fit, GroupFit):
            return self.fit._columns()["value"]
        return np.array([self.fit.value if self.clock is None else self.clock.moment(self.fit.value)])

    def _own(self, column: Any) -> Any:
        clock = self.clock if column.dtype.kind in "mM" else None
        if isinstance(self.fit, ConstantFit):
            return own_value(column[0], clock)
        return column if clock is None else clock.values(column)

    def _labels(self) -> dict[str, Categories]:
        if isinstance(self.fit, GroupFit):
            return dict(zip(self.fit.names, self.fit.table.keys, strict=True))
        terms = np.array(self.names, dtype=object)
        return {"term": Categories(np.arange(len(terms)), terms)} if len(terms) else {}

    def _columns(self) -> dict[str, Any]:
        low, high, errors, notes, method = self.bounds
        results = {
            "estimate": self._estimates(),
            "low": low,
            "high": high,
            "standard_error": errors,
            "n": self.fit.table.n if isinstance(self.fit, GroupFit) else np.full(len(low), self.n),
            "method": np.full(len(low), method, dtype=object),
            "note": notes,
        }
        labels = self._labels().items()
        return {f"{name}_key" if name in (*results, "loss") else name: key for name, key in labels} | results

    def _report(self, name: str = "", most: int = 20) -> Report:
        labels = self._labels()
        keys = [key.decoded(slice(most), missing="(missing)") for key in labels.values()]
        columns = [column[:most] for column in (self._estimates(), *self.bounds[:-1])]
        lines = [
            [*(key[place] for key in keys), *self._cells(*entry)]
            for place, entry in enumerate(zip(*columns, strict=True))
        ]
        hidden = len(self.bounds.low) - most
        subject = "coefficients" if isinstance(self.fit, LinearFit) else self.loss.estimate
        return Report(
            f"{self.level * 100:.10g}% confidence interval for the {subject}{' of ' + name if name else ''}"
            f" under {self.loss}, {rows_used(self.n, self.n_missing)}",
            [*labels, "estimate", "low", "high", "standard error", ""],
            lines,
            "<" * len(keys) + ">>>><",
            [f"... and {hidden:,} more."] * (hidden > 0) + self._remarks(),
        )

    def _cells(self, estimate: Any, low: Any, high: Any, error: float, note: str) -> list[Any]:
        values = [own_value(value, self.clock) for value in (estimate, low, high)]
        digits = digits_between(*values[1:])
        return [*("none" if value is None else show(value, digits) for value in values), error, note]

    def _remarks(self) -> list[str]:
        remarks = [f"Method: {self.method}."]
        if self.method == "sandwich" and not choose.has_one_valley(self.loss):
            remarks.append(
                "This loss may not be convex: the interval ignores any rival minimum far from the fit."
            )
        if isinstance(self.fit, LinearFit) and self.fit.link != "identity":
            remarks.append(f"The coefficients give the {self.fit.link} of the prediction.")
        if self.clock is not None:
            remarks.append("Standard errors are in seconds.")
        if isinstance(self.fit, GroupFit):
            doubts = Counter(filter(None, self.bounds.note))
            remarks += [f"{count(times, 'group')}: {doubt}." for doubt, times in doubts.items()]
        return remarks


def confidence_interval(
    y: Data,
    loss: LossLike | Sequence[LossLike] = "squared",
    *,
    X: Data = None,
    by: Data = None,
    level: float = 0.95,
    seed: int = 0,
    intercept: bool = True,
    link: str | None = None,
    categorical: Any = (),
    min_rows: int = 1,
    weights: Data = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """A `ConfidenceInterval` for the best constant, each group of `by` or each coefficient of `X`.

    A list of losses gives a list. Rows are taken to be independent, and weights to be sampling weights: a
    row of weight 10 is still one observation. `seed` matters only where `method` is "bootstrap".

    >>> interval = confidence_interval([72, 90, 61, 85, 92, 75, 68, 79, 88], "absolute")
    >>> interval.low, interval.estimate, interval.high, interval.method
    (68.0, 79.0, 90.0, 'order statistics')
    """
    if not isinstance(level, numbers.Real) or not 0 < float(level) < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level!r:.50}")
    require_seed(seed)
    if X is not None and by is not None:
        raise InputError("X and by choose different models; give one, or put the groups in X as a category")
    question, level = Question.of(y, loss, weights, nan_policy), float(level)
    for each in question.losses:
        choose.require_regular(each)
    shared: dict[str, Any] = {"weights": question.weights, "nan_policy": nan_policy}
    losses, kind = list(question.losses), frame_kind(y)
    if isinstance(X, Iterator):
        X = list(X)
    if isinstance(by, Iterator):
        by = list(by)
    shared["weights"] = weights = list(weights) if isinstance(weights, Iterator) else weights
    with np.errstate(all="ignore"):
        if X is not None:
            lines = fit_linear(
                X, question.y, losses, intercept=intercept, link=link, categorical=categorical, **shared
            )
            design = lines[0].coding.apply(X, allow_unseen=True)
            source = MemorySource(as_column(question.y, "y"), question.weights, design)
            rows = Rows(source, Screen("omit")).gather()
            intervals = [
                ConfidenceInterval(
                    fit=fit,
                    level=level,
                    bounds=choose.for_line(fit, rows, level, seed),
                    frame_kind=fit.frame_kind,
                )
                for fit in lines
            ]
        elif by is not None:
            fits = fit_groups(question.y, by, losses, min_rows=min_rows, **shared)
            groups = _numbered(fits[0]._locate(by), len(fits[0]))
            intervals = [_for_constants(question, fit, groups, level, seed, fit.frame_kind) for fit in fits]
        else:
            groups = _numbered(np.zeros(question.size, dtype=np.intp), 1)
            intervals = [
                _for_constants(question, fit_question(question, each), groups, level, seed, kind)
                for each in losses
            ]
    return intervals if isinstance(loss, list | tuple) else intervals[0]


def require_seed(seed: int) -> None:
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r:.50}")


def _numbered(places: Any, size: int) -> Grouping:
    return Grouping(places, [Categories(np.arange(size), np.arange(size))])


def _for_constants(
    question: Question,
    fit: ConstantFit | GroupFit,
    groups: Grouping,
    level: float,
    seed: int,
    kind: FrameKind,
) -> ConfidenceInterval:
    target = question.target(fit.loss)
    values = fit.table.values if isinstance(fit, GroupFit) else np.array([fit.value])
    y, clock = target.column, None
    if isinstance(target, Moments):
        ticks, clock = target.times
        origins = (values if isinstance(fit, GroupFit) else np.array([clock.moment(fit.value)])).view(
            np.int64
        )
        y = clock.seconds(ticks, origins[groups.places])
        # The fit was rounded to a tick, which for whole days is coarse beside its error.
        values = fit_groups(
            y, groups.places, fit.loss, weights=question.weights, nan_policy="omit"
        ).table.values
    block = MemorySource(y, question.weights).block()
    rows = groups.scatter(block, Screen("omit").usable(block)[0])
    bounds = choose.for_groups(rows, fit.loss, values, level, seed)
    if isinstance(fit, GroupFit):
        bounds = bounds.unbounded(fit.table.pooled, Doubt.POOLED)
    if clock is not None:
        outward = 0.49 * clock.tick[0] / clock.tick[1]  # Rounding must not shorten the interval.
        low, high = (
            clock.ticks(end, origins).view(clock.dtype)
            for end in (bounds.low - outward, bounds.high + outward)
        )
        bounds = bounds._replace(low=low, high=high)
    return ConfidenceInterval(fit=fit, level=level, bounds=bounds, clock=clock, frame_kind=kind)
