"""Arrow's arrays as NumPy's. Arrow's own `to_numpy` would import pandas, which outlasts most reading."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories


def dtype_of(kind: Any) -> np.dtype[Any] | None:
    """NumPy's type for an Arrow type, if it has one. Times with a zone are in UTC."""
    from pyarrow import types

    if types.is_integer(kind) or types.is_floating(kind):
        letter = "f" if types.is_floating(kind) else "i" if types.is_signed_integer(kind) else "u"
        return np.dtype(f"{letter}{kind.byte_width}")
    if types.is_timestamp(kind) or types.is_duration(kind):
        return np.dtype(f"{'M' if types.is_timestamp(kind) else 'm'}8[{kind.unit}]")
    return np.dtype("M8[D]") if types.is_date32(kind) else np.dtype(bool) if types.is_boolean(kind) else None


def values_of(array: Any) -> NDArray[Any]:
    """A view where that is possible, masked where the array has nulls."""
    dtype = dtype_of(array.type)
    assert dtype is not None
    if not len(array):
        return np.empty(0, dtype)
    valid, data = array.buffers()
    rows = slice(array.offset, array.offset + len(array))
    if dtype.kind == "b":
        values: NDArray[Any] = _bits(data)[rows]
    else:
        stored = np.frombuffer(data, np.int32 if dtype == "M8[D]" else dtype, rows.stop)
        values = stored[rows].astype(dtype, copy=False)
    return np.ma.MaskedArray(values, ~_bits(valid)[rows]) if array.null_count else values


def text_of(array: Any) -> Categories:
    """Text as codes, in order of appearance, which spares making a Python string for every row."""
    coded = array.dictionary_encode()
    labels = np.fromiter(coded.dictionary.to_pylist(), object)
    codes = np.ma.filled(values_of(coded.indices), -1)
    if (filled := labels != "").all():
        return Categories(codes, labels)
    return Categories(np.append(np.where(filled, np.cumsum(filled) - 1, -1), -1)[codes], labels[filled])


def _bits(buffer: Any) -> NDArray[np.bool_]:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little").view(bool)
