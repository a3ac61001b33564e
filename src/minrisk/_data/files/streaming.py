"""`read_columns` in bounded memory: the same values and the same errors, with the columns left on disk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.files import parquet
from minrisk._data.files.cells import Cells
from minrisk._data.files.columns import ADVICE, Role, join_measures, note_lookalikes
from minrisk._data.files.keys import distinct, read_keys
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.records import ParquetTable
from minrisk._data.files.spill import Spill, Spilled, SpilledCells
from minrisk._data.files.streamed import Run, StreamedColumn
from minrisk._data.files.survey import BatchReader
from minrisk._data.files.table import Request, Table
from minrisk._data.progress import progress
from minrisk._errors import InputError

MOST_LABELS = 2**22
MOST_GROUP_ROWS = 2**22  # Larger row groups are not decoded whole: they are spilled, like text.


class _Measures(NamedTuple):
    runs: list[Run]
    examples: NDArray[Any]  # A few values, which show the type.


def stream_columns(
    tables: Sequence[Table], wanted: Sequence[tuple[str, Role]], options: ReadOptions, *, shared: bool = False
) -> tuple[list[StreamedColumn], list[int]]:
    """The wanted columns and the number of rows from each table. `shared` columns are for Dask's workers."""
    streamer = _Streamer(options, shared)
    by_table = [streamer.read(table, wanted) for table in tables]
    columns, counts = [], []
    for (name, _), parts in zip(wanted, zip(*by_table, strict=True), strict=True):
        if all(isinstance(part, _Measures) for part in parts):
            runs, labels = [part.runs for part in parts], None
            dtype = join_measures(name, tables, [part.examples for part in parts]).dtype
        else:
            cells = [
                streamer.cells(table, [Request(table.find(name))])[0] if isinstance(part, _Measures) else part
                for table, part in zip(tables, parts, strict=True)
            ]
            (runs, labels), dtype = streamer.keys(name, tables, cells), np.dtype(np.int32)
        columns.append(StreamedColumn([run for each in runs for run in each], dtype, labels, shared, tables))
        counts = [sum(run.stop for run in each) for each in runs]
    return columns, counts


@dataclass
class _Streamer:
    options: ReadOptions
    shared: bool

    @cached_property
    def _raw(self) -> Spill:
        return Spill()

    @cached_property
    def _parsed(self) -> Spill:
        return Spill(self.shared)

    def cells(self, table: Table, requests: Sequence[Request]) -> list[SpilledCells]:
        return table.read(requests, partial(SpilledCells, self._raw))

    def read(self, table: Table, wanted: Sequence[tuple[str, Role]]) -> list[_Measures | SpilledCells]:
        """Measures, and the cells of the columns that are keys."""
        columns = [(table.find(name), role) for name, role in wanted]
        readers = {
            place: BatchReader(table, column, self.options, ADVICE.get(role, ""))
            for place, (column, role) in enumerate(columns)
            if role != "key"
        }
        parts: dict[int, Any] = {
            place: found for place, reader in readers.items() if (found := self._in_place(table, reader))
        }
        requests = {
            place: readers[place].request if place in readers else Request(column)
            for place, (column, _) in enumerate(columns)
            if place not in parts
        }
        batches = self.cells(table, list(requests.values())) if requests else []
        for place in requests:
            cells, role = batches.pop(0), columns[place][1]
            parts[place] = cells if role == "key" else self._convert(table, readers[place], role, cells)
        return [parts[place] for place in range(len(columns))]

    def keys(
        self, name: str, tables: Sequence[Table], cells: Sequence[SpilledCells]
    ) -> tuple[list[list[Run]], NDArray[Any]]:
        """Each table's codes, and the labels of them all."""
        found = [_distinct_cells(name, each) for each in cells]
        keys = read_keys(found, self.options)
        note_lookalikes(tables[0], name, keys)
        codes, runs = iter(keys.codes.tolist()), []
        for table, batches, own in zip(tables, cells, found, strict=True):
            labels = own.values if own.text is None else own.text.labels
            assert labels is not None
            code_of = dict(zip(labels.tolist(), codes, strict=False))
            recoded = (
                np.array([*map(code_of.__getitem__, each.labels.tolist()), -1], np.int32)[each.codes]
                for each in map(_as_categories, batches)
            )
            runs.append(self._store(table, recoded))
        return runs, keys.labels

    def _in_place(self, table: Table, reader: BatchReader) -> _Measures | None:
        """A Parquet column that needs no parsing is read afresh on each pass."""
        if not isinstance(table, ParquetTable) or self.options.missing:
            return None
        name, dtype = table.stored.get(reader.request.column, ("", None))
        if dtype is None or max(sizes := parquet.group_sizes(table.unpacked), default=0) > MOST_GROUP_ROWS:
            return None
        if dtype.kind in "iuf" and dtype.itemsize == 8:  # For the note on numbers that lose digits.
            reader.read(Cells(parquet.recorded_extremes(table.unpacked, name)))
        groups = [(parquet.RowGroup(table.unpacked, name, group), size) for group, size in enumerate(sizes)]
        runs = [Run(group, 0, size) for group, size in groups if size]
        return _Measures(runs, reader.read(Cells(np.zeros(len(runs[:1]), dtype))))

    def _convert(
        self, table: Table, reader: BatchReader, role: Role, cells: SpilledCells
    ) -> _Measures | SpilledCells:
        as_text = Request(reader.request.column)
        with progress(f"checking column {table.names[as_text.column]!r}"):
            if role != "measure" and cells.has_text and sum(map(reader.lead_of_words, cells)) > 0:
                # Labels that were converted as numbers have lost their spelling.
                lost = any(each.values is not None and np.ma.count(each.values) for each in cells)
                return self.cells(table, [as_text])[0] if lost else cells
            if not reader.survey(cells):
                reader.survey(cells := self.cells(table, [as_text])[0])
            examples = reader.settle()
            return _Measures(self._store(table, map(reader.read, cells)), examples)

    def _store(self, table: Table, batches: Iterable[NDArray[Any]]) -> list[Run]:
        stamp = table.stamp
        return [Run(Spilled.of(each, self._parsed, stamp), 0, len(each)) for each in batches if len(each)]


def _as_categories(cells: Cells) -> Categories:
    if cells.text is not None:
        return cells.text
    assert cells.values is not None
    return distinct(cells.values)


def _distinct_cells(name: str, batches: SpilledCells) -> Cells:
    """Each of a column's cells once, still as text or still as stored."""
    seen: dict[Any, None] = {}
    dtype = np.dtype(object)
    for labels in (each.labels for each in map(_as_categories, batches)):
        seen |= dict.fromkeys(labels.tolist())
        dtype = labels.dtype if len(labels) else dtype
        if len(seen) > MOST_LABELS:
            raise InputError(f"column {name!r} has over {MOST_LABELS:,} labels, too many to stream.")
    labels = np.array(list(seen), dtype)
    return Cells(text=Categories(np.arange(len(labels)), labels)) if dtype.kind == "O" else Cells(labels)
