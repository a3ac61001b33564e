"""Group keys: one column or several, in any of the forms that users pass them."""

import datetime
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.columns import is_missing, library_of
from minrisk._data.labels import encode, factorize
from minrisk._errors import InputError
from minrisk._types import Data, Integers


def key_columns(by: Data, count: int | None = None) -> dict[str, Data]:
    """The key columns by name. `count` is how many there should be, where that is known."""
    if by is None or isinstance(by, str):
        raise InputError(f"by must be a list or a column of keys, such as frame[name], not {by!r:.50}")
    if isinstance(by, Mapping):
        named = list(by.items())
    elif library_of(by) == "pyarrow" and hasattr(by, "column_names"):
        named = list(zip(by.column_names, by.columns, strict=True))
    elif library_of(by) in ("pandas", "polars") and len(by.shape) == 2:
        named = list(by.items()) if library_of(by) == "pandas" else [(column.name, column) for column in by]
    else:
        named = [(getattr(column, "name", None), column) for column in _unnamed_columns(by, count)]
    if not named:
        raise InputError("by has no columns; give at least one column of keys")
    return dict(zip(key_names([name for name, _ in named]), (column for _, column in named), strict=True))


def key_names(titles: Sequence[Any]) -> list[str]:
    """A distinct name for each key column, from its own title if it has one."""
    names: list[str] = []
    for place, title in enumerate(titles, 1):
        name = ("group" if len(titles) == 1 else f"group_{place}") if title in (None, "") else str(title)
        names.append(f"{name}_{place}" if name in names else name)
    return names


def _unnamed_columns(by: Data, count: int | None) -> Sequence[Data]:
    if isinstance(by, np.ndarray) and by.ndim == 2:
        return list(by.T)
    if (
        not isinstance(by, list | tuple)
        or not by
        or isinstance(by[0], str | bytes)
        or not hasattr(by[0], "__len__")
    ):
        return [by]
    # Tuples are the keys of rows, as they are in a fit. So are lists that are too short to be columns.
    if isinstance(by[0], tuple) or (isinstance(by[0], list) and count not in (None, len(by))):
        if any(not isinstance(row, list | tuple) or len(row) != len(by[0]) for row in by):
            raise InputError(f"every row of by must have {len(by[0])} keys, as the first has")
        return [list(column) for column in zip(*by, strict=True)]
    return by


def combine(columns: Mapping[str, Data]) -> tuple[Integers, list[Categories]]:
    """A code for each row, in the order of the keys, and each column's label for each code.

    Codes may go unused. Code -1 is the last one, so that a lone column's own codes can serve.
    """
    coded = [encode(column, name) for name, column in columns.items()]
    if len({len(column) for column in coded}) > 1:
        lengths = ", ".join(
            f"{name} has {len(column):,}" for name, column in zip(columns, coded, strict=True)
        )
        raise InputError(f"the key columns must have equally many rows, but {lengths}")
    codes = coded[0].codes
    parts = [np.append(np.arange(len(coded[0].labels)), -1)]
    for column in coded[1:]:
        width = len(column.labels) + 1
        pairs = factorize(
            codes.astype(np.int64) % len(parts[0]) * width + column.codes.astype(np.int64) % width, "by"
        )
        earlier, latest = np.divmod(pairs.labels, width)
        codes, parts = (
            pairs.codes,
            [*(part[earlier] for part in parts), np.where(latest == width - 1, -1, latest)],
        )
    return codes, [Categories(part, column.labels) for part, column in zip(parts, coded, strict=True)]


def python_keys(keys: Sequence[Categories]) -> list[Any]:
    """Each row's key as Python values: a tuple where there are several columns, and None for missing."""
    columns = []
    for key in keys:
        labels = [*_python_values(key.labels), None]
        columns.append([labels[code] for code in key.codes.tolist()])
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))


def _python_values(labels: NDArray[Any]) -> list[Any]:
    if labels.dtype.kind in "mM" and np.datetime_data(labels.dtype)[0] == "ns":
        coarse = labels.astype(f"{labels.dtype.kind}8[us]")
        return list(coarse.tolist() if (coarse == labels).all() else labels)
    return list(labels.tolist())


def canonical(key: Any) -> Hashable:
    """The same value for all spellings of one key: a date is equal to its midnight in any library's type."""
    if type(key) in (int, str):
        return key  # type: ignore[no-any-return]
    if isinstance(key, tuple):
        return tuple(map(canonical, key))
    if is_missing(key):
        return None
    if isinstance(key, datetime.datetime) and key.tzinfo is not None:
        # In their own zone, Python equates the hours that autumn repeats.
        return key.astimezone(datetime.UTC)
    if isinstance(key, datetime.date | datetime.timedelta):
        convert: Any = np.datetime64 if isinstance(key, datetime.date) else np.timedelta64
        key = key.to_numpy() if hasattr(key, "to_numpy") else convert(key)
    if isinstance(key, np.datetime64 | np.timedelta64):
        seconds = key.astype(f"{key.dtype.kind}8[s]")
        return key.dtype.kind, int(seconds.view(np.int64)), int((key - seconds) // np.timedelta64(1, "ns"))
    return key  # type: ignore[no-any-return]
