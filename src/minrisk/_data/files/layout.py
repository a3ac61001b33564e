"""Find the table among a sheet's rows: titles, the header and its units above the data, notes below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from minrisk._data.files.cells import MISSING_WORDS, is_value
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.table import name_key
from minrisk._errors import InputError

Row = Sequence[str]

HEADER_WITHIN = 100  # Rows; a header further down needs --header-row.

_REMARK = re.compile(r"#(\s|#|$)|#.*\s|```|sep=")
_NOTE = re.compile(r"[*©†]+\s*[^\W\d]|[-_=]{4,}$|[(\[]?\w\w?[)\]] \w|[^\d:]{2,}:(\s|$)|\(\d+ rows?\b")
_RULE = re.compile(r"[-=:]{3,}")
_BRACKETED = re.compile(r"\[\D.*\]|\(\D.*\)")
_YEAR = re.compile(r"(19|20)\d\d")
_TOTAL = re.compile(
    r"(?i)((grand )?totals?|totale|totaal|sum$|summe|(ins)?gesamt|average$|合计|合計|итого)\b"
)


@dataclass(frozen=True)
class Layout:
    """Rows count from 1. A `header_row` of 0 is no header."""

    names: list[str]
    header_row: int
    first_row: int


def filled(row: Row) -> int:
    return sum(map(bool, row))


def reach(row: Row) -> int:
    """The width of a row without the empty cells at its end."""
    return max((column + 1 for column, cell in enumerate(row) if cell), default=0)


def is_total(row: Row) -> bool:
    return filled(row) > 1 and bool(_TOTAL.match(next(filter(None, row))))


def is_note(row: Row, longest_label: int, *, set_apart: bool) -> bool:
    """Whether a row reads as a footnote, and not as data whose other cells are empty."""
    if filled(row) != 1 or not row[0] or is_value(row[0]):
        return False
    sentence = len(row[0]) > longest_label and len(row[0].split()) > 2
    return (
        sentence or (set_apart and row[0][0].isalpha()) or bool(_REMARK.match(row[0]) or _NOTE.match(row[0]))
    )


def find_layout(rows: Sequence[Row], wanted: Sequence[str], options: ReadOptions, source: str) -> Layout:
    """The layout of the table that starts in these tidy rows. The `wanted` names help to find its header."""
    if not any(map(any, rows)):
        raise InputError(f"{source} is empty.")
    shape = _Shape(rows, options)
    if options.header_row is None:
        header = shape.header(wanted)
    elif options.header_row and not any(shape.row(options.header_row)):
        raise InputError(f"--header-row {options.header_row} names a row that is empty in {source}.")
    else:
        header = options.header_row
    if not header:
        width = max(map(reach, rows))
        return Layout([""] * width, 0, options.first_row or (1 if options.header_row == 0 else shape.start))
    if options.first_row and options.first_row <= header:
        raise InputError(f"--first-row must come after the header, which is row {header} of {source}.")

    last = header
    while shape.continues_header(shape.row(last + 1)):
        last += 1
        if options.header_row is None and _spans(shape.row(header), shape.row(last)):
            header = last
    names = list(shape.row(header))
    if filled(above := shape.row(header - 1)) > 1 and shape.is_heading(above):
        names = [name or upper for name, upper in zip(names, [*above, *[""] * len(names)], strict=False)]
    names[0] = re.sub(r"^# ", "", names[0])  # As numpy.savetxt writes a header.
    width = max(reach(names), min(len(names), max(map(reach, rows[header:]), default=0)))
    return Layout(names[:width], header, options.first_row or last + 1)


def _spans(upper: Row, lower: Row) -> bool:
    """Whether names are followed by gaps, as in merged cells, with the columns' own names below."""
    gaps = [
        below for (left, above), below in zip(pairwise(upper), lower[1:], strict=False) if left and not above
    ]
    return any(gap and not _RULE.fullmatch(gap) for gap in gaps)


