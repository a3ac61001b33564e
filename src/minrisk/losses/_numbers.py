"""A loss's numbers, read and written as they are on paper."""

import functools
from fractions import Fraction

_SIMPLE_DENOMINATOR = 1000


@functools.lru_cache(maxsize=1024)
def on_paper(number: float) -> Fraction:
    """The number a person meant by a float: 1/10 for 0.1, and 2/3 for 0.6666666666666666."""
    decimal = Fraction(repr(float(number)))
    if decimal.denominator < 10**12 or abs(number) > _SIMPLE_DENOMINATOR:
        return decimal
    simple = decimal.limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if float(simple) == number else decimal


def spell(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return min(repr(float(number)).removesuffix(".0"), str(on_paper(number)), key=lambda text: len(text) > 12)
