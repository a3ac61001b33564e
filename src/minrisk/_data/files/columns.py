"""Read named columns from one table or several, each as its role demands."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.files.cells import Cells
from minrisk._data.files.keys import lookalikes, read_keys
from minrisk._data.files.measures import MeasureReader
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.table import Request, Table
from minrisk._errors import InputError

Column: TypeAlias = NDArray[Any] | Categories
# A measure is numbers, dates or durations. So is a feature or a label, unless most of its cells are words.
Role: TypeAlias = Literal["measure", "key", "feature", "label"]

ADVICE = {"feature": " If the column holds categories, name it with --categorical."}
_KINDS = {"f": "numbers", "M": "dates", "m": "durations"}


def read_columns(
    tables: Sequence[Table], wanted: Sequence[tuple[str, Role]], options: ReadOptions
) -> tuple[list[Column], list[int]]:
    """The wanted columns, with the tables' rows end to end, and the number of rows from each table."""
    by_table = [_read_table(table, wanted, options) for table in tables]
    columns: list[Column] = []
    for (name, _), parts in zip(wanted, zip(*by_table, strict=True), strict=True):
        if any(isinstance(part, Cells) for part in parts):
            cells = [
                part if isinstance(part, Cells) else table.cells([Request(table.find(name))])[0]
                for table, part in zip(tables, parts, strict=True)
            ]
            columns.append(keys := read_keys(cells, options))
            note_lookalikes(tables[0], name, keys)
        else:
            columns.append(join_measures(name, tables, parts))
    return columns, [len(parts[0]) for parts in by_table]


def note_lookalikes(table: Table, name: str, keys: Categories) -> None:
    if pair := lookalikes(keys):
        table.notes.append(f"Column {name!r} has both {pair}, which were kept apart.")


def _read_table(
    table: Table, wanted: Sequence[tuple[str, Role]], options: ReadOptions
) -> list[NDArray[Any] | Cells]:
    """Measures, and the cells of the columns that are keys."""
    indexes = [table.find(name) for name, _ in wanted]
    readers = [
        None if role == "key" else MeasureReader(table, index, options, ADVICE.get(role, ""))
        for index, (_, role) in zip(indexes, wanted, strict=True)
    ]
    requests = [r.request if r else Request(index) for r, index in zip(readers, indexes, strict=True)]
    parts: list[NDArray[Any] | Cells] = []
    for cells, reader, (_, role) in zip(table.cells(requests), readers, wanted, strict=True):
        if reader is None:
            parts.append(cells)
        elif role != "measure" and reader.lead_of_words(cells) > 0:
            # Labels that were converted as numbers have lost their spelling.
            lost = cells.values is not None and np.ma.count(cells.values) > 0
            parts += table.cells([Request(reader.request.column)]) if lost else [Cells(text=cells.text)]
        else:
            parts.append(reader.read(cells))
    return parts


def join_measures(name: str, tables: Sequence[Table], parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if len(parts) == 1:
        return parts[0]
    used = [(table, part) for table, part in zip(tables, parts, strict=True) if not np.isnan(part).all()]
    kinds = {_KINDS[part.dtype.kind]: table.source for table, part in used}
    if len(kinds) > 1:
        found = " but ".join(f"{kind} in {source}" for kind, source in kinds.items())
        raise InputError(f"column {name!r} holds {found}. It must be of one kind in every file.")
    dtype = np.result_type(*(part for _, part in used)) if used else np.dtype(float)
    joined = []
    for table, part in zip(tables, parts, strict=True):
        empty = np.isnan(part).all()
        joined.append(np.full(len(part), None, dtype) if empty else part.astype(dtype, copy=False))
        if not empty and not np.array_equal(joined[-1].astype(part.dtype), part, equal_nan=True):
            raise InputError(f"column {name!r} of {table.source} has dates too far off to join with {dtype}.")
    return np.concatenate(joined)
