"""Result tables in the caller's kind of frame."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.columns import library_of
from minrisk._errors import require
from minrisk._types import Data

FrameKind: TypeAlias = Literal["pandas", "polars", "pyarrow"]


def frame_kind(*inputs: Data) -> FrameKind:
    """The library of the first input that has frames, or else pandas."""
    kinds: tuple[FrameKind, ...] = ("pandas", "polars", "pyarrow")
    return next((kind for values in inputs for kind in kinds if library_of(values) == kind), "pandas")


def to_frame(columns: Mapping[str, Any], kind: FrameKind) -> Any:
    """A new frame that holds copies of lists, NumPy arrays or `Categories`."""
    library = require(kind, "pandas")
    plain = {name: _plain(column, kind) for name, column in columns.items()}
    return library.table(plain) if kind == "pyarrow" else library.DataFrame(plain)


def _plain(column: Any, kind: FrameKind) -> Any:
    if isinstance(column, Categories):
        column = column.decoded()
        if kind != "pandas" and column.dtype.kind == "f":
            column = np.where(np.isnan(column), None, column)  # Here NaN is a value, and None is missing.
    if not isinstance(column, np.ndarray):
        return column
    if (
        kind == "polars"
        and column.dtype.kind in "mM"
        and np.datetime_data(column.dtype)[0] not in ("ms", "us", "ns")
    ):
        return column.copy() if column.dtype == "M8[D]" else column.astype(f"{column.dtype.kind}8[ms]")
    return column.tolist() if column.dtype.kind == "O" and kind != "pandas" else column.copy()
