"""Read a number as a person typed it: 1,200.50, 72,5, $80, (15), 2.5%."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

LARGEST_WHOLE = 2**53  # Beyond this, float64 does not hold every whole number.

_CURRENCY = (
    r"(?:[A-Z]{1,2}\$|[$£¥\u20a0-\u20c0¢฿円元]|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|SEK|NOK|DKK|PLN|BRL|MXN"
    r"|kr\.?|zł|Kč|Rs\.?)"
)
_TYPED = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY}|%)? ?(?P<inner>[-+]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf" ?(?P<after>{_CURRENCY}|%)?(?P<trailing>-?)"
)
_BRACKETED = re.compile(rf"({_CURRENCY}?) ?\(([^-+]+)\)")
_PLAIN = re.compile(r"[-+]?(?:[0-9]+|0\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))")
_INFINITE = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_LOOKALIKES = str.maketrans(
    {"−": "-", "–": "-", "’": "'", "\u202f": " ", "\u2009": " ", "\xa0": " ", "\u3000": " ", "￥": "¥"}
    | {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # Full-width forms.
)


def _digits(mark: str, grouping: str) -> re.Pattern[str]:
    """Digits with this decimal mark, perhaps grouped in threes or in the Indian way."""
    western = rf"[1-9]\d{{0,2}}([{grouping}' ])\d{{3}}(?:\1\d{{3}})*"
    indian = rf"[1-9]\d?(?:[{grouping}]\d\d)+[{grouping}]\d{{3}}" if mark == "." else western
    return re.compile(rf"(?:\d*|{western}|{indian})(?:[{mark}]\d*)?")


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}


class Stored(str):
    """The text of a number that its file stores as a number, so that no decimal mark is in doubt."""


class Numeral(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma; None where it then has none."""

    point: float | None
    comma: float | None
    unit: str = ""

    def value(self, mark: str) -> float | None:
        return self.comma if mark == "," else self.point


def read_numeral(text: str) -> Numeral | None:
    """The readings of a cell, or None if it is no number.

    >>> read_numeral("1,234")
    Numeral(point=1234.0, comma=1.234, unit='')
    >>> read_numeral("(1.234,50 €)")
    Numeral(point=None, comma=-1234.5, unit='€')
    """
    if isinstance(text, Stored) or _INFINITE.fullmatch(text):
        return Numeral(float(text), float(text))
    if _PLAIN.fullmatch(text):
        return Numeral(float(text), None if "." in text else float(text))
    if not text.isascii():
        text = text.translate(_LOOKALIKES)
    if bracketed := _BRACKETED.fullmatch(text):  # An accountant's minus.
        text = f"-{bracketed[1]}{bracketed[2].strip()}"
    typed = _TYPED.fullmatch(text.removeprefix("'"))  # A spreadsheet's sign for "keep as text".
    if not typed:
        return None
    sign, digits = typed["sign"] + typed["inner"] + typed["trailing"], typed["digits"]
    if len(sign) > 1 or digits.endswith(",") or (typed["before"] and typed["after"]):
        return None

    def under(mark: str) -> float | None:
        if not _DIGITS[mark].fullmatch(digits):
            return None
        bare = re.sub(rf"[^0-9{mark}]", "", digits).replace(mark, ".")
        return float(sign + bare + (typed["exponent"] or ""))

    point, comma = under("."), under(",")
    if point is not None and "," in digits and typed["before"] in ("$", "£", "¥"):
        comma = None  # $1,200 is never a dollar and a fifth.
    if point is None and comma is None:
        return None
    return Numeral(point, comma, unicodedata.normalize("NFKC", typed["before"] or typed["after"] or ""))


def shown_marks(numerals: Iterable[Numeral | None]) -> list[str]:
    """The decimal marks that some cell cannot be read without, the commonest first."""
    counts = {".": 0, ",": 0}
    for numeral in numerals:
        if numeral and (numeral.point is None or numeral.comma is None):
            counts["." if numeral.comma is None else ","] += 1
    return sorted((mark for mark in counts if counts[mark]), key=lambda mark: -counts[mark])
