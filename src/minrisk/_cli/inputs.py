"""The command line's data: typed values, files or standard input, and the options for reading them."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from numpy.typing import NDArray

from minrisk._data.files import (
    Column,
    ReadOptions,
    Role,
    Table,
    is_typed,
    open_table,
    read_columns,
    room,
    typed_table,
)
from minrisk._data.files.cells import is_value
from minrisk._data.files.numerals import read_numeral
from minrisk._data.files.options import CHOICES, is_encoding, is_separator
from minrisk._errors import InputError, suggest


@dataclass(frozen=True)
class Dataset:
    """The columns that a command asked for, under the names that the (first) file gives them."""

    name: str
    y: Column
    weights: NDArray[Any] | None
    by: dict[str, Column]
    X: dict[str, Column]
    numbers: dict[str, NDArray[Any]]
    notes: tuple[str, ...]
    _tables: Sequence[tuple[Table, int]] = field(repr=False)  # Each with its number of rows.
    _columns: dict[str, str] = field(repr=False)  # What "y" and "weights" stand for.

    def place(self, argument: str, position: int) -> str:
        """Where the user finds row `position` of "y", "weights" or a named column."""
        known = argument in self._columns or argument in {**self.by, **self.X, **self.numbers}
        if argument == "at" and not known:
            return "--at"
        name = self._columns.get(argument, argument) if known else self._columns["y"]
        for table, rows in self._tables:
            if position < rows:
                return table.place(table.find(name), position)
            position -= rows
        raise IndexError(position)


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="*",
        metavar="DATA",
        help="numbers, dates or durations (72 90 61, 2025-03-01, 1:12:00), or files (CSV, Parquet,"
        " JSON Lines, Excel); - or nothing is standard input",
    )
    parser.add_argument("-y", metavar="COLUMN", help="the column to predict, if there is a choice")
    parser.add_argument("-w", "--weights", metavar="COLUMN", help="a column of row weights")
    add_reading_arguments(parser)


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading files", "Needed only where a message asks for one.").add_argument
    add("--missing", action="append", default=[], metavar="WORD", help="also means a missing value; repeats")
    add("--decimal", type=_mark, metavar="MARK", help="the decimal mark: . or ,")
    add("--date-order", choices=CHOICES["date_order"], help="how to read 01/02/2025")
    add("--durations", choices=CHOICES["durations"], help="how to read 1:12")
    add("--header-row", type=_row, metavar="ROW", help="the row of column names, from 1; 0 if there is none")
    add("--first-row", type=_row, metavar="ROW", help="the first row of data")
    add("--last-row", type=_row, metavar="ROW", help="the last row of data")
    add(
        "--separator", type=_separator, metavar="CHAR", help="what separates cells: a character, tab or space"
    )
    add("--encoding", type=_encoding, metavar="NAME", help="the text encoding, such as cp1250")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**{option.name: getattr(args, option.name) for option in fields(ReadOptions)})


def load(
    args: argparse.Namespace,
    *,
    by: Sequence[str] = (),
    x: Sequence[str] = (),
    categorical: Sequence[str] = (),
    numbers: Sequence[str] = (),
    labels: bool = False,
    needs_memory: str | None = "this command",
    shared: bool = False,
) -> Dataset:
    """Read the data that `args` names. With `labels`, y may be text; `numbers` are further measures.

    Large files are streamed, unless something `needs_memory`. `shared` ones are streamed to Dask's workers.
    """
    options = read_options(args)
    weights = [] if args.weights is None else [args.weights]
    others = [*weights, *by, *x, *numbers]
    tables = _open(args.data, others if args.y is None else [args.y, *others], options, labels)
    first = tables[0]
    y = _only_column(first, others, options, labels) if args.y is None else args.y

    as_keys = set(map(first.find, categorical))
    if stray := as_keys - set(map(first.find, x)):
        name = first.names[min(stray)]
        raise InputError(f"--categorical applies to an -x column, and {name!r} is not one. Add -x {name!r}.")
    wanted: list[tuple[str, Role]] = [(y, "label" if labels else "measure")]
    wanted += [(name, "measure") for name in (*weights, *numbers)]
    wanted += [(name, "key") for name in by]
    wanted += [(name, "key" if first.find(name) in as_keys else "feature") for name in x]
    columns, counts = _read(tables, wanted, options, needs_memory, shared)
    if not any(counts):
        raise InputError(f"{' and '.join(table.source for table in tables)}: there are no rows of data.")

    unread = iter(columns[1:])

    def take(names: Sequence[str]) -> dict[str, Any]:
        return {first.names[first.find(name)]: next(unread) for name in names}

    row_weights = next(iter(take(weights).values()), None)
    if row_weights is not None and row_weights.dtype.kind != "f":
        raise InputError(f"weights must be numbers, and column {args.weights!r} holds dates or durations.")
    return Dataset(
        name=first.names[first.find(y)] if first.has_header or args.y else "y",
        y=columns[0],
        weights=row_weights,
        numbers=take(numbers),
        by=take(by),
        X=take(x),
        notes=tuple(dict.fromkeys(note for table in tables for note in table.notes)),
        _tables=list(zip(tables, counts, strict=True)),
        _columns=dict(zip(("y", "weights"), (y, *weights), strict=False)),
    )


def _read(
    tables: Sequence[Table],
    wanted: Sequence[tuple[str, Role]],
    options: ReadOptions,
    needs_memory: str | None,
    shared: bool,
) -> tuple[Sequence[Any], list[int]]:
    cells = room.cells_in(tables, len(wanted))
    if room.is_small(cells) and not (shared and cells):
        return read_columns(tables, wanted, options)
    if needs_memory is None:
        from minrisk._data.files.streaming import stream_columns

        return stream_columns(tables, wanted, options, shared=shared)
    rows = f"about {cells // len(wanted):,} rows"
    if not room.fits_in_memory(cells):
        raise InputError(
            f"{needs_memory} needs all the data in memory, and {rows} would not fit. Use a sample."
            " minrisk fit streams files of any size for constants and lines, and with --scheduler for groups."
        )
    tables[0].notes.append(f"Read {rows} into memory, because {needs_memory} needs them all at once.")
    return read_columns(tables, wanted, options)


def _open(words: Sequence[str], wanted: Sequence[str], options: ReadOptions, labels: bool) -> list[Table]:
    if not words and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("there is no data. Type numbers (72 90 61), name a file, or pipe one in.")
    words = words or ["-"]
    # A file called 72 does not change what 72 90 61 means.
    files = [word == "-" or (os.path.exists(word) and (bool(wanted) or not is_value(word))) for word in words]
    typed = [word for word, is_file in zip(words, files, strict=True) if not is_file]
    if not any(files) and not wanted and (any(map(is_typed, typed)) or (labels and len(typed) > 1)):
        return [typed_table(typed, options)]
    if typed and all(map(is_typed, typed)):
        if any(files):
            raise InputError(f"give either values or files, not both: {typed[0]!r} is not a file.")
        raise InputError(f"typed values have no column {wanted[0]!r}. Name a file, or leave the option out.")
    if words.count("-") > 1:
        raise InputError("standard input can be read only once. Give - once.")
    return [open_table(word, wanted, options) for word in words]


def _only_column(table: Table, others: Sequence[str], options: ReadOptions, labels: bool) -> str:
    """The column meant when there is no -y: the only one left, or the only one of numbers."""
    free = sorted(set(range(len(table.names))) - set(map(table.find, others)))
    free = [column for column in free if any(table.sample(column))] or free
    # One number is enough, or a column of typos would lose to the row numbers beside it.
    numeric = [column for column in free if any(map(read_numeral, table.sample(column)))]
    dated = [column for column in free if any(map(is_value, table.sample(column)))]
    choices = free if labels else numeric or dated or free
    if len(choices) != 1:
        names = [table.names[column] for column in choices] or table.names
        advice = "" if table.has_header else " If each line is one number, add --decimal , or --decimal ."
        raise InputError(
            f"name the column of {table.source} to predict with -y. {suggest('', names)}{advice}"
        )
    name = table.names[choices[0]]
    if name[0].isdigit() and not labels and options.header_row is None:
        raise InputError(
            f"{table.source} starts with {name!r}, which could be a column name or a value. Add -y {name!r}"
            " if it is a name, or --header-row 0 if there is no header."
        )
    return name


def _mark(text: str) -> str:
    mark = {"point": ".", "dot": ".", "comma": ","}.get(text, text)
    if mark not in (".", ","):
        raise argparse.ArgumentTypeError(f"must be . or , (or point or comma), not {text!r}")
    return mark


def _row(text: str) -> int:
    if not (text.isdecimal() and len(text) < 16):
        raise argparse.ArgumentTypeError(f"must be a row number, not {text!r}")
    return int(text)


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if not is_separator(separator):
        raise argparse.ArgumentTypeError(f"must be one character, or tab or space, not {text!r}")
    return separator


def _encoding(name: str) -> str:
    if not is_encoding(name):
        raise argparse.ArgumentTypeError(f"must be an encoding such as cp1252, not {name!r}")
    return name
