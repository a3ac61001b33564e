"""DuckDB, kept to this machine, and the expressions that fetch cells from it."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.files.cells import MISSING_WORDS, Cells
from minrisk._data.files.times import ISO_MOMENT
from minrisk._errors import InputError
from minrisk._threads import thread_count

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# SQL for the `values` and the `text` of a column's `Cells`.
Expressions: TypeAlias = tuple[str | None, str | None]


class EngineError(InputError):
    """DuckDB could not read or write a file."""


@contextmanager
def connection(failure: str) -> Iterator["DuckDBPyConnection"]:
    """A private database that loads no extension, and so reaches no network. Its errors follow `failure`."""
    import duckdb

    offline: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(config=offline | {"temp_directory": "", "threads": thread_count()}) as database:
            database.execute("SET enable_progress_bar = false")
            yield database
    except (duckdb.Error, UnicodeError) as error:
        raise EngineError(f"{failure}: {str(error).splitlines()[0].split('Error: ', 1)[-1]}") from error
    except RuntimeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):  # As DuckDB reports Ctrl-C.
            raise error.__cause__ from None
        raise


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_literal(path: Path) -> str:
    """Exactly this file: absolute, so that it is no URL, and with no wildcard."""
    return literal(glob.escape(str(path.absolute())))


def text_cells(cell: str, form: str | None) -> Expressions:
    """The values and the text of a `Request`, given an expression for a cell's text."""
    if form is None:
        return None, cell
    if form == "iso":
        plain = f"regexp_full_match({cell}, {literal(ISO_MOMENT.pattern)})"
        return f"CASE WHEN {plain} THEN try_cast({cell} AS TIMESTAMP_NS) END", cell
    digits = f"replace({cell}, ',', '.')" if form == "," else cell
    barred = ["_", "+-"] if form == "." else ["_", "+-", "."]  # DuckDB reads 1_0 and +-1 as numbers.
    plain = " AND ".join(f"NOT contains({cell}, '{piece}')" for piece in barred)
    return f"CASE WHEN {plain} THEN try_cast({digits} AS DOUBLE) END", cell


def without_text(values: str | None, text: str | None) -> Expressions:
    """Quicker expressions for a clean column, which fail at a cell that has no value and is not missing."""
    if values is None:
        return None, text
    missing = f"{text} IS NULL OR {text} IN ('', {', '.join(map(literal, sorted(MISSING_WORDS)))})"
    return f"coalesce({values}, CASE WHEN {missing} THEN NULL ELSE error('') END)", None


def fetch(database: "DuckDBPyConnection", rows: str, columns: Sequence[Expressions]) -> list[Cells]:
    """The cells of these columns. A cell's text is kept only where it has no value."""
    raw, kept = [], []
    for index, (values, text) in enumerate(columns):
        if values:
            raw.append(f"{values} AS v{index}")
            kept.append(f"v{index}")
        if text:
            raw.append(f"{text} AS t{index}")
            kept.append(
                f"CASE WHEN v{index} IS NULL THEN t{index} END AS t{index}" if values else f"t{index}"
            )
    query = f"SELECT {', '.join(kept)} FROM (SELECT {', '.join(raw)} FROM {rows})"
    if any(text for _, text in columns):  # Text is visited again, to number its labels.
        database.execute(f"CREATE TABLE cells AS {query}")
        query = "FROM cells"
    names = [f"v{index}" for index, (values, _) in enumerate(columns) if values]
    found: dict[str, Any] = (
        database.sql(f"SELECT {', '.join(names)} FROM ({query})").fetchnumpy() if names else {}
    )
    return [
        Cells(found.get(f"v{index}"), _categories(database, f"t{index}", needed=not values) if text else None)
        for index, (values, text) in enumerate(columns)
    ]


def _categories(database: "DuckDBPyConnection", column: str, *, needed: bool) -> Categories | None:
    """A column of text as codes, which spares making a Python string for every row."""
    kind = f"{column}_labels"
    in_order = f"SELECT {column} FROM cells WHERE {column} <> '' GROUP BY {column} ORDER BY min(rowid)"
    database.execute(f"CREATE TYPE {kind} AS ENUM ({in_order})")
    labels = np.array(database.sql(f"SELECT enum_range(NULL::{kind})").fetchall()[0][0], object)
    if not len(labels) and not needed:
        return None
    code = f"coalesce(enum_code(nullif({column}, '')::{kind})::INTEGER, -1)"
    codes: Any = database.sql(f"SELECT {code} AS code FROM cells").fetchnumpy()["code"]
    return Categories(codes, labels)