class _Shape:
    """What the rows of data look like, and so which rows stand out from them."""

    def __init__(self, rows: Sequence[Row], options: ReadOptions) -> None:
        self._rows = rows
        self._missing = {word.casefold() for word in (*MISSING_WORDS, *options.missing)}
        used = [row for row in rows if any(row) and not _REMARK.match(row[0])] or list(filter(any, rows))
        wide = [row for row in used if filled(row) > 1]
        # Titles and notes have one cell, but so have the rows of a table of one column.
        single = [row for row in used if filled(row) == 1 and is_value(max(row))]
        body = wide if wide and (len(wide) >= len(single) or wide[0] is used[0]) else used
        body = body[len(body) // 2 :][-50:]
        self._width = Counter(map(filled, reversed(body))).most_common(1)[0][0]
        votes = Counter[int]()
        for row in body:
            for column, cell in enumerate(row):
                votes[column] += is_value(cell) - self._is_word(cell)
        self._valued = [
            column
            for column, lead in votes.items()
            if lead >= 0 and any(column < len(row) and is_value(row[column]) for row in body)
        ]
        self._least = min(2, self._width) if wide and wide[0] is not used[0] else 1
        self.start = self._start(max(map(reach, body)))

    def row(self, number: int) -> Row:
        return self._rows[number - 1] if 0 < number <= len(self._rows) else ()

    def header(self, wanted: Sequence[str]) -> int:
        """The row with the most wanted names, else the table's first row unless that holds data."""
        keys = set(map(name_key, wanted))
        ranks = {}
        for number, row in enumerate(self._rows[:HEADER_WITHIN], 1):
            named = len(keys.intersection(map(name_key, row)))
            leads = number == self.start and (any(map(self._is_word, row)) or not row[0])
            if named and reach(row) >= self._least and (leads or self.is_heading(row)):
                ranks[number] = (named, filled(row), -number)
            elif self._is_data(row) and any(2 * cells >= self._width for _, cells, _ in ranks.values()):
                break  # The same names further down head another table.
        if ranks:
            return max(ranks, key=ranks.__getitem__)
        return self.start if self.is_heading(self.row(self.start)) else 0

    def is_heading(self, row: Row) -> bool:
        """Whether a row has words, or a run of years, where the data have numbers."""
        cells = self._over_values(row)
        years = [int(cell) for cell in cells if _YEAR.fullmatch(cell)]
        run = len(years) == len(cells) > 1 and {abs(b - a) for a, b in pairwise(years)} in ({1}, {5}, {10})
        return not self._valued or any(map(self._is_word, cells)) or run

    def continues_header(self, row: Row) -> bool:
        """Whether a row just under the header is surely more header. One in doubt stays, to be refused."""
        if any(row) and all(_RULE.fullmatch(cell) for cell in row if cell):
            return True
        cells = self._over_values(row)
        if cells and all(map(_BRACKETED.fullmatch, cells)):
            return True
        labels = [cell for column, cell in enumerate(row) if column not in self._valued]
        if len(cells) < 2 or (row[0] and (any(labels) or not labels)):
            return False
        units = sum(
            cell.casefold() not in self._missing and not cell[0].isdigit() and not is_value(cell)
            for cell in cells
        )
        years = sum(bool(_YEAR.fullmatch(cell)) for cell in cells) if self.is_heading(row) else 0
        return units + years >= 0.75 * len(cells)

    def _start(self, edge: int) -> int:
        """The first row that is as wide as the table."""
        top = list(enumerate(self._rows[:HEADER_WITHIN], 1))
        if self._width == 1 and edge == 1:  # Only an empty row or a # can set a title apart here.
            data = next((number for number, row in top if row and is_value(row[0])), 1)
            words = [n for n, row in top[: data - 1] if any(row) and not _REMARK.match(row[0])]
            blocks = [n for n in words if n - 1 not in words]
            return blocks[-1] if blocks else data
        for number, row in top:
            full = filled(row) >= max(self._least, self._width * 0.6)
            unnamed_index = reach(row) == edge == 2
            if reach(row) >= min(edge, self._width) and (full or unnamed_index):
                while self._is_data(self.row(number)) and self._is_data(self.row(number - 1)):
                    number -= 1  # With no header, the first rows of data may have gaps.
                return number
        return next(number for number, row in enumerate(self._rows, 1) if any(row))

    def _is_data(self, row: Row) -> bool:
        return any(map(is_value, self._over_values(row))) and not self.is_heading(row)

    def _over_values(self, row: Row) -> list[str]:
        return [row[column] for column in self._valued if column < len(row) and row[column]]

    def _is_word(self, cell: str) -> bool:
        return any(map(str.isalpha, cell)) and cell.casefold() not in self._missing and not is_value(cell)
