"""Fits and their intervals as JSON records, text and tables for a file."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import minrisk
from minrisk._data.categories import Categories
from minrisk._models.constant import ConstantFit, side_by_side

_SHARED = ("loss", "risk", "guarantee", "gap", "n", "n_missing")
_BOUNDS = ("low", "high", "standard_error", "note")


def text(fits: Sequence[Any], name: str, most: int) -> str:
    """`most` is the number of groups to list."""
    if isinstance(fits[0], ConstantFit):
        return side_by_side(fits, name).text()
    if isinstance(fits[0], minrisk.GroupFit):
        return "\n\n".join(fit._report(name, most).text() for fit in fits)
    from minrisk._models import linear

    return linear.side_by_side(fits, name).text()


def records(fit: Any, interval: Any = None) -> Iterator[dict[str, Any]]:
    """One record for a constant or a line, and one for each group."""
    bounds = {} if interval is None else {field: getattr(interval, field) for field in _BOUNDS}

    def with_interval(record: dict[str, Any], bounds: dict[str, Any]) -> dict[str, Any]:
        return (
            record | {"interval": bounds | {"level": interval.level, "method": interval.method}}
            if bounds
            else record
        )

    if isinstance(fit, ConstantFit):
        yield with_interval(_record(fit, "value", "minimizers"), bounds)
    elif isinstance(fit, minrisk.GroupFit):
        for place, key in enumerate(fit):
            keys = dict(zip(fit.names, key if len(fit.names) > 1 else [key], strict=True))
            record = {"group": keys} | _record(fit._fit_at(place), "value", "minimizers", "pooled")
            yield with_interval(record, {field: column[place] for field, column in bounds.items()})
    else:
        record = _record(fit, "intercept", "coef", "names", "baselines", "link", "unique")
        record["coef"] = dict(zip(fit.names, fit.coef, strict=True))
        by_term = {field: dict(zip(interval.names, column, strict=True)) for field, column in bounds.items()}
        yield with_interval(record, by_term)


def _record(fit: Any, *fields: str) -> dict[str, Any]:
    return {field: getattr(fit, field) for field in ("loss", *fields, *_SHARED)}


def table(fits: Sequence[Any], intervals: Sequence[Any]) -> dict[str, Any]:
    """The fits' tables, one under another."""
    tables = [_table(fit, interval) for fit, interval in zip(fits, intervals, strict=True)]
    return {name: _stack([each[name] for each in tables]) for name in tables[0]}


def _table(fit: Any, interval: Any) -> dict[str, Any]:
    if isinstance(fit, minrisk.LinearFit):
        terms, values = zip(*fit._terms(), strict=True)
        columns = {"term": np.array(terms, dtype=object), "coef": np.array(values)}
    else:
        columns = fit._columns()
    if interval is not None:
        bounds = interval._columns()
        columns |= {f"interval_{field}": bounds[field] for field in (*_BOUNDS, "method")}
    size = len(next(iter(columns.values())))
    return {
        "loss": Categories(np.zeros(size, dtype=np.intp), np.array([str(fit.loss)], dtype=object))
    } | columns


def _stack(parts: list[Any]) -> Any:
    if not isinstance(parts[0], Categories):
        return np.concatenate(parts)
    starts = np.cumsum([0, *(len(part.labels) for part in parts[:-1])])
    codes = [
        np.where(part.codes < 0, -1, part.codes + start) for part, start in zip(parts, starts, strict=True)
    ]
    return Categories(np.concatenate(codes), np.concatenate([part.labels for part in parts]))
