"""DuckDB, kept to this machine, and the expressions that fetch cells from it."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from minrisk._data.files.arrow import text_of, values_of
from minrisk._data.files.cells import MISSING_WORDS, PADDING, Cells
from minrisk._data.files.times import ISO_MOMENT
from minrisk._errors import InputError
from minrisk._threads import thread_count

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# SQL for the `values` and the `text` of a column's `Cells`.
Expressions: TypeAlias = tuple[str | None, str | None]

BATCH_CELLS = 1 << 21


class EngineError(InputError):
    """DuckDB could not read or write a file."""


@contextmanager
def connection(failure: str) -> Iterator["DuckDBPyConnection"]:
    """A private database that loads no extension, and so reaches no network. Its errors follow `failure`."""
    import duckdb

    offline: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(config=offline | {"temp_directory": "", "threads": thread_count()}) as database:
            database.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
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


def is_filled(cell: str) -> str:
    """Whether a cell holds more than `tidy` would remove."""
    padding = "".join(rf"\x{{{ord(character):x}}}" for character in PADDING)
    return f"regexp_matches({cell}, '[^{padding}]')"


def text_cells(cell: str, form: str | None) -> Expressions:
    """The values and the text of a `Request`, given an expression for a cell's text."""
    if form in (None, "zoned"):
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


def fetch(database: "DuckDBPyConnection", rows: str, columns: Sequence[Expressions]) -> Iterator[list[Cells]]:
    """The cells of these columns, in one batch or more. A cell's text is kept only where it has no value."""
    import duckdb
    import pyarrow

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
    reader = database.sql(query).to_arrow_reader(BATCH_CELLS // len(columns) + 1)
    try:
        batch = next(reader, None)
        if batch is None:
            batch = pyarrow.record_batch(
                [pyarrow.nulls(0, kind) for kind in reader.schema.types], reader.schema
            )
        for each in chain([batch], reader):
            yield [_cells(each, index, *expressions) for index, expressions in enumerate(columns)]
    except (OSError, pyarrow.ArrowInvalid) as error:  # As DuckDB's errors come through Arrow.
        raise duckdb.Error(str(error)) from error


def _cells(batch: Any, index: int, values: str | None, text: str | None) -> Cells:
    labelled = text_of(batch[f"t{index}"]) if text else None
    if not values:
        return Cells(text=labelled)
    return Cells(values_of(batch[f"v{index}"]), labelled if labelled and len(labelled.labels) else None)
