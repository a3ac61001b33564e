"""CSV and its relatives. Arrow or DuckDB reads large regular files; the row reader takes any other."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice, starmap

from minrisk._data.files import sql
from minrisk._data.files.cells import MISSING_WORDS, Cells, tidy
from minrisk._data.files.chunks import IrregularError, Stretch
from minrisk._data.files.grid import GridTable, Numbered, tidy_row
from minrisk._data.files.layout import Row
from minrisk._data.files.local import LocalFile
from minrisk._data.files.numerals import read_numeral
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.plain import PlainReader
from minrisk._data.files.separators import LONGEST_CELL, split_rows
from minrisk._data.files.table import Collector, Request
from minrisk._errors import InputError

LARGE_BYTES = 1 << 20  # A smaller file is read sooner than DuckDB is imported.
_TAIL_BYTES = 1 << 14
_FOOTER_ROWS = 300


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

    def estimated_rows(self) -> int:
        return min(self._file.estimated_count(b"\n", b"\r"), self._last_row or sys.maxsize)

    def read(self, requests: Sequence[Request], collector: Callable[[], Collector]) -> list[Collector]:
        """A quick reader gives up at any irregular row. The last one then mends it, or says where it is."""
        if self._large and self._separator != " " and self.head:
            for batches in (
                self._plain(requests),
                self._queried(requests, True),
                self._queried(requests, False),
                self._plain([Request(column) for column, _ in requests]),
            ):
                with suppress(IrregularError, sql.EngineError):
                    return self._collect(batches, len(requests), collector)
        return super().read(requests, collector)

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

    def _plain(self, requests: Sequence[Request]) -> Iterator[list[Cells]]:
        forms = {form for _, form in requests}
        if len(set(requests)) > len(dict(requests)) or forms >= {".", ","}:
            raise IrregularError
        rows, footer = self._body()
        plain = {
            at: form if form in ("iso", "zoned") or not self._shows_only_words(at) else None
            for at, form in requests
        }
        reader = PlainReader(rows, len(self.names), plain)
        for batch in reader.batches():
            yield [batch[column] for column, _ in requests]
        short = reader.first_short_row()
        self._note_ending(footer, None if short is None else self.layout.first_row + short)

    def _body(self) -> tuple[Stretch, list[Numbered]]:
        """The bytes of the data, and the rows of any footer."""
        if not self._separator.isascii():
            raise IrregularError
        first, path = self.layout.first_row, self._file.path
        above: list[str] = []
        lines = (above.append(line) or line for line in read_lines(self._file))  # type: ignore[func-returns-value]
        list(islice(split_rows(lines, self._separator, self.source), first - 1))
        rows = Stretch(path, len("".join(above).encode()), path.stat().st_size, self._separator)
        if self._last_row is not None:
            return rows.split(self._last_row - first + 1)[0], []
        if self.footer_of(self._tail) == []:
            return rows, []
        skipped = max(rows.count_rows() - _FOOTER_ROWS, 0)
        foot = rows.split(skipped)[1]
        text = b"".join(foot.chunk(start).text for start in foot.starts()).decode(errors="replace")
        last_rows = split_rows(io.StringIO(text, newline=""), self._separator, self.source)
        if not (footer := self.footer_of(last_rows, first + skipped)) or "\ufffd" in text:
            raise IrregularError
        return rows.split(footer[0][0] - first)[0], footer

    def _shows_only_words(self, column: int) -> bool:
        """Then it is read as text, for the caller to judge."""
        filled = set(self.sample(column)) - MISSING_WORDS - {""}
        return bool(filled) and not any(map(read_numeral, filled))

    def _queried(self, requests: Sequence[Request], clean: bool) -> Iterator[list[Cells]]:
        """`clean` touches few cells, and fails at any that is odd or any row that may be blank."""
        if self.footer_of(self._tail) != []:
            raise IrregularError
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
        hopeful = f"WHEN {sql.is_filled(cells[fullest])} THEN true ELSE error('')"
        not_blank = " OR ".join([*map(sql.is_filled, cells)] + ["c0 = ''"] * (len(cells) == 1))
        otherwise = hopeful if clean else f"ELSE {not_blank}"
        condition = f"CASE WHEN {cells[wanted]} BETWEEN '!' AND '~' THEN true {otherwise} END"
        chosen = list(starmap(sql.without_text, columns)) if clean else columns
        with sql.connection(self.source) as database:
            # The two readers must start at the same row, and agree on its cells.
            start = database.sql(f"FROM {rows} WHERE {condition} LIMIT 1").fetchall()
            if [[tidy(cell or "") for cell in row] for row in start] != [tidy_row(first[: len(cells)])]:
                raise IrregularError
            for batch in sql.fetch(database, f"{rows} WHERE {condition}", chosen):
                if any(map(_kept_quotes, batch)):
                    raise IrregularError
                yield batch
