"""Split lines of text into rows of cells, and find the separator that makes a table of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from minrisk._data.files.cells import MISSING_WORDS, is_value, tidy
from minrisk._data.files.options import ReadOptions
from minrisk._errors import InputError

ONE_COLUMN = "\x1f"  # A separator that text does not hold.
LONGEST_CELL = 1 << 24

_SEPARATORS = "\t;|,"  # The rarer in prose and in numbers, the earlier.
_ANY_SEPARATOR = re.compile(f"[{_SEPARATORS}]")


def split_rows(lines: Iterable[str], separator: str, source: str) -> Iterator[list[str]]:
    """Rows of cells. A quote out of place is just text, unless it would swallow the rows after it."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    taken: list[str] = []

    def take() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line.replace("\t", " ").strip(" \r\n") + "\n" if separator == " " else line

    number = 1
    try:
        for row in csv.reader(take(), delimiter=separator, skipinitialspace=True):
            if len(taken) > 1:
                list(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
            yield [] if len(row) == 1 and taken[0].isspace() else row
            taken.clear()
            number += 1
    except csv.Error as error:
        raise InputError(
            f"row {number} of {source} opens a quote that it does not close, or has a cell of over"
            f' {LONGEST_CELL:,} characters. Close the quote, and write a quote inside a cell as "".'
        ) from error


def find_separator(lines: Sequence[str], options: ReadOptions) -> str:
    """The separator of the table that starts in these lines."""
    if declared := re.fullmatch(r'"?sep=(.)"?[,;]*', lines[0].strip("\r\n") if lines else ""):
        return declared[1]
    lines = lines[max((options.header_row or 0) - 1, 0) :]
    lines = [line for line in lines if tidy(line) and not line.startswith(("# ", "```"))] or lines
    if _is_one_column(list(map(tidy, lines)), options):
        return ONE_COLUMN
    text = "".join(lines)
    scores = {separator: _score(lines, separator) for separator in _SEPARATORS if separator in text}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    spaced = [line.split() for line in lines]
    titled = len(spaced) > 1 and len(spaced[0]) == 1
    if spaced and all(len(row) == 2 and is_value(row[0]) and not is_value(row[1]) for row in spaced[titled:]):
        return ONE_COLUMN  # In 1.2 million, the word must not pass for a column.
    regular = Counter(len(row) for row in spaced if len(row) > 1 and any(map(is_value, row)))
    return " " if 2 * max(regular.values(), default=0) >= len(lines) else ONE_COLUMN


def _is_one_column(lines: Sequence[str], options: ReadOptions) -> bool:
    """Whether the commas and spaces in these lines are inside numbers and dates."""
    whole = [is_value(line) or line in MISSING_WORDS for line in lines]
    if not any(whole) or 2 * sum(whole[whole.index(True) :]) <= len(lines) - whole.index(True):
        return False
    values = [line for line, fits in zip(lines, whole, strict=True) if fits]
    if not whole[0]:  # The header tells.
        if found := _ANY_SEPARATOR.search(lines[0]):  # A row cut short, such as 3 for 3,c, looks whole too.
            return not any(found[0] in line for line in lines[1:]) and not any("," in line for line in values)
        return True
    pairs = all(re.fullmatch(r"[-+.\d]+[, ][-+.\d]+", line) for line in values)
    return not pairs or options.decimal is not None


def _score(lines: Sequence[str], separator: str) -> float:
    """The number of rows of one width, less for their cells that another separator would split."""
    rows: list[list[str]] = []
    with suppress(InputError):  # The lines may end inside a quote.
        rows.extend(split_rows(lines, separator, ""))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or (len(rows[0]) == 1 and 4 * widths.total() < len(rows)):
        return 0
    width, count = widths.most_common(1)[0]
    cells = [tidy(cell) for row in rows if len(row) == width for cell in row]
    split = sum(
        bool(_ANY_SEPARATOR.search(cell.replace(separator, ""))) and not is_value(cell) for cell in cells
    )
    return count * (1 - 0.9 * split / len(cells))
