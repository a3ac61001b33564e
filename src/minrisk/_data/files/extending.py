"""Write a table out again as it came in, row for row, with more columns on its right."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.files import sql
from minrisk._data.files.atomic import replacing
from minrisk._data.files.cells import categories_of
from minrisk._data.files.delimited import DelimitedTable
from minrisk._data.files.grid import GridTable
from minrisk._data.files.grid_copy import GridCopy
from minrisk._data.files.keys import as_text
from minrisk._data.files.layout import Row
from minrisk._data.files.records import ParquetTable
from minrisk._data.files.separators import ONE_COLUMN
from minrisk._data.files.table import Request, Table
from minrisk._data.files.writing import SEPARATORS, inert, spreadsheet_texts, write_table
from minrisk._display import printable

Added = Mapping[str, Categories]


class Extension:
    """A table's rows, including those that readers pass over.

    `positions` gives each row's position among the rows that readers see, or -1. `footnotes` flags those
    that readers took for notes under the table.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self._grid = grid = GridCopy(table) if isinstance(table, GridTable) else None
        self.positions = grid.positions if grid else np.arange(len(table.cells([Request(0)])[0]))
        self.footnotes = grid.footnotes if grid else np.zeros(len(self.positions), dtype=bool)

    def write(self, added: Added, path: str | None, decimal: str | None = None) -> None:
        """To a file in the format that its suffix names, or else to standard output as delimited text."""
        own = self.table._separator if isinstance(self.table, DelimitedTable) else ONE_COLUMN
        separator = "," if own in (ONE_COLUMN, " ") else own
        if path is not None and (suffix := Path(path).suffix.lower()) not in SEPARATORS:
            return self._write_typed(added, path)
        if path is not None and suffix != ".txt" and (own, suffix) != (";", ".csv"):
            separator = SEPARATORS[suffix]
        lines = self._lines(added, separator, separator == own, decimal or self.table.shown_mark or ".")
        if path is None:
            return _print(lines)
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            return file.writelines(line + "\n" for line in lines)

    def _lines(self, added: Added, separator: str, as_typed: bool, mark: str) -> Iterator[str]:
        table, join = self.table, _joiner(separator)
        columns = [_texts(column, mark) for column in added.values()]
        new = chain([list(map(inert, added))], zip(*columns, strict=True))
        if self._grid and as_typed:
            old = self._grid.lines(join(table.names), separator)
            return (line + join(["", *cells]) for line, cells in zip(old, new, strict=True))
        # Text that was inert in a workbook or a typed file must not become a formula.
        keep = str if isinstance(table, DelimitedTable) else inert
        return (join([*map(keep, row), *cells]) for row, cells in zip(self._rows(), new, strict=True))

    def _rows(self) -> Iterator[Row]:
        """The header, then each row, as text."""
        if self._grid:
            return self._grid.rows()
        cells = self.table.cells([Request(column) for column in range(len(self.table.names))])
        rows = zip(*(as_text(each).decoded(missing="") for each in cells), strict=True)
        return chain([self.table.names], rows)

    def _write_typed(self, added: Added, path: str) -> None:
        table = self.table
        if not isinstance(table, ParquetTable):
            columns = (categories_of(column[1:]) for column in zip(*self._rows(), strict=True))
            return write_table(path, dict(zip(distinct_names(table.names), columns, strict=True)) | {**added})
        # DuckDB copies each column in its own type. It has none for Arrow's durations, which go as text.
        durations = [column for column, (_, dtype) in table.stored.items() if dtype.kind == "m"]
        with sql.connection(f"cannot write {path}") as database, replacing(path) as draft:
            names = database.sql(f"FROM {table._rows}").columns
            texts = {names[column]: as_text(table.cells([Request(column)])[0]) for column in durations}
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


def _texts(column: Categories, mark: str) -> Sequence[str]:
    texts = spreadsheet_texts(column.labels)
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
