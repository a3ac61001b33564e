"""Read a column of keys as the keys that a model knows, which may be of any type."""

import numbers
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.files.cells import MISSING_WORDS, Cells, relabel, tidy
from minrisk._data.files.keys import as_text
from minrisk._data.files.measures import TRUTHS, MeasureReader
from minrisk._data.files.numerals import LARGEST_WHOLE, read_numeral
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.spellings import plain_spelling
from minrisk._data.files.table import Request, Table
from minrisk._data.files.times import read_time
from minrisk._display import show


def match_keys(table: Table, column: int, known: Sequence[Any], options: ReadOptions) -> Categories:
    """Each cell as the known key that it stands for, or else as its own text."""
    text, keys = as_text(table.cells([Request(column)])[0]), _Keys(known)
    declared = {tidy(word).casefold() for word in options.missing} | {""}
    absent = [tidy(cell).casefold() in declared or keys.is_missing(cell) for cell in text.labels]
    if any(absent):
        text = relabel(text, np.where(absent, np.array(None), text.labels).tolist())
    if not all(map(keys.spelled.__contains__, text.labels)) and keys.times:
        # The reader of measures settles the order of day and month, or asks.
        times = MeasureReader(table, column, options).read(Cells(text=text))
        if times.dtype.kind in "mM":
            text = as_text(Cells(times))
            return _with(text, [keys.times.get(_instant(cell), cell) for cell in text.labels])
    mark = options.decimal or table.shown_mark or "."
    return _with(text, [keys.find(cell, mark) for cell in text.labels])


def _with(text: Categories, labels: list[Any]) -> Categories:
    return Categories(text.codes, np.fromiter(labels, dtype=object))


def _instant(text: str) -> tuple[bool, int] | None:
    """Whether this is a duration, and its nanoseconds; a date is the same as its midnight in UTC."""
    time = read_time(text)
    return (time.kind == "duration", time.readings[""]) if time and "" in time.readings else None


def _spelling(key: Any) -> str:
    if isinstance(key, str | int | float):
        return str(key)
    if isinstance(key, bytes):
        return key.decode(errors="replace")
    is_time = isinstance(key, np.datetime64 | np.timedelta64) or hasattr(key, "total_seconds")
    return show(key) if is_time else str(key)


def _plain(text: str) -> str:
    return plain_spelling(text) or text


class _Keys:
    """The known keys by their spelling and, where that fails, by what they mean."""

    def __init__(self, known: Sequence[Any]) -> None:
        self._known = known
        # Of the text "7" and the number 7, a cell is the text.
        self.spelled = {_spelling(key): key for key in known} | {k: k for k in known if isinstance(k, str)}

    def find(self, cell: str, mark: str) -> Any:
        if cell in self.spelled:
            return self.spelled[cell]
        cell = tidy(cell)
        if (plain := _plain(cell)) in self._plainly:
            return self._plainly[plain]
        numeral = read_numeral(cell)
        number: Any = numeral.value(mark) if numeral else TRUTHS.get(cell.lower())
        if number is not None and abs(number) >= LARGEST_WHOLE:
            with suppress(ArithmeticError):
                number = Decimal(cell)  # A float would confuse neighbouring identifiers.
        return self.numbers.get(number, cell)

    def is_missing(self, cell: str) -> bool:
        """NA is a key like any other, except among numbers and times."""
        return cell not in self.spelled and tidy(cell) in MISSING_WORDS and bool(self.numbers or self.times)

    @cached_property
    def _plainly(self) -> dict[str, Any]:
        found: dict[str, list[Any]] = {}
        for text, key in self.spelled.items():
            found.setdefault(_plain(tidy(text)), []).append(key)
        return {text: keys[0] for text, keys in found.items() if len(keys) == 1}

    @cached_property
    def numbers(self) -> dict[Any, Any]:
        keys: list[Any] = [key for key in self._known if isinstance(key, numbers.Real | Decimal)]
        near: dict[Any, Any] = {float(key): key for key in keys if isinstance(key, Decimal)}
        with np.errstate(over="ignore"):
            floats = [key for key in keys if isinstance(key, float)]
            if np.array_equal(narrow := np.array(floats, dtype=np.float32), floats):
                near |= dict(zip(map(float, narrow.astype(str)), floats, strict=True))  # A file says 0.1.
        return near | {key: key for key in keys}

    @cached_property
    def times(self) -> dict[Any, Any]:
        """Empty unless every key is a date or a duration, or is spelled as one."""
        found = {}
        for text, key in self.spelled.items():
            if (instant := _instant(text)) is None:
                return {}
            found[instant] = key
        return found if len(found) == len(self.spelled) else {}
