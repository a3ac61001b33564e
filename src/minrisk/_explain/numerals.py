"""Numbers as a student writes them: exact where that is short, and rounded where it is not."""

import decimal
import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

from minrisk._display import show
from minrisk._types import Floats
from minrisk.losses._pieces import to_float

Number: TypeAlias = Any  # A Fraction or an int, which are exact, or a float, which is not.

_DIGITS = 6
_LONGEST_DECIMAL = 14
# The largest denominators in a table or a formula, and in a result.
_SHORT_FRACTION, _LONG_FRACTION = 10**4, 10**9


@dataclass
class Numerals:
    """Writes numbers for data of a given size and spread: 10⁹ plus noise needs more digits than noise."""

    size: float = 1.0
    spread: float = 1.0
    likes_fractions: bool = True  # If not, they are kept for results.
    has_rounded: bool = False

    @classmethod
    def suited_to(cls, values: Floats) -> "Numerals":
        return cls(float(abs(values).max()), float(values.max() - values.min()))

    def __call__(self, number: Number) -> str:
        fraction = _as_fraction(number) if self.likes_fractions else None
        return _as_decimal(number) or fraction or self.rounded(number)

    def tell_apart(self, values: list[Number]) -> None:
        """From now on, write enough digits to distinguish these distinct, increasing values."""
        for low, high in pairwise(values):
            self.size = max(self.size, to_float(abs(low)), to_float(abs(high)))
            self.spread = min(self.spread or math.inf, 100 * to_float(high - low))

    def rounded(self, number: Number) -> str:
        value = to_float(number)
        crowding = min(abs(value), self.size) / self.spread if 0 < self.spread < math.inf else 0
        text = show(value, min(17, max(_DIGITS, 4 + math.ceil(math.log10(crowding)) if crowding > 1 else 0)))
        self.has_rounded |= float(text) != value or not isinstance(number, float)
        return text

    def fraction(self, number: Number) -> str:
        """As a fraction if it is a short one: -3/5, not -0.6."""
        return _as_fraction(number) or self(number)

    def equals(self, number: Number) -> str:
        """The end of an equation: "= 80", "= 138.8", "= 59/6 ≈ 9.83333" or "≈ 1.41421"."""
        if exact := _as_decimal(number):
            return f"= {exact}"
        if exact := _as_fraction(number, _LONG_FRACTION):
            return f"= {exact} ≈ {Numerals(self.size, self.spread).rounded(number)}"
        text = self.rounded(number)
        return f"{'=' if float(text) == number else '≈'} {text}"

    def factor(self, number: Number) -> str:
        """In brackets if it could be misread beside another number."""
        text = self(number)
        return f"({text})" if any(sign in text for sign in "-/e") else text

    def polynomial(self, terms: Iterable[tuple[Number, str]]) -> str:
        """A sum of coefficients times names: [(2, "h"), (-160, "")] is 2h - 160."""
        text = ""
        for coefficient, name in terms:
            if coefficient:
                size = abs(coefficient)
                written = self(size) if not name else "" if size == 1 else self.factor(size)
                text += f" {'-' if coefficient < 0 else '+'} {written}{name}"
        return "-" * text.startswith(" -") + text[3:] or "0"


def _as_decimal(number: Number) -> str | None:
    if isinstance(number, float):
        return None
    context = decimal.Context(prec=_LONGEST_DECIMAL)
    value = context.divide(int(number.numerator), int(number.denominator)).normalize(context)
    if Fraction(value) != number:
        return None
    return f"{value:f}" if -7 < value.adjusted() < 15 else f"{value:e}"


def _as_fraction(number: Number, limit: int = _SHORT_FRACTION) -> str | None:
    if isinstance(number, float) or number.denominator >= limit or abs(number.numerator) >= limit * 10**5:
        return None
    return str(number)
