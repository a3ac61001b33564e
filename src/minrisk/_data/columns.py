"""Columns of any library, read as float64 a slice at a time, with NaN where a value is missing."""

import numbers
import reprlib
import sys
from collections.abc import Iterator, Mapping, Set
from decimal import Decimal
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._errors import InputError, RowError
from minrisk._types import Data, Flags, Floats, Integers

_NUMERIC = "biuf"
_LIBRARIES = ("pandas", "polars", "pyarrow")
_TAKE_LAZY = "fit_constant, fit_groups, fit_linear, risk, risk_slope and mean_loss"


class Column(Protocol):
    """Numbers that can be sliced or picked from. A NumPy array of numbers is one."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice | Integers, /) -> Any: ...


class Lazy:
    """A column of a file, which NumPy may not gather."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        raise self.refusal("a column")

    @staticmethod
    def refusal(name: str) -> InputError:
        return InputError(
            f"{name} is streamed from a large file, but this needs it in memory; load it or a sample of it."
            f" Only {_TAKE_LAZY.replace('fit_groups, ', '')} work in passes"
        )


def package_of(value: object) -> str:
    """The package that made `value`, found without importing it."""
    return type(value).__module__.partition(".")[0]


def library_of(values: Data) -> str:
    """The library of a pandas, Polars or Arrow column or frame. Their queries and scalars have none."""
    package, kind = package_of(values), type(values)
    holds_rows = package in _LIBRARIES and hasattr(kind, "__len__")
    return package if holds_rows and (hasattr(kind, "shape") or hasattr(kind, "__array__")) else ""


def is_dask(values: Data) -> bool:
    return type(values).__module__.startswith("dask")


def is_lazy(values: Data) -> bool:
    """Whether this is a scanned column or a Dask collection, or a mapping with one among its columns."""
    if type(values) is np.ndarray or values is None:
        return False
    if isinstance(values, Lazy) or is_dask(values):
        return True
    return isinstance(values, Mapping) and any(map(is_lazy, values.values()))


def require_in_memory(values: Data, name: str) -> None:
    """NumPy would gather a whole Dask collection without a word, and makes nonsense of a query."""
    if package_of(values) in (*_LIBRARIES, "duckdb", "_duckdb") and not library_of(values):
        raise InputError(
            f"{name} must hold values, but it is a {type(values).__name__}; pass a column or a frame,"
            " and run a query first, as with .collect() or .df()"
        )
    inside = values.values() if isinstance(values, dict) else values[:1] if type(values) is list else ()
    if is_dask(values) or any(map(is_dask, inside)):
        raise InputError(
            f"{name} is a Dask collection, but this needs it in memory; call .compute() on it or on a sample."
            f" Only {_TAKE_LAZY} leave the rows on the workers"
        )


def array_of(values: Data) -> Data:
    """The array inside a pandas Series or Index, which has no index to get in the way."""
    return getattr(values, "array", values)


def as_column(values: Data, name: str) -> Column:
    """A checked view of the user's column. Typed columns are neither copied nor converted here."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in _NUMERIC:
        return values
    if isinstance(values, _Foreign):
        return values
    values = only_column(values, name)
    if library_of(values) == "pandas":
        values = np.asarray(values) if isinstance(values.dtype, np.dtype) else array_of(values)
    if library_of(values) and _is_numeric(values):
        return _Foreign(values)
    if (floats := _decimals_as_floats(values)) is not None:
        return _Foreign(floats)
    array = as_array(values, name)
    return array if array.dtype.kind in _NUMERIC else _parse_objects(array, name)


def as_array(values: Data, name: str) -> NDArray[Any]:
    """The user's column as a one-dimensional NumPy array of whatever it holds."""
    if isinstance(values, Iterator):
        values = list(values)
    require_in_memory(values, name)
    if values is None or isinstance(values, str | bytes | Mapping | Set | numbers.Number):
        raise InputError(f"{name} must be a list or a column of values, not {reprlib.repr(values)}")
    if library_of(values) == "pyarrow":
        values = values.to_numpy(zero_copy_only=False)
    elif isinstance(values, Categories):
        values = values.decoded()
    try:
        array: NDArray[Any] = np.asanyarray(values)
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{name} must be one column, but its rows are lists of unequal lengths") from None
    # NumPy turns the numbers among text into text, and rounds very large integers among other numbers.
    if isinstance(values, list | tuple) and (
        array.dtype.kind in "US" or (array.dtype.kind == "f" and (np.abs(array) >= 2**53).any())
    ):
        array = np.array(values, dtype=object)
    if not np.ma.isMaskedArray(array):
        array = np.asarray(array)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"{name} must be one column, but its shape is {array.shape}; pick one, or flatten it"
        )
    return array


