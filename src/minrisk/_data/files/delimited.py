"""CSV and its relatives. DuckDB reads large regular files; the row-by-row reader takes any other."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice, starmap

from minrisk._data.files import sql
from minrisk._data.files.cells import Cells, tidy
from minrisk._data.files.grid import GridTable, tidy_row
from minrisk._data.files.layout import Row
from minrisk._data.files.local import LocalFile
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.separators import LONGEST_CELL, split_rows
from minrisk._data.files.table import Request
from minrisk._errors import InputError

LARGE_BYTES = 1 << 20  # A smaller file is read sooner than DuckDB is imported.
_TAIL_BYTES = 1 << 14


def read_lines(file: LocalFile) -> Iterator[str]:
    with file.decoding("UTF-8"), file.path.open(encoding="utf-8", newline="") as text:
        for line in iter(partial(text.readline, 4 * LONGEST_CELL), ""):
            if len(line) == 4 * LONGEST_CELL:
                raise InputError(f"{file.source} has a line of over {len(line):,} characters. Split it.")
            yield line


def _kept_quotes(cells: Cells) -> bool:
    """DuckDB takes quotes for text when several spaces come before them."""
    return cells.text is not None and any(t[0] == " " and t.lstrip()[:1] == '"' for t in cells.text.labels)


class DelimitedTable(GridTable):
    def __init__(self, file: LocalFile, separator: str, wanted: Sequence[str], options: ReadOptions) -> None:
        def rows() -> Iterator[Row]:
            return split_rows(read_lines(file), separator, file.source)

        super().__init__(file.source, rows, wanted, options)
        self._file, self._separator = file, separator
        self._large = file.path.stat().st_size > LARGE_BYTES
        self.points_are_decimal = separator != ";"

    def sample(self, column: int) -> list[str]:
        return super().sample(column) + [row[column] for row in self._tail if len(row) == len(self.names)]

    def batches(self, requests: Sequence[Request]) -> Iterator[list[Cells]]:
        regular = self._separator != " " and self.head and self.ends_in_data(self._tail)
        cells = self._read_at_once(requests) if regular else None
        return iter([cells]) if cells else super().batches(requests)

    @cached_property
    def _tail(self) -> list[list[str]]:
        """The last rows of a large file."""
        rows: list[list[str]] = []
        if self._large and self._last_row is None:
            with self._file.path.open("rb") as file, suppress(InputError):  # They may start inside a quote.
                file.seek(-min(_TAIL_BYTES, file.seek(0, os.SEEK_END)), os.SEEK_END)
                lines = [line.decode(errors="replace") for line in file.read().splitlines(keepends=True)[1:]]
                rows = list(map(tidy_row, split_rows(lines, self._separator, "")))
        return rows

    def _read_at_once(self, requests: Sequence[Request]) -> list[Cells] | None:
        """None if DuckDB finds any row irregular. The row-by-row reader then mends it or says where it is."""
        first = next(filter(any, islice(self._rows(), self.layout.first_row - 1, None)))
        cells = [f"c{column}" for column in range(len(self.names))]
        types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
        rows = (
            f"read_csv({sql.file_literal(self._file.path)}, auto_detect = false, header = false,"
            f" columns = {{{types}}}, delim = {sql.literal(self._separator)}, quote = '\"', escape = '\"',"
            f" skip = {self.layout.first_row - 1}, compression = 'none', hive_partitioning = false,"
            " strict_mode = true, allow_quoted_nulls = false)"
        )
        columns = [sql.text_cells(cells[column], form) for column, form in requests]
        wanted = requests[0].column
        fullest = max(range(len(cells)), key=lambda c: (c != wanted, sum(map(bool, self.sample(c)))))
        # The first attempt touches few cells, and fails at any that is odd or any row that may be blank.
        hopeful = (
            f"CASE WHEN {cells[wanted]} >= '!' THEN true WHEN trim({cells[fullest]}) <> '' THEN true"
            " ELSE error('') END"
        )
        not_blank = " OR ".join([f"trim({cell}) <> ''" for cell in cells] + ["c0 = ''"] * (len(cells) == 1))
        for condition, chosen in (hopeful, list(starmap(sql.without_text, columns))), (not_blank, columns):
            with suppress(sql.EngineError), sql.connection(self.source) as database:
                # The two readers must start at the same row, and agree on its cells.
                start = database.sql(f"FROM {rows} WHERE {condition} LIMIT 1").fetchall()
                if [[tidy(cell or "") for cell in row] for row in start] == [tidy_row(first[: len(cells)])]:
                    found = sql.fetch(database, f"{rows} WHERE {condition}", chosen)
                    return None if any(map(_kept_quotes, found)) else found
        return None
