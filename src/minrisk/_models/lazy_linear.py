"""The coded rows of a linear model whose columns are never all in memory."""

from collections.abc import Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.columns import as_column, read
from minrisk._data.design import MOST_COLUMNS, Coding, chosen_names, typed_columns, used_levels
from minrisk._data.memory import MemorySource
from minrisk._data.parts import Part, Parts, PartSource, parts_of
from minrisk._data.parts.levels import Levels
from minrisk._data.predictors import require_no_times, split
from minrisk._data.scan import ScannedColumn, opened
from minrisk._errors import InputError
from minrisk._models.lazy_target import weights_in
from minrisk._types import Data

# For each column of X: its levels, or None if it holds a number.
_Found: TypeAlias = dict[str, Levels | None]


def open_linear(X: Data, y: Data, weights: Data, categorical: Any) -> dict[str, Data]:
    """The arguments, with scanned columns read as their roles demand."""
    names = [X.name] if isinstance(X, ScannedColumn) else list(map(str, X)) if isinstance(X, Mapping) else []
    keys = chosen_names(categorical, names) if names else set()
    return opened(
        {"y": y, "weights": weights, "X": X},
        lambda argument, name: "measure" if argument != "X" else "key" if name in keys else "feature",
    )


def code_lazily(columns: dict[str, Data], intercept: bool, categorical: Any) -> tuple[Coding, PartSource]:
    """`design.code` for lazy arguments. Text or categories cost a pass, to find their levels."""
    parts = parts_of(columns)
    if "X" not in (empty := parts.empty()):
        raise InputError("X has no columns; give it at least one, or use fit_constant")
    require_no_times(empty["y"])
    # A list shows its columns and their types only in its rows.
    predictors = split(columns["X"] if isinstance(columns["X"], list | tuple) else empty["X"])
    chosen = chosen_names(categorical, list(predictors.columns))
    kinds = {getattr(getattr(each, "dtype", None), "kind", "O") for each in predictors.columns.values()}
    levels = _levels(parts, chosen) if chosen or kinds - set("biufmM") else {}
    coding = Coding.of(predictors, levels, intercept)
    return coding, PartSource(parts, partial(_convert, coding))


def _levels(parts: Parts, chosen: set[str]) -> dict[str, Any]:
    found = parts.fold(partial(_levels_in, chosen), _merge)
    # With no row to use, one stand-in level lets the screen say why.
    return {
        name: None if each is None else each.labels() if any(each.used.values()) else [""]
        for name, each in found.items()
    }


def _levels_in(chosen: set[str], part: Part) -> _Found:
    predictors = split(part["X"])
    columns = typed_columns(predictors, chosen)
    levels = used_levels(columns, MemorySource(as_column(part["y"], "y"), weights_in(part)))
    found: _Found = {}
    for name, column in columns.items():
        if isinstance(column, Categories):
            found[name] = Levels.of(predictors.columns[name], levels[name])
        else:  # A part whose cells are all missing does not show what the column holds.
            found[name] = Levels({}) if np.isnan(read(column)).all() else None
    return found


def _merge(first: _Found, second: _Found) -> _Found:
    pairs = ((name, levels, second[name]) for name, levels in first.items())
    return {name: a and b and a.merge(b, name, MOST_COLUMNS) for name, a, b in pairs}


def _convert(coding: Coding, part: Part) -> MemorySource:
    matrix = None if any(term.levels for term in coding.terms) else split(part["X"]).matrix
    # A level that the coding lacks is only in rows that the screen drops.
    X = coding.apply(part["X"], allow_unseen=True) if matrix is None else matrix
    return MemorySource(as_column(part["y"], "y"), weights_in(part), X)
