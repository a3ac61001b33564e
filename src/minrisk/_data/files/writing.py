"""Write columns as CSV, TSV or Parquet."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.files import sql
from minrisk._data.files.atomic import replacing
from minrisk._data.files.cells import is_value
from minrisk._display import show
from minrisk._errors import InputError

SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}
_BATCH_ROWS = 1 << 16


def write_table(path: str | os.PathLike[str], columns: Mapping[str, NDArray[Any] | Categories]) -> None:
    """Write a table in the format that the path's suffix names. An old file stays until the new is whole."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*SEPARATORS, ".parquet", ".pq"):
        raise InputError(f"cannot tell what format to write to {path}. End it in .csv, .tsv or .parquet.")
    with replacing(path) as draft:
        if suffix in SEPARATORS:
            _write_text(draft, columns, SEPARATORS[suffix])
        else:
            _write_parquet(draft, columns, f"cannot write {path}")


def cell_texts(values: NDArray[Any]) -> list[str]:
    """Text that reads back as the same values, and is empty where they are missing."""
    data = np.ma.getdata(values)
    if data.dtype.kind == "M":
        moments = np.datetime_as_string(data).tolist()
        texts = [(t.rstrip("0").rstrip(".") if "." in t else t).replace("T", " ") for t in moments]
    else:
        texts = list(map(show, data) if data.dtype.kind == "m" else map(str, data.tolist()))
    for position in np.flatnonzero(_missing(values)):
        texts[position] = ""
    return texts


def _missing(values: NDArray[Any]) -> NDArray[np.bool_]:
    data = np.ma.getdata(values)
    missing: NDArray[np.bool_] = np.ma.getmaskarray(values) | (data != data)
    return missing | np.equal(data, np.array(None)) if data.dtype.kind == "O" else missing


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return "'" + text if risky and not is_value(text) else text


def spreadsheet_texts(values: NDArray[Any]) -> list[str]:
    texts = cell_texts(values)
    return list(map(inert, texts)) if values.dtype.kind in "OUST" else texts


def _write_text(path: Path, columns: Mapping[str, NDArray[Any] | Categories], separator: str) -> None:
    labels = {
        name: np.array([*spreadsheet_texts(column.labels), ""], object)
        for name, column in columns.items()
        if isinstance(column, Categories)
    }
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(inert, columns))
        for start in range(0, max(map(len, columns.values()), default=0), _BATCH_ROWS):
            rows = slice(start, start + _BATCH_ROWS)
            batch = [
                labels[name][c.codes[rows]] if isinstance(c, Categories) else spreadsheet_texts(c[rows])
                for name, c in columns.items()
            ]
            writer.writerows(zip(*batch, strict=True))


def _write_parquet(path: Path, columns: Mapping[str, NDArray[Any] | Categories], failure: str) -> None:
    arrays, chosen = {}, []
    for index, (name, column) in enumerate(columns.items()):
        if isinstance(column, Categories):
            labels = np.append(column.labels, np.zeros(1, column.labels.dtype))
            column = np.ma.MaskedArray(labels[column.codes], column.codes < 0)
        arrays[f"m{index}"], data = _missing(column), np.ma.getdata(column)
        cell = f"v{index}"
        if data.dtype == "datetime64[D]":
            data = np.where(arrays[f"m{index}"], 0, data.view(np.int64)).astype(np.int32)
            cell = f"DATE '1970-01-01' + {cell}"
        elif data.dtype.kind not in "biufM":  # Durations too, as Parquet's own keep only milliseconds.
            data, cell = np.array(cell_texts(column), object), f"{cell}::VARCHAR"
        arrays[f"v{index}"] = np.ascontiguousarray(data)
        chosen.append(f"CASE WHEN NOT m{index} THEN {cell} END AS {sql.identifier(name)}")
    with sql.connection(failure) as database:
        database.register("arrays", arrays)
        target = sql.literal(str(path.absolute()))
        database.execute(f"COPY (SELECT {', '.join(chosen)} FROM arrays) TO {target} (FORMAT parquet)")
