"""Keys and labels of any kind, coded as small integers."""

import functools
import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.columns import is_missing, library_of, only_column, present
from minrisk._data.memory import cut
from minrisk._errors import InputError
from minrisk._threads import parallel_map
from minrisk._types import Data, Integers


def factorize(values: Data, name: str) -> Categories:
    """The labels that occur, sorted or in a categorical's own order, and each row's code."""
    coded = encode(values, name)
    occurs = np.zeros(len(coded.labels) + 1, dtype=bool)
    occurs[coded.codes] = True
    if occurs[:-1].all():
        return coded
    return Categories(_recoded(coded.codes, np.cumsum(occurs[:-1]) - 1), coded.labels[occurs[:-1]])


def encode(values: Data, name: str) -> Categories:
    """Like `factorize`, but labels may go unused, so small integers and categoricals need no copy."""
    if isinstance(values, Categories):
        return values
    values = only_column(values, name)
    if (coded := _by_its_library(values)) is not None:
        return coded
    array, missing = present(values, name)
    if array.dtype.kind in "iu":
        coded = _encode_integers(array)
    else:
        coded = _encode_objects(array, name) if array.dtype.kind in "OUST" else _encode_by_sorting(array)
    if missing is None:
        return coded
    codes = np.full(len(missing), -1)
    codes[~missing] = coded.codes
    return Categories(codes, coded.labels)


def _recoded(codes: Integers, new: Integers) -> Integers:
    """`new[codes]`, where -1 stays -1."""
    table, recoded = np.append(new, -1).astype(np.int32), np.empty(len(codes), dtype=np.int32)
    parallel_map(lambda rows: table.take(codes[rows], out=recoded[rows], mode="wrap"), cut(len(codes)))
    return recoded


def _encode_integers(array: NDArray[Any]) -> Categories:
    if not len(array):
        return Categories(np.empty(0, dtype=np.intp), array.copy())
    ends = parallel_map(lambda rows: (array[rows].min(), array[rows].max()), cut(len(array), 4))
    low, high = int(min(end[0] for end in ends)), int(max(end[1] for end in ends))
    if high - low > len(array) + 1000 or high >= 2**63:
        return _encode_by_sorting(array)
    start = 0 if 0 <= low <= 1000 else low
    as_they_are = start == 0 and array.dtype in (np.int32, np.int64)
    codes = array if as_they_are else np.subtract(array, start, dtype=np.int64, casting="unsafe")
    return Categories(codes, (np.arange(high - start + 1) + start).astype(array.dtype))


def _encode_by_sorting(array: NDArray[Any]) -> Categories:
    if array.dtype.kind in "mMb":
        coded = _encode_integers(array.view(f"i{array.itemsize}"))
        return Categories(coded.codes, coded.labels.view(array.dtype))
    if len(array) < _FEW:
        labels, codes = np.unique(array, return_inverse=True)
        return Categories(codes, labels)
    from minrisk._data.hashing import distinct_words

    # Adding zero turns -0.0 into 0.0, so that equal values have equal bits.
    words = (array + 0).astype(f"{array.dtype.kind}8", copy=False).view(np.uint64)
    return _from_first_rows(array, *distinct_words(words[:, None]))


_FEW = 500_000  # Rows below which NumPy finishes before Numba has loaded.


def _from_first_rows(array: NDArray[Any], codes: Integers, first_rows: Integers) -> Categories:
    labels, ranks = np.unique(array[first_rows], return_inverse=True)
    return Categories(_recoded(codes, ranks), labels)


def _encode_objects(array: NDArray[Any], name: str) -> Categories:
    if array.dtype.kind in "US" and array.itemsize % 4 == 0 and len(array) >= _FEW:
        from minrisk._data.hashing import distinct_words

        words = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), -1)
        return _from_first_rows(array, *distinct_words(words))
    items = array.tolist()
    try:
        seen = [label for label in dict.fromkeys(items) if not is_missing(label)]
    except TypeError as error:
        raise InputError(f"{name} must hold numbers, text or dates, but it has an {error}") from None
    try:
        seen.sort()
    except TypeError:  # Numbers among text, say.
        seen.sort(key=lambda label: (type(label).__name__, str(label)))
    ranks = _Ranks(zip(seen, range(len(seen)), strict=True))
    codes = np.fromiter(map(ranks.__getitem__, items), dtype=np.intp, count=len(items))
    return Categories(codes, np.fromiter(seen, dtype=object, count=len(seen)))


class _Ranks(dict[Any, int]):
    def __missing__(self, label: object) -> int:
        return -1


def _by_its_library(values: Data) -> Categories | None:
    """Text and categoricals are coded where they live, without a Python object for each row."""
    library = library_of(values)
    kind = str(getattr(values, "type" if library == "pyarrow" else "dtype", "")).lower()
    if library == "pandas" and kind == "category":
        values = getattr(values, "array", values)
        return Categories(values.codes, np.array(values.categories))
    if library == "pandas" and hasattr(getattr(values, "array", values), "__arrow_array__") and "str" in kind:
        if "pyarrow" not in (getattr(values.dtype, "storage", None), kind[-8:-1]):
            return None
        return _from_arrow(importlib.import_module("pyarrow").array(values))
    if library == "pyarrow" and kind.startswith(("string", "large_string", "dictionary")):
        return _from_arrow(values)
    if library == "polars" and kind.startswith(("string", "categorical", "enum")):
        return _from_polars(values)
    return None


def _from_arrow(values: Data) -> Categories:
    import pyarrow as pa
    import pyarrow.compute as pc

    ordered = pa.types.is_dictionary(values.type) and values.type.ordered
    pieces = parallel_map(lambda rows: pc.dictionary_encode(values[rows]), _halves(len(values)))
    chunks = [chunk for piece in pieces for chunk in getattr(piece, "chunks", [piece])]
    whole = pa.chunked_array(chunks, pieces[0].type).combine_chunks()
    codes, labels = whole.indices.cast(pa.int32()).fill_null(-1).to_numpy(), whole.dictionary
    if pa.types.is_string_view(labels.type):
        labels = labels.cast(pa.large_string())
    order = np.arange(len(labels)) if ordered else pc.sort_indices(labels).to_numpy()
    order = order[pc.is_valid(labels).to_numpy(zero_copy_only=False)[order]]
    ranks = np.full(len(labels), -1)
    ranks[order] = np.arange(len(order))
    return Categories(_recoded(codes, ranks), labels.take(order).to_numpy(zero_copy_only=False))


def _from_polars(values: Data) -> Categories:
    import polars as pl

    if not isinstance(values.dtype, pl.Enum):
        cast = functools.partial(pl.Series.cast, dtype=pl.Enum(values.unique().cast(str).drop_nulls().sort()))
        values = pl.concat(parallel_map(lambda rows: cast(values[rows]), _halves(len(values))))
    return Categories(
        values.to_physical().cast(pl.Int32).fill_null(-1).to_numpy(), values.dtype.categories.to_numpy()
    )


def _halves(size: int) -> list[slice]:
    return cut(size, most=size)
