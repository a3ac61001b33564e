"""Keys and labels of any kind, coded as small integers."""

import operator
from collections.abc import Callable
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.columns import array_of, is_missing, library_of, only_column, present
from minrisk._data.hashing import distinct
from minrisk._data.memory import cut
from minrisk._data.times import as_times, zone_of
from minrisk._errors import InputError
from minrisk._threads import parallel_map
from minrisk._types import Data, Integers

_FEW = 300_000  # Rows below which NumPy and Python finish before Numba has loaded.

_Bytes = tuple[NDArray[np.uint8], Integers]  # Values end to end, and where each starts.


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
    if zone_of(values) is not None:
        return encode_times(values, name)
    coded = _by_its_library(values)
    return _encode_array(values, name) if coded is None else coded


def encode_times(values: Data, name: str) -> Categories:
    """Dates or durations, with labels in their owner's type and time zone."""
    ticks, clock = as_times(values, name)
    coded = factorize(ticks.view(clock.dtype), name)
    return Categories(coded.codes, clock.objects(coded.labels))


def _encode_array(values: Data, name: str) -> Categories:
    array, missing = present(values, name)
    if array.dtype.kind in "iu":
        coded = _encode_integers(array)
    elif array.dtype.kind in "OT" or (array.dtype.kind in "US" and len(array) < _FEW):
        coded = _encode_objects(array, name)
    else:
        coded = _encode_by_sorting(array)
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

    def bytes_of(rows: slice) -> _Bytes:
        part = np.ascontiguousarray(array[rows])
        return part.view(np.uint8), np.arange(len(part) + 1) * part.itemsize

    codes, firsts = _hashed(len(array), bytes_of)
    labels, ranks = np.unique(array[firsts], return_inverse=True)
    return Categories(_recoded(codes, ranks), labels)


def _hashed(size: int, bytes_of: Callable[[slice], _Bytes]) -> tuple[Integers, Integers]:
    """A code for each row, and a row that has each code. Each thread gives a value a code of its own."""
    shares = cut(size, most=size)
    codes, firsts = zip(*parallel_map(lambda rows: distinct(*bytes_of(rows)), shares), strict=True)
    for later, start in zip(codes[1:], np.cumsum(list(map(len, firsts))), strict=False):
        later += np.int32(start)
    rows = [first + share.start for first, share in zip(firsts, shares, strict=True)]
    return np.concatenate(codes), np.concatenate(rows)


def _encode_objects(array: NDArray[Any], name: str) -> Categories:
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
    """Typed columns are coded where they live, without a Python object for each row."""
    library = library_of(values)
    dtype = getattr(values, "type" if library == "pyarrow" else "dtype", "")
    kind = str(dtype).lower()
    if library == "pandas" and kind == "category":
        return Categories(array_of(values).codes, np.array(array_of(values).categories))
    if library == "pandas" and "str" in kind and getattr(dtype, "storage", None) == "pyarrow":
        return _by_its_library(array_of(values).__arrow_array__())
    if library == "pandas" and kind.startswith(("period", "date32", "timestamp", "duration", "decimal")):
        codes, found = array_of(values).factorize()
        inner = _encode_array(found, "the keys")
        return Categories(_recoded(codes, inner.codes), inner.labels)
    if library in ("polars", "pyarrow") and kind.startswith("decimal") and len(values):
        return _by_its_library((values.to_arrow() if library == "polars" else values).dictionary_encode())
    if library == "polars" and kind.startswith("enum"):
        return Categories(
            values.to_physical().cast(int).fill_null(-1).to_numpy(), values.dtype.categories.to_numpy()
        )
    if library == "pyarrow" and kind.startswith("dictionary"):
        return _from_dictionary(values.combine_chunks() if hasattr(values, "chunks") else values)
    if library == "pyarrow" and kind in ("string", "large_string") and 0 < len(values) < _FEW:
        return _by_its_library(values.dictionary_encode())
    if library not in ("polars", "pyarrow") or len(values) < _FEW:
        return None
    if library == "polars" and kind.startswith("categorical"):
        return _by_its_library(values.to_arrow())
    return _from_text(values) if kind in ("string", "large_string", "string_view") else None


def _from_dictionary(values: Data) -> Categories:
    codes = values.indices.cast("int32").fill_null(-1).to_numpy()
    if values.type.ordered:
        return Categories(codes, values.dictionary.to_numpy(zero_copy_only=False))
    inner = encode(values.dictionary.to_numpy(zero_copy_only=False), "the dictionary")
    return Categories(_recoded(codes, inner.codes), inner.labels)


def _from_text(values: Data) -> Categories:
    codes, firsts = _hashed(len(values), lambda rows: _bytes_of_text(_in_arrow(values[rows])))
    candidates = _in_arrow(
        values[firsts] if library_of(values) == "polars" else _in_arrow(values).take(firsts)
    )
    merged, firsts = distinct(*_bytes_of_text(candidates))
    labels = candidates.take(firsts)
    order = _text_order(labels)[: len(labels) - labels.null_count]
    ranks = np.full(len(labels), -1)
    ranks[order] = np.arange(len(order))
    return Categories(_recoded(codes, ranks[merged]), labels.take(order).to_numpy(zero_copy_only=False))


def _text_order(text: Data) -> Integers:
    """With nulls last. Eight bytes past the shared prefix sort as a number, far faster than text does."""
    import pyarrow.compute as pc

    ends = pc.min_max(text.cast("large_binary")).as_py()
    shared = sum(takewhile(bool, map(operator.eq, ends["min"] or b"", ends["max"] or b"")))
    data, offsets = _bytes_of_text(text)
    starts = offsets[:-1] + shared
    windows = np.lib.stride_tricks.sliding_window_view(np.append(data, np.zeros(shared + 8, np.uint8)), 8)
    words = (windows[starts] * (np.arange(8) < (offsets[1:] - starts)[:, None])).view(">u8").ravel()
    words = np.where(text.is_null().to_numpy(zero_copy_only=False), np.iinfo(np.uint64).max, words)
    order = np.argsort(words)
    repeats = np.diff(words[order]) == 0
    tied = np.append(repeats, False) | np.append(False, repeats)
    order[tied] = order[tied][pc.sort_indices(text.take(order[tied])).to_numpy()]
    return order


def _in_arrow(text: Data) -> Data:
    text = (text.to_arrow() if library_of(text) == "polars" else text).cast("large_string")
    if hasattr(text, "chunks"):
        return text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    return text


def _bytes_of_text(text: Data) -> _Bytes:
    if text.null_count:
        text = text.cast("large_binary").fill_null(b"\xff")  # No text has this byte.
    _, offsets, data = text.buffers()
    return np.frombuffer(data or b"", np.uint8), np.frombuffer(offsets, np.int64)[text.offset :][
        : len(text) + 1
    ]
