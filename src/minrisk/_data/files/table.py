"""What every reader offers: named columns, and their cells batch by batch."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

from minrisk._data.files.cells import Cells, join_cells, tidy
from minrisk._data.files.local import LocalFile, Stamp
from minrisk._data.files.numerals import read_numeral, shown_marks
from minrisk._data.progress import progress
from minrisk._display import printable
from minrisk._errors import InputError, suggest


class Request(NamedTuple):
    """A column to read, and the form of the plain cells that a reader may convert by itself.

    The form is a decimal mark, "whole", "iso" (a date with its time) or "zoned" (with its zone too). With
    none, all text stays as it is.
    """

    column: int
    form: str | None = None


class _Collects(Protocol):
    def append(self, cells: Cells, /) -> None: ...


Collector = TypeVar("Collector", bound=_Collects)


def name_key(name: str) -> str:
    """What is left of a column name without its case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", tidy(name)).casefold())


class Table(ABC):
    """A table whose layout is known. Reading it again gives the same rows."""

    # Whether a point in 1.234 can be taken for a decimal point when no cell says otherwise.
    points_are_decimal = True
    # Said after a message about the names, as they may have been taken from the wrong row.
    header_advice = ""
    has_header = True
    origin: LocalFile | None = None  # Holding it keeps the copy of a pipe on disk. Typed values have none.

    def __init__(self, source: str, names: Sequence[str]) -> None:
        self.source = source
        self.names = [name or f"column{number}" for number, name in enumerate(names, 1)]
        self.notes: list[str] = []

    @property
    def stamp(self) -> Stamp:
        assert self.origin is not None
        return self.origin.stamp

    @abstractmethod
    def batches(self, requests: Sequence[Request]) -> Iterator[list[Cells]]:
        """The requested columns, in row order, in one batch or more."""

    @abstractmethod
    def sample(self, column: int) -> Sequence[str]:
        """The tidy text of some of a column's cells."""

    def estimated_rows(self) -> int:
        """About how many rows there are; 0 if they are in memory already."""
        return 0

    def cells(self, requests: Sequence[Request]) -> list[Cells]:
        """The requested columns, whole."""
        return [join_cells(batches) for batches in self.read(requests, list[Cells])]

    def read(self, requests: Sequence[Request], collector: Callable[[], Collector]) -> list[Collector]:
        """For each request, a new collector that has been given that column's batches."""
        return self._collect(self.batches(requests), len(requests), collector)

    def _collect(
        self, batches: Iterator[list[Cells]], count: int, collector: Callable[[], Collector]
    ) -> list[Collector]:
        collectors = [collector() for _ in range(count)]
        guard = nullcontext() if self.origin is None else self.stamp.unchanged()
        with guard, progress(f"reading {printable(self.source)}") as task:
            for batch in batches:
                task.rows += len(batch[0])
                for each, cells in zip(collectors, batch, strict=True):
                    each.append(cells)
        return collectors

    def row_number(self, position: int) -> int:
        """The number that a spreadsheet shows beside the row of data at this position."""
        return position + 1

    def place(self, column: int, position: int) -> str:
        return f"column {self.names[column]!r}, row {self.row_number(position)} of {self.source}"

    def note_utc(self, column: int) -> None:
        self.notes.append(f"Times in column {self.names[column]!r} of {self.source} are given in UTC.")

    def first_row_advice(self, position: int) -> str:
        """Said of a word among numbers, if its row may belong to the header."""
        return ""

    @cached_property
    def shown_mark(self) -> str | None:
        """The decimal mark, if the columns of numbers agree on one."""
        marks = set()
        for column in range(len(self.names)):
            numerals = [read_numeral(text) for text in self.sample(column) if text]
            if 2 * numerals.count(None) < len(numerals):
                marks.update(shown_marks(numerals))
        return marks.pop() if len(marks) == 1 else None

    def find(self, name: str) -> int:
        """The column of this name, spelled exactly or else loosely; `column3` is also the third."""
        numbered = [f"column{number}" for number in range(1, len(self.names) + 1)]
        for spell, names in ((tidy, self.names), (name_key, self.names), (name_key, numbered)):
            found = [column for column, known in enumerate(names) if spell(known) == spell(name)]
            if len(found) == 1:
                return found[0]
            if found:
                choices = " or ".join(numbered[column] for column in found[:10])
                raise InputError(
                    f"{self.source} has {len(found)} columns named {name!r}. Choose one by its position:"
                    f" {choices}.{self.header_advice}"
                )
        raise InputError(
            f"{self.source} has no column {name!r}. {suggest(name, self.names)}{self.header_advice}"
        )
