"""Write a table out again as it came in, row for row, with more columns on its right."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.files import sql
from minrisk._data.files.atomic import replacing
from minrisk._data.files.cells import categories_of
from minrisk._data.files.delimited import DelimitedTable, read_lines
from minrisk._data.files.grid import GridTable, tidy_row
from minrisk._data.files.keys import _as_text
from minrisk._data.files.layout import Row
from minrisk._data.files.records import ParquetTable
from minrisk._data.files.separators import ONE_COLUMN, split_rows
from minrisk._data.files.table import Request, Table
from minrisk._data.files.writing import _SEPARATORS, _inert, _spreadsheet_texts, write_table
from minrisk._display import printable
from minrisk._types import Integers

Added = Mapping[str, Categories]


class _Line(NamedTuple):
    """A row of a delimited file exactly as it was typed, less its line ending."""

    text: str
    width: int


class Extension:
    """A table's rows, including those of empty cells, which readers pass over.

    `positions` gives each row's position among the rows that readers see, or -1.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.positions: Integers
        if isinstance(table, GridTable):
            data = np.fromiter((number for number, _ in table._data()), dtype=np.intp)
            self._numbers = np.union1d(data, _empty_rows(table, data.max(initial=0)))
            self.positions = np.where(np.isin(self._numbers, data), np.searchsorted(data, self._numbers), -1)
        else:
            self.positions = np.arange(len(table.cells([Request(0)])[0]))

    def write(self, added: Added, path: str | None, decimal: str | None = None) -> None:
        """To a file in the format that its suffix names, or else to standard output as delimited text."""
        own = self.table._separator if isinstance(self.table, DelimitedTable) else ONE_COLUMN
        separator = "," if own in (ONE_COLUMN, " ") else own
        if path is not None and (suffix := Path(path).suffix.lower()) not in _SEPARATORS:
            return self._write_typed(added, path)
        if path is not None and suffix != ".txt" and (own, suffix) != (";", ".csv"):
            separator = _SEPARATORS[suffix]
        lines = self._lines(added, separator, separator == own, decimal or self.table.shown_mark or ".")
        if path is None:
            return _print(lines)
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            return file.writelines(line + "\n" for line in lines)

    def _lines(self, added: Added, separator: str, as_typed: bool, mark: str) -> Iterator[str]:
        table, join = self.table, _joiner(separator)
        columns = [_texts(column, mark) for column in added.values()]
        new = chain([list(map(_inert, added))], zip(*columns, strict=True))
        if not isinstance(table, DelimitedTable):
            # Text that was inert in a workbook or a typed file must not become a formula.
            rows = ([*map(_inert, row), *cells] for row, cells in zip(self._rows(), new, strict=True))
            return map(join, rows)
        if not as_typed:
            return (join([*row, *cells]) for row, cells in zip(self._rows(), new, strict=True))
        old = list(self._chosen(_typed_lines(table), _Line(join(table.names), len(table.names))))
        width = max(len(table.names), max(line.width for line in old))
        return (
            line.text + separator * (width - line.width) + join(["", *cells])
            for line, cells in zip(old, new, strict=True)
        )

    def _rows(self) -> Iterator[Row]:
        """The header, then each row, as text."""
        table, width = self.table, len(self.table.names)
        if isinstance(table, GridTable):
            rows = self._chosen(table._rows(), table.names)
            return (list(islice(chain(row, repeat("")), width)) for row in rows)
        cells = table.cells([Request(column) for column in range(width)])
        return chain([table.names], zip(*(_as_text(each).decoded(missing="") for each in cells), strict=True))

    def _chosen(self, rows: Iterable[Any], stand_in: Any) -> Iterator[Any]:
        """Of all the rows in a grid, its header (or the stand-in for one) and those to be written."""
        assert isinstance(self.table, GridTable)
        wanted = {self.table.layout.header_row, *self._numbers.tolist()}
        chosen = (row for number, row in enumerate(islice(rows, max(wanted)), 1) if number in wanted)
        return chosen if self.table.has_header else chain([stand_in], chosen)

    def _write_typed(self, added: Added, path: str) -> None:
        table = self.table
        if not isinstance(table, ParquetTable):
            columns = (categories_of(column[1:]) for column in zip(*self._rows(), strict=True))
            return write_table(path, dict(zip(distinct_names(table.names), columns, strict=True)) | {**added})
        # DuckDB copies each column in its own type. It has none for Arrow's durations, which go as text.
        durations = [column for column, dtype in table._dtypes.items() if dtype.startswith("timedelta")]
        with sql.connection(f"cannot write {path}") as database, replacing(path) as draft:
            names = database.sql(f"FROM {table._rows}").columns
            texts = {names[column]: _as_text(table.cells([Request(column)])[0]) for column in durations}
            write_table(extra := draft.with_stem(draft.stem + "-added"), texts | {**added})
            chosen = ", ".join(
                f"{'new' if name in texts or name in added else 'old'}.{sql.identifier(name)}"
                for name in [*names, *added]
            )
            database.execute(
                f"COPY (SELECT {chosen} FROM {table._rows} old POSITIONAL JOIN"
                f" read_parquet({sql.file_literal(extra)}, hive_partitioning = false) new)"
                f" TO {sql.literal(str(draft.absolute()))} (FORMAT parquet)"
            )
            return None


def distinct_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, each with a number added if it is already taken."""
    used, distinct = {name.casefold() for name in taken}, []
    for name in names:
        free, number = name, 1
        while free.casefold() in used:
            free = f"{name}_{(number := number + 1)}"
        used.add(free.casefold())
        distinct.append(free)
    return distinct


def _empty_rows(table: GridTable, last: int) -> Integers:
    """A row such as ",," is a row. An empty line is one only amid a sheet's data, or a single column's."""
    spaced = len(table.names) == 1 or not isinstance(table, DelimitedTable)
    rows = islice(enumerate(table._rows(), 1), table.layout.first_row - 1, table._last_row)
    return np.fromiter(
        (
            number
            for number, row in rows
            if not (row and row[0][:1].isalnum())
            and not any(tidy_row(row))
            and (row or (spaced and number < last))
        ),
        dtype=np.intp,
    )


def _typed_lines(table: DelimitedTable) -> Iterator[_Line]:
    taken: list[str] = []

    def take() -> Iterator[str]:
        for line in read_lines(table._file):
            taken.append(line)
            yield line

    for row in split_rows(take(), table._separator, table.source):
        yield _Line("".join(taken).rstrip("\r\n"), max(len(row), 1))
        taken.clear()


def _texts(column: Categories, mark: str) -> Sequence[str]:
    texts = _spreadsheet_texts(column.labels)
    if mark != "." and column.labels.dtype.kind == "f":
        texts = [text.replace(".", mark) for text in texts]
    cells: list[str] = np.array([*texts, ""], dtype=object)[column.codes].tolist()
    return cells


def _joiner(separator: str) -> Callable[[Iterable[str]], str]:
    """A function from cells to a line. A CSV writer returns whatever its file's `write` does."""
    return csv.writer(SimpleNamespace(write=lambda line: line[:-2]), delimiter=separator).writerow


def _print(lines: Iterable[str]) -> None:
    if sys.stdout.isatty():  # A cell must not drive the terminal.
        lines = ("\t".join(map(printable, line.split("\t"))) for line in lines)
    elif hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    sys.stdout.writelines(line + "\n" for line in lines)
