"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

from minrisk._data.files.grid import GridTable
from minrisk._data.files.local import LocalFile
from minrisk._data.files.numerals import LARGEST_WHOLE, Stored
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.table import Table, name_key
from minrisk._display import show
from minrisk._errors import InputError, require, suggest

MOST_CELLS = 10**8  # A sheet is held as a full rectangle, however few of its cells are used.


def workbook_table(file: LocalFile, wanted: Sequence[str], options: ReadOptions) -> Table:
    """The sheet that is named, or else the only one that has the wanted columns."""
    sheets = _read_sheets(file, options.sheet)

    def table(name: str) -> Table:
        source = file.source if len(sheets) == 1 and not options.sheet else f"{file.source} (sheet {name!r})"
        return GridTable(source, sheets[name].__iter__, wanted, options)

    if not sheets:
        raise InputError(f"{file.source} is empty.")
    if len(sheets) == 1:
        return table(*sheets)
    fitting = []
    for name in sheets:
        with suppress(InputError):
            found = table(name)
            for column in wanted:
                found.find(column)
            fitting.append(found)
    if len(fitting) != 1:
        problem = f"{len(fitting) or 'none'} of them with the columns asked for" if wanted else "not one"
        raise InputError(
            f"{file.source} has {len(sheets)} sheets, {problem}. Name one with --sheet. {suggest('', sheets)}"
        )
    fitting[0].notes.insert(0, f"Read {fitting[0].source}, the only sheet with these columns.")
    return fitting[0]


def _read_sheets(file: LocalFile, chosen: str | None) -> dict[str, list[list[str]]]:
    calamine = require("python_calamine", "excel")
    _check_extent(file)
    mergeable = b"mimetype" not in file.start(64)  # The library reads no merged cells from OpenDocument.
    sheets = {}
    try:
        with file.path.open("rb") as stream, calamine.CalamineWorkbook.from_filelike(stream) as book:
            names = [name for name in book.sheet_names if not chosen or name_key(name) == name_key(chosen)]
            if chosen and not names:
                raise InputError(
                    f"{file.source} has no sheet {chosen!r}. {suggest(chosen, book.sheet_names)}"
                )
            for name in names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=mergeable)
                cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                _fill_merged(cells, sheet.merged_cell_ranges if mergeable else [])
                rows = [list(map(_text, row)) if any(cell != "" for cell in row) else [] for row in cells]
                if any(rows):
                    sheets[name] = rows
    except calamine.CalamineError as error:
        raise InputError(
            f"{file.source} cannot be read as a workbook ({error}). Save it again, with no password."
        ) from error
    return sheets


def _check_extent(file: LocalFile) -> None:
    with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(file.path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', member.read(4096))
            width = reduce(lambda total, letter: 26 * total + letter - 64, corner[1], 0) if corner else 0
            if corner and width * int(corner[2]) > MOST_CELLS:
                raise InputError(
                    f"a sheet of {file.source} reaches {(corner[1] + corner[2]).decode()}, which makes over"
                    f" {MOST_CELLS:,} cells. Delete the rows and columns beyond the table, or save it as CSV."
                )


def _fill_merged(cells: list[list[Any]], ranges: Sequence[Any]) -> None:
    """A label merged down over several rows is the label of each. A number is not repeated."""
    for (top, left), (bottom, right) in ranges:
        if (
            left == right
            and top < len(cells)
            and left < len(cells[top])
            and isinstance(cells[top][left], str)
        ):
            for row in cells[top + 1 : bottom + 1]:
                row[left] = cells[top][left] if any(cell != "" for cell in row) else ""


def _text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return Stored(int(cell) if abs(cell) < LARGEST_WHOLE and cell == int(cell) else cell)
    if isinstance(cell, datetime.timedelta):
        return show(cell)
    return str(getattr(cell, "value", cell))  # An error, such as #DIV/0!, has a `value`.
