"""Turn a column's cells into keys or labels, which keep their spelling unless one of them has two."""

import operator
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.files.cells import Cells, join_categories, join_values, quoted, relabel, tidy
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.spellings import plain_spelling, spelled_alike
from minrisk._data.files.table import name_key
from minrisk._data.files.writing import cell_texts

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,18}")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def read_keys(parts: Sequence[Cells], options: ReadOptions) -> Categories:
    """One column from its cells in each file, with its labels in order."""
    stored = [part.values for part in parts if part.values is not None]
    if len(stored) == len(parts) and len({values.dtype for values in stored}) == 1 and not options.missing:
        return distinct(join_values(stored))
    files = [_tidied(as_text(part), options) for part in parts]
    text = join_categories(spelled_alike(files, options.date_order))
    labels = _retyped(text.labels)
    order: Any = (  # Python sorts its own strings far faster than NumPy does.
        sorted(range(len(labels)), key=labels.tolist().__getitem__)
        if labels.dtype == object
        else labels.argsort()
    )
    ranks = np.full(len(labels) + 1, -1, np.int32)
    ranks[order] = np.arange(len(labels))
    return Categories(ranks[text.codes], labels[order])


def lookalikes(keys: Categories) -> str:
    """Two labels, if there are any, that may be one typed in two ways, such as 'West' and 'WEST.'."""
    seen: dict[str, str] = {}
    if keys.labels.dtype.kind == "O" and len(keys.labels) <= 1000:  # More are codes, not typed words.
        for label in keys.labels:
            plain = plain_spelling(label) or name_key(label).rstrip(".")
            if (other := seen.setdefault(plain, label)) != label:
                return f"{quoted(other)} and {quoted(label)}"
    return ""


def distinct(values: NDArray[Any]) -> Categories:
    data = np.ma.getdata(values)
    present = ~np.ma.getmaskarray(values) & (data == data)
    codes = np.full(len(data), -1, np.int32)
    labels, codes[present] = np.unique(data[present], return_inverse=True)
    return Categories(codes, labels)


def as_text(cells: Cells) -> Categories:
    if cells.values is None:
        assert cells.text is not None
        return cells.text
    column = distinct(cells.values)
    return relabel(column, cell_texts(column.labels))


def _tidied(text: Categories, options: ReadOptions) -> Categories:
    declared = {tidy(word).casefold() for word in options.missing}
    labels = [None if declared and t.casefold() in declared else str(t) for t in map(tidy, text.labels)]
    return text if all(map(operator.is_, labels, text.labels)) and all(labels) else relabel(text, labels)


def _retyped(labels: NDArray[Any]) -> NDArray[Any]:
    if len(labels) and all(map(_WHOLE.fullmatch, labels)):
        with suppress(OverflowError):
            return labels.astype(np.int64)
    if len(labels) and all(map(_DAY.fullmatch, labels)):
        with suppress(ValueError):
            return labels.astype("datetime64[D]")
    return labels
