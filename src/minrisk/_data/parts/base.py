"""Columns side by side, cut into parts, and a map-and-merge over those parts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from minrisk._data.categories import Categories
from minrisk._data.columns import as_array, is_lazy, library_of
from minrisk._data.files.streamed import StreamedColumn
from minrisk._data.memory import require_length
from minrisk._data.progress import Task, progress
from minrisk._data.source import Summary
from minrisk._errors import InputError, RowError
from minrisk._types import Data

# An argument's name and, if it is a mapping of columns, the name of one of them.
Key: TypeAlias = tuple[str, str | None]
# Some rows of each argument, in memory.
Part: TypeAlias = dict[str, Any]


class Outcome(NamedTuple):
    """What came of a step on some parts."""

    rows: int
    summary: Any = None
    error: InputError | None = None
    uneven: bool = False  # Whether the columns of some part differed in length.


Visit: TypeAlias = Callable[[int, Sequence[Data]], Outcome]
Join: TypeAlias = Callable[[Outcome, Outcome], Outcome]


class Parts(ABC):
    """`size` is the number of rows, or None until a pass has counted them."""

    def __init__(self, columns: Mapping[Key, Data], size: int | None) -> None:
        self.keys, self.columns, self.size = list(columns), list(columns.values()), size
        self.passes = 0

    @abstractmethod
    def __len__(self) -> int:
        """The number of parts."""

    @abstractmethod
    def empty(self) -> Part:
        """A part with no rows, which shows the names and types."""

    @abstractmethod
    def _pass(self, visit: Visit, join: Join, task: Task) -> Outcome: ...

    def fold(self, step: Callable[[Part], Summary], merge: Callable[[Summary, Summary], Summary]) -> Summary:
        """One pass: `step` on every part, of which there is one at least, merged in row order."""
        return self.fold_numbered(partial(_unnumbered, step), merge)

    def fold_numbered(
        self, step: Callable[[int, Part], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """`fold`, for a step that is also told which part it has."""
        self.passes += 1
        with progress(f"pass {self.passes}") as task:
            outcome = self._pass(partial(_visit, self.keys, step), partial(_join, merge), task)
        if outcome.error is not None:
            raise outcome.error
        if outcome.uneven or self.size not in (None, outcome.rows):
            raise InputError(
                f"the data changed between passes: it no longer has {self.size:,} rows in the same order;"
                " persist it, or save it to a file, and fit that"
            )
        self.size = outcome.rows
        return outcome.summary  # type: ignore[no-any-return]

    def skim(self, step: Callable[[int, Part], Summary], count: int) -> list[Summary]:
        """`step` on this many parts from all over the data, or on none if a pass costs little more."""
        return []

    def _require_equal(self, sizes: Sequence[int]) -> None:
        for (argument, name), size in zip(self.keys, sizes, strict=True):
            require_length(name or argument, size, sizes[0])


def flatten(arguments: Mapping[str, Data]) -> dict[Key, Data]:
    columns: dict[Key, Data] = {}
    for argument, values in arguments.items():
        if isinstance(values, Mapping) and argument in ("X", "by"):
            columns |= {(argument, str(name)): _sliceable(each, str(name)) for name, each in values.items()}
        elif values is not None or argument != "weights":
            columns[argument, None] = _sliceable(values, argument)
    return columns


def assemble(keys: Sequence[Key], columns: Sequence[Data]) -> Part:
    """The inverse of `flatten`."""
    part: Part = {}
    for (argument, name), values in zip(keys, columns, strict=True):
        if isinstance(values, StreamedColumn):
            values = values.load()
        if name is None:
            part[argument] = values
        else:
            part.setdefault(argument, {})[name] = values
    return part


def take(values: Data, rows: slice) -> Data:
    """Some rows by position. Those of a streamed column are still to be loaded."""
    if isinstance(values, Categories):
        return Categories(values.codes[rows], values.labels)
    return values.iloc[rows] if library_of(values) == "pandas" and hasattr(values, "iloc") else values[rows]


def _sliceable(values: Data, name: str) -> Data:
    is_sized = isinstance(values, list | tuple | Categories) or getattr(values, "shape", ())[:1]
    return values if is_lazy(values) or is_sized else as_array(values, name)


def _unnumbered(step: Callable[[Part], Summary], _: int, part: Part) -> Summary:
    return step(part)


def _visit(
    keys: Sequence[Key], step: Callable[[int, Part], Any], number: int, columns: Sequence[Data]
) -> Outcome:
    rows, *others = map(len, columns)
    if any(other != rows for other in others):
        return Outcome(rows, uneven=True)
    try:
        return Outcome(rows, step(number, assemble(keys, columns)))
    except InputError as error:  # Returned, since its position is not known yet.
        return Outcome(rows, error=error)


def _join(merge: Callable[[Any, Any], Any], first: Outcome, second: Outcome) -> Outcome:
    rows, error = first.rows + second.rows, first.error or second.error
    if first.uneven or second.uneven:
        return Outcome(rows, uneven=True)
    if first.error is None and isinstance(error, RowError):
        error = error.after(first.rows)
    return Outcome(rows, error=error) if error else Outcome(rows, merge(first.summary, second.summary))
