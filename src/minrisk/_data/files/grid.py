"""A table among rows of text, such as the lines of a CSV file or the rows of a sheet."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from minrisk._data.files.cells import Cells, categories_of, is_value, quoted, tidy
from minrisk._data.files.layout import Row, filled, find_layout, is_note, is_total, reach
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.table import Request, Table
from minrisk._errors import InputError

SAMPLE_ROWS = 300
BATCH_ROWS = 1 << 14

Numbered = tuple[int, Row]


def tidy_row(row: Row) -> list[str]:
    return list(map(tidy, row))


class GridTable(Table):
    """`rows()` starts a pass over every row, blank ones too, so that they count as in a spreadsheet."""

    def __init__(
        self, source: str, rows: Callable[[], Iterator[Row]], wanted: Sequence[str], options: ReadOptions
    ) -> None:
        self._rows, self._last_row = rows, options.last_row
        top = max(options.header_row or 0, options.first_row or 0)
        head = list(map(tidy_row, islice(islice(rows(), options.last_row), top + SAMPLE_ROWS)))
        self.layout = layout = find_layout(head, wanted, options, source)
        super().__init__(source, layout.names)
        self.has_header = layout.header_row > 0
        self.head = list(filter(any, head[layout.first_row - 1 :]))
        labels = [len(row[0]) for row in self.head if filled(row) > 1]
        # In a table of one column, a sentence may well be a bad cell.
        self._longest_label = max(labels, default=sys.maxsize)
        totals = list(filter(is_total, [row for row in self.head if filled(row) > 1][:-1]))
        self._totals_are_data = bool(totals)
        if totals:
            self._note(f"Rows such as {quoted(next(filter(None, totals[0])))} in {source} were read as data.")
        if layout.header_row != 1:
            found = (
                f"The names are from row {layout.header_row}" if self.has_header else "No header was found"
            )
            self.header_advice = f" {found}; to choose one, add --header-row ROW."
        above = list(enumerate(head[: layout.first_row - 1], 1))
        self._leave_out(above[: max(layout.header_row - 1, 0)], "above the header")
        self._leave_out(above[layout.header_row :], "above the data")

    def sample(self, column: int) -> list[str]:
        return [row[column] for row in self.head if column < len(row)]

    def batches(self, requests: Sequence[Request]) -> Iterator[list[Cells]]:
        rows = (row for _, row in self._data())
        while True:
            batch = list(islice(rows, BATCH_ROWS))
            yield [Cells(text=categories_of([row[column] for row in batch])) for column, _ in requests]
            if len(batch) < BATCH_ROWS:
                return

    def row_number(self, position: int) -> int:
        return next(islice(self._data(), position, None))[0]

    def first_row_advice(self, position: int) -> str:
        if position or not self.has_header:
            return self.header_advice * (not self.has_header)
        row = self.row_number(position)
        return (
            f" If the header has several rows, add --first-row {row + 1} to start the data below this one,"
            f" or --header-row {row} to take the names from it."
        )

    def footer_of(self, last_rows: Iterable[Row], first: int = 1) -> list[Numbered] | None:
        """The notes among the last rows of the file. None after a total, or if earlier rows could matter."""
        footer: list[Numbered] = []
        data = [tidy_row(row) for _, row in self._without_footer(enumerate(last_rows, first), footer)]
        is_settled = any(filled(row) >= min(len(self.names), 2) or is_value(max(row)) for row in data[1:])
        return footer if is_settled and not self._is_total(data[-1]) else None

    def _is_total(self, row: Row) -> bool:
        return self._last_row is None and not self._totals_are_data and is_total(tidy_row(row))

    def _data(self) -> Iterator[Numbered]:
        """The rows of data, all as wide as the header."""
        width, short, last = len(self.names), None, None
        footer: list[Numbered] = []
        rows = islice(enumerate(self._rows(), 1), self.layout.first_row - 1, self._last_row)
        for last in self._without_footer(rows, footer):
            number, row = last
            if len(row) > width and (cells := reach(tidy_row(row))) > width:
                raise InputError(
                    f"row {number} of {self.source} has {cells} cells, but the header has {width}:"
                    f" {quoted(tidy(row[cells - 1]))} has no column. Put quotes around cells that hold"
                    " the separator, or name the right one with --separator or the header with --header-row."
                )
            if len(row) < width:
                short = short or number
                row = [*row, *[""] * (width - len(row))]
            yield number, row
        if last and self._is_total(last[1]):
            raise InputError(
                f"row {last[0]} of {self.source} looks like a total, not data. Leave it out with"
                f" --last-row {last[0] - 1}, or keep it with --last-row {last[0]}."
            )
        self._note_ending(footer, short)

    def _note_ending(self, footer: Sequence[Numbered], short: int | None) -> None:
        self._leave_out(footer, "below the data")
        if short:
            self._note(f"Rows that end early, such as row {short} of {self.source}, were given empty cells.")

    def _without_footer(self, rows: Iterable[Numbered], footer: list[Numbered]) -> Iterator[Numbered]:
        """The rows that are not blank. Notes wait in `footer`, and are data after all if more data follow."""
        wide, blank = len(self.names) > 1, -2
        for number, row in rows:
            if not (len(row) > 1 and row[1][:1].isalnum()):  # Most rows need no closer look.
                cells = tidy_row(row)
                if not any(cells) and (wide or row != [""]):  # A lone "" is an empty cell.
                    blank = number
                    continue
                if self._last_row is None and (
                    is_note(cells, self._longest_label, set_apart=wide and blank == number - 1)
                    or (footer and filled(cells) == 1 and not is_value(max(cells)))
                ):
                    footer.append((number, row))
                    continue
            if footer:
                yield from footer
                footer.clear()
            yield number, row

    def _leave_out(self, rows: Sequence[Numbered], where: str) -> None:
        if rows := [(number, cells) for number, row in rows if any(cells := tidy_row(row))]:
            (first, row), (last, _) = rows[0], rows[-1]
            span = f"row {first}" if first == last else f"rows {first} to {last}"
            self._note(f"Left out {span} of {self.source}, {where}: {quoted(next(filter(None, row)))}.")

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
