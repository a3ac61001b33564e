"""The user's rows as exact fractions, and the page on which they are worked."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minrisk._data.source import Block
from minrisk._display import count
from minrisk._explain.document import Document, Span, Words
from minrisk._explain.numerals import Number, Numerals
from minrisk._types import Floats
from minrisk.losses._numbers import on_paper

Numbers: TypeAlias = NDArray[Any]  # Of Fractions or of floats; NumPy does the same arithmetic on both.

MOST_LISTED = 12
_MOST_EXACT = 500
_TERMS_A_LINE = 6


class Worksheet(Document):
    """Up to a few hundred rows are worked in fractions; more are worked in floating point."""

    def __init__(self, rows: Block, n_missing: int, letter: str) -> None:
        super().__init__(letter)
        self.rows, self.n, self.n_missing = rows, len(rows.y), n_missing
        self.is_exact = self.n <= _MOST_EXACT
        self.is_weighted = rows.weights is not None
        self.y = self.numbers(rows.y)
        self.weights = self.numbers(np.ones(self.n) if rows.weights is None else rows.weights)
        self.total = self.weights.sum() if self.is_weighted else self.number(self.n)
        self.write = Numerals.suited_to(rows.y)
        self.write.likes_fractions = self.n <= MOST_LISTED
        # How the number of rows, and a row's weight, appear in formulas and in words.
        self.size, self.w, self.counted = ("W", "w_i ", "weight") if self.is_weighted else ("n", "", "rows")

    def numbers(self, values: Floats) -> Numbers:
        return np.array([on_paper(value) for value in values.tolist()]) if self.is_exact else values

    def number(self, value: Number) -> Number:
        """One number, of the kind that the rows are."""
        if not self.is_exact:
            return float(value)
        return on_paper(value) if isinstance(value, float) else Fraction(value)

    def mean(self, values: Numbers) -> Number:
        return (self.weights * values).sum() / self.total

    def average(self, summand: str, factor: int = 1) -> str:
        """The formula for `factor` times an average over the rows."""
        return f"({factor}/{self.size}) Σ {self.w}{summand}"

    def written_out(self, term: Callable[[int], str]) -> list[str]:
        """The lines of an average, with each row's term."""
        terms = [
            "..."
            if row is None
            else self.is_weighted * f"{self.write.factor(self.weights[row])}·" + term(row)
            for row in listed(self.n, 3)
        ]
        step = _TERMS_A_LINE if max(map(len, terms)) < 14 else _TERMS_A_LINE // 2
        lines = [" + ".join(terms[start : start + step]) for start in range(0, len(terms), step)]
        return (f"= (1/{self.write.factor(self.total)}) [" + "\n+ ".join(lines) + "]").split("\n")

    def add_up(self, name: str, losses: Numbers) -> None:
        """Show the average of the rows' losses being worked out."""
        write = self.write.factor if self.is_weighted or losses.min() < 0 else self.write
        first, *rest = self.written_out(lambda row: write(losses[row]))
        self.show(f"{name} {first}", *rest, self.write.equals(self.mean(losses)))

    def tabulate(self, columns: dict[str, Numbers | Callable[[int], Span]]) -> None:
        """A table with a line for each row, or for the first few and the last."""
        if self.is_weighted:
            columns = {"$w_i$": self.weights, **columns}

        def cells(row: int | None) -> Sequence[str | Span]:
            if row is None:
                return [Words("...")] * (len(columns) + 1)
            return [str(row + 1), *(c(row) if callable(c) else self.write(c[row]) for c in columns.values())]

        self.table(["$i$", *columns], [cells(row) for row in listed(self.n, 5)])

    def describe_rows(self) -> str:
        """The start of a sentence that counts the rows."""
        text = f"The data has $n = {self.n}$ row{'s' * (self.n > 1)}"
        if self.n_missing:
            text += f" (not counting {count(self.n_missing, 'row')} with a missing value)"
        if self.is_weighted:
            text += f", with weights $w_i$ that add up to $W {self.write.equals(self.total)}$"
        return text


def listed(length: int, first: int) -> list[int | None]:
    """Every position of a short list. Of a long one, the first few and the last, with None for the gap."""
    return [*range(length)] if length <= MOST_LISTED else [*range(first), None, length - 1]
