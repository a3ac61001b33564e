"""The rows of a delimited file or a sheet as they were typed, for writing out again."""

import copy
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice, repeat
from typing import TypeVar

import numpy as np

from minrisk._data.files.delimited import DelimitedTable, read_lines
from minrisk._data.files.grid import GridTable, tidy_row
from minrisk._data.files.layout import Row
from minrisk._data.files.separators import split_rows

T = TypeVar("T")


class GridCopy:
    """The header and the rows below it. Readers skip empty rows and footnotes, but a copy must not lose them.

    A row such as ",," is a row. An empty line is one only amid a sheet's data, or a single column's.
    """

    def __init__(self, table: GridTable) -> None:
        self._table = table
        if (
            len(table.names) == 1
        ):  # A lone key such as "Type: A" cannot be told from a footnote, so none is one.
            table._last_row = table._last_row or sys.maxsize
        self._lines: list[str] = []
        self._widths: list[int] = []
        self._empty: list[int] = []
        watched = copy.copy(table)  # So that one pass both records the rows and learns which are data.
        watched._rows = self._record
        data = np.fromiter((number - 1 for number, _ in watched._data()), dtype=np.intp)

        rows, widths = np.arange(len(self._widths)), np.array(self._widths)
        is_data, is_empty = np.isin(rows, data), np.isin(rows, self._empty)
        is_spaced = len(table.names) == 1 or not isinstance(table, DelimitedTable)
        is_row = (
            (widths >= len(table.names))
            | (is_empty & (widths > 0))
            | (is_spaced & (rows < data.max(initial=0)))
        )
        kept = is_data | (is_row & (rows >= table.layout.first_row - 1))
        self.positions = np.where(is_data, np.cumsum(is_data) - 1, -1)[kept]
        self.footnotes = ~(is_data | is_empty)[kept]
        self._kept = (kept | (rows == table.layout.header_row - 1)).tolist()

    def lines(self, header: str, separator: str) -> Iterator[str]:
        """A delimited file's own text, with short rows filled out. `header` stands in if it has none."""
        last = self._lines[-1]
        if [len(row) for row in split_rows([last + separator], separator, "")] == self._widths[
            -1:
        ] and '"' in last:
            self._lines[-1] += '"'  # A quote that the file never closes would swallow the new cells.
        widths = [max(width, 1) for width in self._chosen(self._widths, len(self._table.names))]
        widest, lines = max(*widths, len(self._table.names)), self._chosen(self._lines, header)
        return (line + separator * (widest - width) for line, width in zip(lines, widths, strict=True))

    def rows(self) -> Iterator[Row]:
        """The cells, as many to a row as there are columns."""
        names: Row = self._table.names
        rows = self._chosen(self._table._rows(), names)
        return (list(islice(chain(row, repeat("")), len(names))) for row in rows)

    def _chosen(self, rows: Iterable[T], header: T) -> Iterator[T]:
        return chain([] if self._table.has_header else [header], compress(rows, self._kept))

    def _record(self) -> Iterator[Row]:
        table, taken = self._table, list[str]()

        def take(lines: Iterable[str]) -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line

        if isinstance(table, DelimitedTable):
            rows: Iterator[Row] = split_rows(take(read_lines(table._file)), table._separator, table.source)
        else:
            rows = table._rows()
        for place, row in enumerate(rows):
            self._lines.append("".join(taken).rstrip("\r\n"))
            self._widths.append(len(row))
            taken.clear()
            if not (row and row[0][:1].isalnum()) and not any(tidy_row(row)):
                self._empty.append(place)
            yield row
