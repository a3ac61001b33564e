"""Files as data for the `fit_*` functions, read only when a fit needs them."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.columns import Lazy
from minrisk._data.files import ReadOptions, Role, Table, open_table, read_columns, room
from minrisk._data.files.streaming import stream_columns
from minrisk._errors import InputError, suggest
from minrisk._types import Data

Path = str | os.PathLike[str]


def scan(path: Path | Sequence[Path], **options: Any) -> "Scan":
    """The columns of a file, or of several end to end, for fits that need not hold them in memory.

    `scan(path)["tip"]` is a column, and `scan(path)[["size", "day"]]` is several. Files are read as the
    command line reads them, with its `options`: `decimal=","`, `missing=["-"]`, `header_row=3` and so on.
    """
    known = [field.name for field in fields(ReadOptions)]
    for option in options.keys() - set(known):
        raise InputError(f"scan has no option {option!r}. {suggest(option, known)}")
    paths: Any = path if isinstance(path, list | tuple) else [path]
    if not paths or not all(isinstance(each, str | os.PathLike) for each in paths):
        raise InputError(f"scan takes the path of a file, or a list of paths, not {path!r:.80}")
    reading = ReadOptions(**options).checked()
    tables = [open_table(os.fspath(each), (), reading) for each in paths]
    return Scan(_Files(tables, reading), tuple(tables[0].names))


class _Files:
    """The tables behind a scan, and the columns that have been read from them."""

    def __init__(self, tables: Sequence[Table], options: ReadOptions) -> None:
        self.tables, self._options = tables, options
        self._read: dict[tuple[str, Role, bool], Data] = {}

    def __reduce__(self) -> Any:
        raise TypeError("a scan belongs to the process that made it; send the path, and scan it there")

    def columns(self, wanted: Sequence[tuple[str, Role]]) -> list[Data]:
        """In memory if they are small, and otherwise streamed. Those not read before are read together."""
        for table in self.tables:
            table.stamp.check()
        whole = room.is_small(room.cells_in(self.tables, len(wanted)))
        if new := [pair for pair in dict.fromkeys(wanted) if (*pair, whole) not in self._read]:
            columns = (read_columns if whole else stream_columns)(self.tables, new, self._options)[0]
            self._read |= {(*pair, whole): column for pair, column in zip(new, columns, strict=True)}
        return [self._read[*pair, whole] for pair in wanted]


@dataclass(frozen=True, repr=False)
class ScannedColumn(Lazy):
    """A column of a scan. That of a small file also works wherever an array does."""

    files: _Files
    name: str

    def __repr__(self) -> str:
        return f"<column {self.name!r} of {self.files.tables[0].source}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if not room.is_small(room.cells_in(self.files.tables, 1)):
            raise self.refusal(self.name)
        (column,) = self.files.columns([(self.name, "feature")])
        return np.array(column.decoded() if isinstance(column, Categories) else column, dtype)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.__array__().dtype


@dataclass(frozen=True, repr=False, eq=False)
class Scan(Mapping[str, ScannedColumn]):
    """A file's columns by name. `notes` says what reading them has left out or assumed."""

    files: _Files
    columns: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for table in self.files.tables for note in table.notes))

    def __repr__(self) -> str:
        sources = ", ".join(table.source for table in self.files.tables)
        return "\n".join([f"<scan of {sources}: {', '.join(self.columns)}>", *self.notes])

    def __len__(self) -> int:
        return len(self.columns)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    @overload
    def __getitem__(self, names: str) -> ScannedColumn: ...
    @overload
    def __getitem__(self, names: list[str]) -> "Scan": ...
    def __getitem__(self, names: str | list[str]) -> "ScannedColumn | Scan":
        if isinstance(names, list | tuple):
            return Scan(self.files, tuple(self[name].name for name in names))
        table = self.files.tables[0]
        return ScannedColumn(self.files, table.names[table.find(str(names))])


def opened(arguments: Mapping[str, Data], role_of: Callable[[str, str], Role]) -> dict[str, Data]:
    """A call's arguments with every scanned column read, in the role that its argument and name give it."""
    result = {argument: _holder(argument, values) for argument, values in arguments.items()}
    slots: dict[_Files, list[tuple[dict[str, Data], str, Role]]] = {}
    for argument, values in result.items():
        holder, names = (values, list(values)) if isinstance(values, dict) else (result, [argument])
        for name in names:
            if isinstance(holder[name], ScannedColumn):
                slots.setdefault(holder[name].files, []).append((holder, name, role_of(argument, str(name))))
    for files, places in slots.items():
        columns = files.columns([(holder[name].name, role) for holder, name, role in places])
        for (holder, name, _), column in zip(places, columns, strict=True):
            holder[name] = column
    return result


def _holder(argument: str, values: Data) -> Data:
    """X and keys as a new dict of columns, where they can be; a scan of one column as that column."""
    if argument in ("X", "by"):
        if isinstance(values, ScannedColumn):
            return {values.name: values}
        return dict(values) if isinstance(values, Mapping) else values
    if isinstance(values, Scan) and len(values) != 1:
        raise InputError(f"{argument} must be one column of the scan. {suggest('', values.columns)}")
    return values[values.columns[0]] if isinstance(values, Scan) else values
