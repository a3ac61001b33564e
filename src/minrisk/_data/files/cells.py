"""The cells of a column as a reader hands them over, and what can be told from one cell's text."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.files.numerals import read_numeral
from minrisk._data.files.times import read_time

# What other programs write for a missing number. In a column of keys these are keys like any other.
MISSING_WORDS = frozenset(
    {"NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "null", "None", "#N/A", "<NA>", "NaT", "\\N"}
)
PADDING = " \t\r\n\0\x1a\xa0\u2003\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Cells:
    """A row is in `text` if its code there is not -1, else in `values`, where NaN, NaT or a mask is empty."""

    values: NDArray[Any] | None = None
    text: Categories | None = None

    def __len__(self) -> int:
        return max(len(part) for part in (self.values, self.text) if part is not None)


def tidy(text: str) -> str:
    """Text without what a reader cannot see: the padding around it, and how its accents are stored."""
    bare = text.strip(PADDING)
    if not bare.isascii():
        return unicodedata.normalize("NFC", bare)
    return text if bare == text else bare  # A `Stored` number stays one.


def is_value(text: str) -> bool:
    """Whether tidy text is a number, a date or a duration."""
    return read_numeral(text) is not None or read_time(text) is not None


def quoted(text: str) -> str:
    """A cell as a message shows it."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def categories_of(texts: Sequence[str | None]) -> Categories:
    """Each distinct text once, so that it is parsed once."""
    seen: dict[Any, int] = {None: -1, "": -1}
    firsts = np.fromiter(map(seen.setdefault, texts, range(len(texts))), np.intp, len(texts))
    codes = np.append(np.cumsum(firsts == np.arange(len(texts))) - 1, -1).astype(np.int32)
    return Categories(codes[firsts], _objects(seen)[2:])


def relabel(column: Categories, labels: Sequence[str | None]) -> Categories:
    """The column under new labels, one for each old one. Equal labels merge, and empty ones are missing."""
    merged = categories_of([*labels, None])
    return Categories(merged.codes[column.codes], merged.labels)


def join_categories(parts: Sequence[Categories]) -> Categories:
    """Columns of text, end to end."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.labels) for part in parts)])
    codes = [np.where(p.codes < 0, -1, p.codes + start) for p, start in zip(parts, starts[:-1], strict=True)]
    labels = np.concatenate([part.labels for part in parts])
    return relabel(Categories(np.concatenate(codes), labels), labels.tolist())


def join_values(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Arrays, end to end, with their masks."""
    values = np.concatenate([np.ma.getdata(part) for part in parts])
    if not any(map(np.ma.is_masked, parts)):
        return values
    return np.ma.MaskedArray(values, np.concatenate([np.ma.getmaskarray(part) for part in parts]))


def filled_in(values: NDArray[Any]) -> NDArray[Any]:
    """Stored values as float64 with NaN, or as times with NaT, where they were masked."""
    typed: Any = values if values.dtype.kind in "mM" else values.astype(np.float64, copy=False)
    filled: NDArray[Any] = typed if type(typed) is np.ndarray else typed.filled(np.array(None, typed.dtype))
    return filled


def join_cells(batches: Sequence[Cells]) -> Cells:
    """The batches of one column, end to end."""
    if len(batches) == 1:
        return batches[0]
    values = [batch.values for batch in batches if batch.values is not None]
    if all(batch.text is None for batch in batches):
        return Cells(join_values(values))
    text = [
        Categories(np.full(len(batch), -1, np.int32), _objects(())) if batch.text is None else batch.text
        for batch in batches
    ]
    return Cells(join_values(values) if values else None, join_categories(text))


def _objects(items: Iterable[str]) -> NDArray[np.object_]:
    return np.fromiter(items, object)
