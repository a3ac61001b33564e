"""DuckDB, kept to this machine, and the expressions that fetch cells from it."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.files.cells import Cells, categories_of
from minrisk._data.files.numerals import LARGEST_WHOLE
from minrisk._errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class EngineError(InputError):
    """DuckDB could not read or write a file."""


@contextmanager
def connection(failure: str) -> Iterator["DuckDBPyConnection"]:
    """A private database that loads no extension, and so reaches no network. Its errors follow `failure`."""
    import duckdb

    offline: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(config=offline | {"temp_directory": ""}) as database:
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


def text_cells(cell: str, mark: str | None) -> tuple[str | None, str]:
    """Expressions for the values and the text of a `Request`. Only plain numbers are converted here."""
    if mark is None:
        return None, cell
    # DuckDB would also read 1_0 and +-1.
    barred = ["_", "+-", *{".": "", ",": ".", "": "."}[mark]]
    plain = " AND ".join(f"NOT contains({cell}, {literal(piece)})" for piece in barred)
    number = f"try_cast({f'''replace({cell}, ',', '.')''' if mark == ',' else cell} AS DOUBLE)"
    plain += f" AND abs({number}) < {LARGEST_WHOLE}"
    return f"CASE WHEN {plain} THEN {number} END", f"CASE WHEN {plain} THEN NULL ELSE {cell} END"


def fetch(
    database: "DuckDBPyConnection", rows: str, columns: Sequence[tuple[str | None, str | None]]
) -> list[Cells]:
    """Cells, from the expressions for each column's values and text."""
    chosen = [
        f"{expression} AS {part}{index}"
        for index, pair in enumerate(columns)
        for part, expression in zip("vt", pair, strict=True)
        if expression
    ]
    found: dict[str, Any] = database.execute(f"SELECT {', '.join(chosen)} FROM {rows}").fetchnumpy()
    return [Cells(found.get(f"v{i}"), _text(found.get(f"t{i}"))) for i in range(len(columns))]


def _text(strings: Any) -> Categories | None:
    if strings is None:
        return None
    present = ~np.ma.getmaskarray(strings)
    text = categories_of(np.ma.getdata(strings)[present].tolist())
    codes = np.full(len(strings), -1, np.int32)
    codes[present] = text.codes
    return Categories(codes, text.labels)
