"""The result of `confidence_interval`."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.frames import FrameKind, to_frame
from minrisk._data.keys import python_keys
from minrisk._data.times import Clock
from minrisk._display import Printable, Report, count, digits_between, rows_used, show
from minrisk._evaluate import choose
from minrisk._evaluate.bounds import Bounds
from minrisk._evaluate.line import terms_of
from minrisk._models.constant import ConstantFit, own_value
from minrisk._models.group_fit import GroupFit
from minrisk._models.linear import LinearFit
from minrisk.losses import Loss


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ConfidenceInterval(Printable):
    """A range for what a fit estimates: the best prediction for the population that the rows were drawn from.

    `estimate`, `low`, `high`, `standard_error` and `note` are single values for a constant. Otherwise they
    are arrays in the order of `names`: the groups' keys, or the terms with the intercept first. An end that
    the data cannot give is infinite (for times, missing), and `note` says why.
    """

    fit: ConstantFit | GroupFit | LinearFit
    level: float
    bounds: Bounds
    clock: Clock | None = None
    frame_kind: FrameKind = "pandas"

    def __post_init__(self) -> None:
        for array in self.bounds[:-1]:
            array.setflags(write=False)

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
            return ("intercept",) * self.fit.has_intercept + self.fit.names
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
