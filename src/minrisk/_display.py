"""Numbers and tables as text and HTML, for results and front ends alike."""

import datetime
import html
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_DIGITS = 6


def show(value: Any, digits: int = _DIGITS) -> str:
    """A value for people: six significant digits, but never fewer than its whole part."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto")).replace("T", " ")
    if isinstance(value, np.timedelta64 | datetime.timedelta):
        return _show_duration(value.to_numpy() if hasattr(value, "to_numpy") else np.timedelta64(value))
    if not isinstance(value, float):
        return printable("" if value is None else str(value))
    if 10**digits <= abs(value) + 0.5 < 1e15:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def _show_duration(duration: np.timedelta64) -> str:
    """As h:mm:ss, which the command line reads back."""
    if np.isnat(duration):
        return ""
    seconds, rest = divmod(abs(duration), np.timedelta64(1, "s"))
    fraction = f".{rest // np.timedelta64(1, 'ns'):09}".rstrip(".0") if rest else ""
    sign = "-" if duration < np.timedelta64(0, "s") else ""
    return f"{sign}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def show_interval(low: Any, high: Any) -> str:
    """An interval in words, with enough digits to tell its ends apart."""
    if low == high:
        return show(low)
    if low is None or (isinstance(low, float) and low == -math.inf):
        return f"{show(high)} or less"
    if high is None or (isinstance(high, float) and high == math.inf):
        return f"{show(low)} or more"
    digits = digits_between(low, high)
    return f"{show(low, digits)} to {show(high, digits)}"


def digits_between(low: Any, high: Any) -> int:
    """The digits that show two values, and their midpoint, as different."""
    if not isinstance(low, float) or not 0 < high - low < math.inf:
        return _DIGITS
    return min(17, max(_DIGITS, math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))) + 2))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rows_used(n: int, n_missing: int) -> str:
    return count(n, "row") + (f" ({n_missing:,} missing, left out)" if n_missing else "")


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


class Report(NamedTuple):
    """A title, a table and remarks. `align` has "<" or ">" for each column."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    align: str
    remarks: Sequence[str] = ()

    def text(self) -> str:
        cells = [[show(cell) for cell in row] for row in [self.header, *self.rows]]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join(
                f"{cell:{side}{width}}" for cell, side, width in zip(row, self.align, widths, strict=True)
            )
            for row in cells
        ]
        parts = [
            printable(self.title),
            "\n".join(map(str.rstrip, lines)),
            "\n".join(map(printable, self.remarks)),
        ]
        return "\n\n".join(filter(None, parts))

    def html(self) -> str:
        def line(row: Sequence[Any], tag: str) -> str:
            sides = ("left" if side == "<" else "right" for side in self.align)
            cells = (
                f'<{tag} style="text-align:{side}">{html.escape(show(cell))}</{tag}>'
                for cell, side in zip(row, sides, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        table = line(self.header, "th") + "".join(line(row, "td") for row in self.rows)
        remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in self.remarks)
        return f"<p><b>{html.escape(self.title)}</b></p><table>{table}</table>{remarks}"


class Printable:
    """Prints as its report, in a terminal and in a notebook."""

    def _report(self) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()
