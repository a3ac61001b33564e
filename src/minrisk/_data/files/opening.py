"""Choose a file's reader from its content, whatever it is called."""

import re
from collections.abc import Sequence
from itertools import islice

from minrisk._data.files.cells import is_value, tidy
from minrisk._data.files.delimited import DelimitedTable, read_lines
from minrisk._data.files.local import LocalFile
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.records import JsonTable, ParquetTable
from minrisk._data.files.separators import ONE_COLUMN, find_separator
from minrisk._data.files.table import Table
from minrisk._data.files.typed import is_typed, typed_table
from minrisk._data.files.workbook import workbook_table
from minrisk._errors import InputError

_OTHER_FORMATS = (
    b"%PDF",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"ARROW1",
    b"SQLite format",
    b"\x93NUMPY",
    b"\x80\x04",
)


def open_table(source: str, wanted: Sequence[str], options: ReadOptions) -> Table:
    """The table in a local file, or on standard input for "-". The `wanted` columns help to find it."""
    try:
        file = LocalFile(source)
        table = _table(file, wanted, options)
    except OSError as error:
        remote = " A path is a local file: download it first." if "://" in source else ""
        raise InputError(f"cannot read {source}: {error.strerror or error}.{remote}") from error
    table.origin = file
    table.notes[:0] = file.notes
    table.header_advice += "".join(f" {note}" for note in file.notes)
    return table


def _table(file: LocalFile, wanted: Sequence[str], options: ReadOptions) -> Table:
    start = file.start(16)
    if start.startswith(b"PAR1\x15") or (start.startswith(b"PAR1") and file.path.suffix == ".parquet"):
        options.refuse_rows(file.source)
        return ParquetTable(file)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook_table(file, wanted, options)
    if not start.startswith(_OTHER_FORMATS):
        file.recode(options.encoding)
        start = file.start(1024).lstrip()
    if start.startswith(_OTHER_FORMATS) or re.match(rb"(?i)<(\?xml|!doctype|html|table)", start):
        raise InputError(f"{file.source} is not CSV, Parquet, JSON Lines or Excel. Save it as one of them.")
    if re.match(rb'((//|```).*\s+)*(\[\s*)?\{\s*["}]', start):
        options.refuse_rows(file.source)
        return JsonTable(file)
    lines = list(islice(read_lines(file), (options.header_row or 0) + 120))
    if options.separator:
        return DelimitedTable(file, options.separator, wanted, options)
    separator = find_separator(lines, options)
    if not wanted and options.header_row is None and _is_bare_list(lines, separator):
        return typed_table(list(read_lines(file)), options, file.source)
    return DelimitedTable(file, separator, wanted, options)


def _is_bare_list(lines: Sequence[str], separator: str) -> bool:
    """Whether lines hold values that make no table: there is one line, or they differ in length."""
    lines = list(filter(None, map(tidy, lines)))
    if len(lines) == 1:
        return is_typed(lines[0][:1000]) and not lines[0][0].isalpha()
    if separator == ONE_COLUMN and all(map(is_value, lines)):
        return False
    rows = [re.findall(r"[^\s,;\[\]]+", line[:1000]) for line in lines]
    ragged = len({len(re.split(r"\s*[,;]\s*|\t| +", line)) for line in lines}) > 1
    return ragged and all(is_value(piece) for row in rows for piece in row[:20])
