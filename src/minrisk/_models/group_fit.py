"""The result of a per-group fit: columns that read like a mapping."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.frames import FrameKind, to_frame
from minrisk._data.grouping import Grouping
from minrisk._data.keys import canonical, combine, key_columns, python_keys
from minrisk._data.times import Clock
from minrisk._display import Report, count, show, show_interval
from minrisk._errors import InputError, RowError
from minrisk._models.constant import ConstantFit, own_value
from minrisk._models.fit import Fit
from minrisk._solvers.solution import GUARANTEES
from minrisk._types import Data, Flags, Floats, Integers


class GroupTable(NamedTuple):
    """A line for each group. Group i's own minimisers are `ends[first[i] : first[i + 1]]`."""

    keys: tuple[Categories, ...]
    values: NDArray[Any]
    ends: NDArray[Any]
    first: Integers
    risk: Floats
    guarantee: Integers  # Places in GUARANTEES.
    gap: Floats  # NaN for None.
    n: Integers
    n_missing: Integers
    pooled: Flags


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class GroupFit(Fit, Mapping[Any, ConstantFit]):
    """The best constant for each group: `fit[key]` is a `ConstantFit`, and `risk` is over all rows.

    Keys are in order, with None for a missing one; several key columns make tuples.
    """

    names: tuple[str, ...]  # Of the key columns.
    overall: ConstantFit
    min_rows: int
    table: GroupTable
    clock: Clock | None = None
    frame_kind: FrameKind = "pandas"

    def __post_init__(self) -> None:
        keys, *columns = self.table
        for array in (*columns, *(key.codes for key in keys), *(key.labels for key in keys)):
            array.setflags(write=False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_places"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def __len__(self) -> int:
        return len(self.table.n)

    def __iter__(self) -> Iterator[Any]:
        return iter(python_keys(self.table.keys))

    def __getitem__(self, key: Any) -> ConstantFit:
        try:
            return self._fit_at(self._places[canonical(key)])
        except KeyError:
            raise KeyError(key) from None

    def predict(self, by: Data, *, unseen: Literal["raise", "overall"] = "raise") -> NDArray[Any]:
        """Each row's group constant. A new key is an error, unless `unseen="overall"`."""
        if unseen not in ("raise", "overall"):
            raise InputError(f'unseen must be "raise" or "overall", not {unseen!r:.50}')
        places = self._locate(by, strict=unseen == "raise")
        values = self._with_overall(self.table.values, self.overall.value)
        return (values if self.clock is None else self.clock.values(values))[places]

    def to_frame(self) -> Any:
        """A row for each group: the keys, `value`, `low`, `high`, `risk`, `n`, `n_missing` and `pooled`."""
        columns = self._columns()
        if self.clock is not None:
            columns |= {name: self.clock.values(columns[name]) for name in ("value", "low", "high")}
        return to_frame(columns, self.frame_kind)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {canonical(key): place for place, key in enumerate(self)}

    def _locate(self, by: Data, *, strict: bool = False) -> Integers:
        """Each row's place among the groups, or -1 where its key is new."""
        columns = key_columns(by, len(self.names))
        if set(self.names) <= set(columns):
            columns = {name: columns[name] for name in self.names}
        elif len(columns) != len(self.names) or set(columns) & set(self.names):
            raise InputError(
                f"the groups are by {', '.join(self.names)}, but by has {', '.join(columns):.200}"
            )
        grouping = Grouping(*combine(columns))
        keys = python_keys(grouping.keys)
        places = np.array([self._places.get(canonical(key), -1) for key in keys], dtype=np.intp)[
            grouping.places
        ]
        if strict and (places < 0).any():
            row = int(places.argmin())
            problem = f"is {keys[grouping.places[row]]!r:.100}, a key that the fit has not seen"
            raise RowError(self.names[0], row, f'{problem}; unseen="overall" gives it the overall constant')
        return places

    def _with_overall(self, column: NDArray[Any], overall: Any) -> NDArray[Any]:
        """The column with `overall` for the pooled groups, and once more at the end."""
        if self.clock is not None:
            overall = self.clock.moment(overall)
        filled = np.concatenate([column, column[:1]])
        filled[np.append(self.table.pooled, True)] = overall
        return filled

    def _columns(self) -> dict[str, Any]:
        table, (low, high) = self.table, self.overall.minimizers[0]
        results = {
            "value": self._with_overall(table.values, self.overall.value)[:-1],
            "low": self._with_overall(table.ends[table.first[:-1], 0], low)[:-1],
            "high": self._with_overall(table.ends[table.first[:-1], 1], high)[:-1],
        } | {name: getattr(table, name) for name in ("risk", "n", "n_missing", "pooled")}
        names = [f"{name}_key" if name in (*results, "loss") else name for name in self.names]
        return dict(zip(names, table.keys, strict=True)) | results

    def _fit_at(self, place: int) -> ConstantFit:
        table, value, minimizers = self.table, self.overall.value, self.overall.minimizers
        if not table.pooled[place]:
            value = own_value(table.values[place], self.clock)
            intervals = table.ends[table.first[place] : table.first[place + 1]]
            minimizers = tuple(
                (own_value(low, self.clock), own_value(high, self.clock)) for low, high in intervals
            )
        return ConstantFit(
            value=value,
            minimizers=minimizers,
            pooled=bool(table.pooled[place]),
            loss=self.loss,
            risk=float(table.risk[place]),
            guarantee=GUARANTEES[table.guarantee[place]],
            gap=None if np.isnan(table.gap[place]) else float(table.gap[place]),
            n=int(table.n[place]),
            n_missing=int(table.n_missing[place]),
        )

    def _report(self, name: str = "", most: int = 20) -> Report:
        keys = [key.decoded(slice(most), missing="(missing)") for key in self.table.keys]
        lines = [
            [*(key[place] for key in keys), *_cells(self._fit_at(place))] for place in range(len(keys[0]))
        ]
        remarks = [f"... and {count(len(self) - most, 'more group')}."] if len(self) > most else []
        remarks.append(
            f"Risk {show(self.risk)} ({self.guarantee}), against {show(self.overall.risk)} for one constant."
        )
        if pooled := int(self.table.pooled.sum()):
            rule = "no usable rows" if self.min_rows == 1 else f"fewer than {self.min_rows} rows"
            remarks.append(f"{count(pooled, 'group')} with {rule}: the overall constant stands in.")
        return Report(
            f"Best constant{' for ' + name if name else ''} in {count(len(self), 'group')} under {self.loss}"
            f" ({self.loss.estimate}), {self._rows_used()}",
            [*self.names, "value", "risk", "rows", ""],
            lines,
            "<" * len(keys) + ">>><",
            remarks + (self._remarks() if self.overall.guarantee == self.guarantee else []),
        )


def _cells(fit: ConstantFit) -> list[Any]:
    intervals = [show_interval(*interval) for interval in fit.minimizers[:4]] + ["..."] * (
        len(fit.minimizers) > 4
    )
    tied = len(intervals) > 1 or fit.minimizers[0][0] != fit.minimizers[0][1]
    notes = ["overall constant"] if fit.pooled else [f"ties: {', '.join(intervals)}"] if tied else []
    notes += [f"{fit.n_missing:,} missing"] if fit.n_missing else []
    return [fit._shown_value(), fit.risk if fit.n else "", f"{fit.n:,}", "; ".join(notes)]
