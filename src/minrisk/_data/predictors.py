"""The columns of X, from a list, an array, a frame or a dict, and what kind each one is."""

import reprlib
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.columns import (
    Column,
    as_array,
    as_column,
    is_missing,
    library_of,
    only_column,
    package_of,
    read,
    require_in_memory,
)
from minrisk._data.times import as_times, holds_times
from minrisk._errors import InputError, RowError
from minrisk._types import Data

Measure: TypeAlias = Literal["numbers", "dates", "durations"]


class Predictors(NamedTuple):
    columns: dict[str, Data]
    named: bool  # Whether the names are the user's own.
    matrix: NDArray[Any] | None = None  # The same columns, where they came as one array of numbers.

    @property
    def size(self) -> int:
        return len(self.matrix if self.matrix is not None else next(iter(self.columns.values())))


def split(X: Data) -> Predictors:
    """X column by column, with nothing copied. Unnamed columns are x0, x1 and so on, or x if X is flat."""
    pairs = _named_columns(X)
    if pairs is None:
        return _split_array(X)
    if not pairs:
        raise InputError("X has no columns; give it at least one, or use fit_constant")
    columns = {str(name): _sized(values, str(name)) for name, values in pairs}
    if len(columns) < len(pairs):
        require_distinct([str(name) for name, _ in pairs])
    (first, size), *others = ((name, len(values)) for name, values in columns.items())
    for name, length in others:
        if length != size:
            raise InputError(f"{name} has {length:,} rows but {first} has {size:,}; rows pair up by position")
    return Predictors(columns, named=True)


def require_distinct(names: list[str]) -> None:
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InputError(
            f"the columns of X need distinct names, but {times} are called {name!r}; rename them"
        )


def require_no_times(y: Data) -> None:
    if holds_times(y):
        raise InputError(
            "a linear model needs y to be numbers, not dates or durations; convert y to seconds or days, "
            "or fit by group, which keeps their type"
        )


def holds_labels(values: Data, name: str) -> bool:
    """Whether a column is text or categorical. Text among numbers is a typing slip, and so is neither."""
    if isinstance(values, Categories):
        return True
    dtype = values.type if library_of(values) == "pyarrow" else getattr(values, "dtype", "")
    if getattr(dtype, "kind", "O") in "biufmM":
        return False
    if str(dtype).lower().startswith(("categor", "enum", "dictionary", "str", "large_str")):
        return True
    items = as_array(values, name)
    if items.dtype.kind != "O":
        return items.dtype.kind in "UST"
    texts = [isinstance(item, str) for item in items if isinstance(item, str) or not is_missing(item)]
    return bool(texts) and all(texts)


def measure_of(values: Data, name: str) -> Measure:
    values = values.labels if isinstance(values, Categories) else values
    if not holds_times(values):
        return "numbers"
    return "dates" if as_times(values, name).clock.dtype.kind == "M" else "durations"


def as_numbers(values: Data, name: str) -> Column:
    """A numeric predictor. Durations count in seconds, and dates in seconds since 1970."""
    if isinstance(values, Categories):
        try:
            return np.append(read(as_numbers(values.labels, name)), np.nan)[values.codes]
        except RowError as error:  # Its position is among the labels.
            raise RowError(name, int(np.argmax(values.codes == error.position)), error.problem) from None
    if holds_times(values):
        ticks, clock = as_times(values, name)
        return clock.seconds(ticks, 0)
    return as_column(values, name)


def _named_columns(X: Data) -> list[tuple[Any, Data]] | None:
    library = library_of(X)
    if isinstance(X, Mapping) or (library == "pandas" and X.ndim == 2):
        return list(X.items())
    if library == "polars" and hasattr(X, "get_columns"):
        return [(column.name, column) for column in X.get_columns()]
    if library == "pyarrow" and hasattr(X, "column_names"):
        return list(zip(X.column_names, X.columns, strict=True))
    if library in ("pandas", "polars") and getattr(X, "name", None) not in (None, ""):
        return [(X.name, X)]
    if isinstance(X, np.ndarray) and X.dtype.names:
        return [(name, X[name]) for name in X.dtype.names]
    return None


def _sized(values: Data, name: str) -> Data:
    is_column = isinstance(values, Categories) or library_of(values)
    return only_column(values, name) if is_column else as_array(values, name)


def _split_array(X: Data) -> Predictors:
    if isinstance(X, Categories) or library_of(X):
        return Predictors({"x": _sized(X, "X")}, named=False)
    if package_of(X) == "scipy":
        raise InputError("X must be dense, not a sparse matrix; pass X.toarray()")
    X = list(X) if isinstance(X, Iterator) else X
    require_in_memory(X, "X")
    try:
        array = X if np.ma.isMaskedArray(X) else np.asarray(X)
    except InputError:
        raise
    except ValueError:
        raise InputError(
            "every row of X must have the same number of values, but their lengths differ"
        ) from None
    if array.dtype.kind in "US" and isinstance(X, list | tuple):
        array = np.array(X, dtype=object)  # NumPy would turn the numbers among text into text.
    if array.ndim == 1:
        return Predictors({"x": array}, False, array[:, None] if array.dtype.kind in "biuf" else None)
    if array.ndim != 2:
        raise InputError(f"X must be a column, or a table with a row for each y, not {reprlib.repr(X)}")
    if not array.shape[1]:
        raise InputError("X has no columns; give it at least one, or use fit_constant")
    columns = {f"x{index}": column for index, column in enumerate(array.T)}
    return Predictors(columns, False, array if array.dtype.kind in "biuf" else None)
