"""A bare list of values, typed on the command line or saved in a file."""

import re
from collections.abc import Iterator, Sequence

from minrisk._data.files.cells import MISSING_WORDS, Cells, categories_of, is_value, tidy
from minrisk._data.files.numerals import read_numeral
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.table import Request, Table
from minrisk._errors import InputError


class TypedTable(Table):
    has_header = False

    def __init__(self, source: str, values: list[str]) -> None:
        super().__init__(source, ["y"])
        self._values = values

    def batches(self, requests: Sequence[Request]) -> Iterator[list[Cells]]:
        yield [Cells(text=categories_of(self._values)) for _ in requests]

    def sample(self, column: int) -> list[str]:
        return self._values[:300]

    def place(self, column: int, position: int) -> str:
        return f"value {position + 1} of {self.source}"


def is_typed(word: str) -> bool:
    """Whether a word is a value, or a list that is mostly values."""
    pieces = _pieces(word)
    fitting = sum(is_value(piece) or piece in MISSING_WORDS for piece in pieces)
    return is_value(tidy(word)) or (2 * fitting >= len(pieces) > 0 and not re.search(r"\.[a-zA-Z]{2}", word))


def typed_table(words: Sequence[str], options: ReadOptions, source: str = "the list") -> Table:
    """The values in these words, which spaces, commas or semicolons set apart."""
    options.refuse_rows(source)
    parts = [
        part
        for word in words
        for cell in re.split(r"[;\t\r\n]|,\s|,$", tidy(word).strip("[]"))
        for part in ([cell] if _is_one_value(tidy(cell)) else cell.split())
    ]
    lists = any(part.count(",") > 1 and not read_numeral(part) for part in parts)  # Commas surely separate.
    values = []
    for part in filter(None, map(tidy, parts)):
        numeral = read_numeral(part) if "," in part else None
        if numeral and (numeral.value(options.decimal) is not None if options.decimal else numeral.unit):
            values.append(part)
        elif numeral and not options.decimal and ((len(parts) > 1 and not lists) or _looks_grouped(part)):
            raise InputError(
                f"{part!r} in {source} could be one number or several. Put spaces between the numbers,"
                " and add --decimal , if a comma is the decimal mark or --decimal . if it marks thousands."
            )
        else:
            values += part.split(",")
    return TypedTable(source, values)


def _pieces(word: str) -> list[str]:
    return re.findall(r"[^\s,;\[\]]+", word)


def _is_one_value(cell: str) -> bool:
    """Whether any spaces are inside a value, as in a date with its time. Those in 72 100 are not."""
    return is_value(cell) and not re.search(r"\d \d{3}(?![-/.:]\d+[-/.])", cell)


def _looks_grouped(part: str) -> bool:
    return bool(re.search(r",0\d|^\D*\d\d?,\d{3}(\.\d+)?$", part))