def read(column: Column, rows: slice | Integers = slice(None)) -> Floats:
    """Some rows as contiguous float64: a view where they already are. Read-only, so kernels compile once."""
    values = column[rows]
    if type(values) is not np.ndarray:
        values = values.astype(np.float64).filled(np.nan)
    floats: Floats = np.ascontiguousarray(values, dtype=np.float64).view()
    floats.setflags(write=False)
    return floats


def is_missing(value: object) -> bool:
    """Whether one Python object is a library's spelling of a missing value."""
    if value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | Decimal | np.generic) and bool(value != value)


def present(values: Data, name: str) -> tuple[NDArray[Any], Flags | None]:
    """A column's values in their own type, and flags for any missing rows that were left out of them.

    Arrays of Python objects keep their missing values: see `is_missing`.
    """
    library = library_of(values)
    if library == "pandas" and not isinstance(values.dtype, np.dtype):
        missing = np.asarray(values.isna())
        return np.asarray(values[~missing]), missing if missing.any() else None
    if library in ("polars", "pyarrow") and (
        values.null_count() if library == "polars" else values.null_count
    ):
        missing = as_array(values.is_null(), name)
        values = values.drop_nulls() if library == "polars" else values.drop_null()
        array, also = present(values, name)
        missing = missing.copy()
        missing[~missing] = False if also is None else also
        return array, missing
    array = as_array(values, name)
    if array.dtype.kind not in "fmM" and not np.ma.isMaskedArray(array):
        return array, None
    data = np.ma.getdata(array)
    missing = np.ma.getmaskarray(array) | (data != data if array.dtype.kind in "fmM" else False)
    return (data[~missing], missing) if missing.any() else (data, None)


def holds_numbers(values: Data) -> bool:
    """Whether a column may be numbers, as far as its type tells."""
    values = only_column(values, "y")
    return _is_numeric(values) if library_of(values) else not isinstance(values, Categories)


def only_column(frame: Data, name: str) -> Data:
    """The column itself, if it came as a frame of one column."""
    if not library_of(frame) or len(getattr(frame, "shape", ())) != 2:
        return frame
    if frame.shape[1] != 1:
        raise InputError(f"{name} must be one column, but it is a frame of {frame.shape[1]}; pick one")
    if library_of(frame) == "pandas":
        return frame.iloc[:, 0]
    return frame.to_series() if library_of(frame) == "polars" else frame.column(0)


def _parse_objects(array: NDArray[Any], name: str) -> Floats:
    values = list(array) if array.dtype.kind in "mM" else array.tolist()
    if others := {kind for kind in set(map(type, values)) if kind is not type(None) and not _is_real(kind)}:
        for position in [position for position, value in enumerate(values) if type(value) in others]:
            if not is_missing(values[position]):
                shown = reprlib.repr(values[position])
                raise RowError(name, position, f"is {shown}, not a real number; convert the column")
            values[position] = None
    try:
        return np.array(values, dtype=np.float64)
    except OverflowError:
        sizes = (0 if is_missing(value) else abs(value) for value in values)
        position = next(position for position, size in enumerate(sizes) if size > sys.float_info.max)
        raise RowError(name, position, "is too large for float64; rescale the column") from None


def _is_real(kind: type) -> bool:
    return issubclass(kind, numbers.Real | Decimal | np.bool_) and not issubclass(kind, np.timedelta64)


def _decimals_as_floats(values: Data) -> Data:
    """A typed column of decimals, cast by its library. Only by way of text do they round correctly."""
    if library_of(values) == "pandas" and hasattr(values.dtype, "pyarrow_dtype"):
        values = values.__arrow_array__()
    if library_of(values) == "polars" and values.dtype.is_decimal():
        return values.cast(str).cast(float)
    if library_of(values) == "pyarrow" and str(values.type).startswith("decimal"):
        return values.cast("string").cast("float64")
    return None


def _is_numeric(values: Data) -> bool:
    if library_of(values) == "pyarrow":
        import pyarrow.types as types

        return bool(types.is_floating(values.type) or types.is_integer(values.type))
    if library_of(values) == "polars":
        return bool(values.dtype.is_numeric()) and not values.dtype.is_decimal()
    return values.dtype.kind in _NUMERIC


class _Foreign:
    """A Polars, Arrow or pandas extension column, whose nulls and chunks are resolved slice by slice."""

    def __init__(self, values: Data) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, rows: slice | Integers) -> Any:
        values, library = self._values, library_of(self._values)
        if library == "pandas":
            return values[rows].to_numpy(dtype=np.float64, na_value=np.nan)
        if library == "polars":
            return values[rows].cast(float).to_numpy()
        part = values[rows] if isinstance(rows, slice) else values.take(rows)
        return part.to_numpy(zero_copy_only=False)
