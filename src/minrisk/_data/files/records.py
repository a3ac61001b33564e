"""Formats that name their own columns: Parquet and JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from minrisk._data.files import sql
from minrisk._data.files.arrow_schema import duration_units
from minrisk._data.files.cells import Cells, tidy
from minrisk._data.files.grid import SAMPLE_ROWS
from minrisk._data.files.local import LocalFile
from minrisk._data.files.table import Request, Table
from minrisk._errors import InputError

# The types that NumPy has too. Others come as text.
_AS_STORED = re.compile(r"u?(tinyint|smallint|integer|bigint)|boolean|double|float|date|timestamp(_\w+)?")


class _QueriedTable(Table):
    """`_cells` holds an expression for each column of `_rows`, and the name of its DuckDB type."""

    _rows: str
    _failure: str
    _cells: list[tuple[str, str]]
    _dtypes: dict[int, str]  # Where the type that DuckDB hands over is not the one meant.

    def batches(self, requests: Sequence[Request]) -> Iterator[list[Cells]]:
        with sql.connection(self._failure) as database:
            batch = sql.fetch(database, self._rows, [self._expressions(*request) for request in requests])
        yield [self._finish(cells, column) for cells, (column, _) in zip(batch, requests, strict=True)]

    def sample(self, column: int) -> list[str]:
        return [tidy(row[column] or "") for row in self._head]

    @cached_property
    def _head(self) -> list[tuple[str | None, ...]]:
        cells = ", ".join(f"{cell}::VARCHAR" for cell, _ in self._cells)
        with sql.connection(self._failure) as database:
            return database.execute(f"SELECT {cells} FROM {self._rows} LIMIT {SAMPLE_ROWS}").fetchall()

    def _expressions(self, column: int, form: str | None) -> sql.Expressions:
        cell, kind = self._cells[column]
        if _AS_STORED.fullmatch(kind):
            return cell, None
        return sql.text_cells(f"{cell}::VARCHAR", "." if kind == "decimal" and form else form)

    def _finish(self, cells: Cells, column: int) -> Cells:
        if cells.values is not None and column in self._dtypes:
            return Cells(cells.values.astype(self._dtypes[column]))
        return cells


class ParquetTable(_QueriedTable):
    def __init__(self, file: LocalFile) -> None:
        self._file = file
        self._failure = f"{file.source} cannot be read as Parquet"
        self._rows = f"read_parquet({sql.file_literal(file.path)}, hive_partitioning = false)"
        with sql.connection(self._failure) as database:
            relation = database.sql(f"FROM {self._rows}")
            names, kinds = relation.columns, [kind.id for kind in relation.types]
            metadata = f"parquet_kv_metadata({sql.file_literal(file.path)})"
            schema = database.sql(f"SELECT value FROM {metadata} WHERE key = 'ARROW:schema'").fetchall()
        super().__init__(file.source, list(map(tidy, names)))
        self._dtypes = {column: "datetime64[D]" for column, kind in enumerate(kinds) if kind == "date"}
        for column, unit in duration_units(schema[0][0] if schema else b"").items():
            if kinds[column : column + 1] == ["bigint"]:
                self._dtypes[column] = f"timedelta64[{unit}]"
        self._cells = [
            (f"make_timestamp(epoch_us({cell}))", "timestamp")
            if kind == "timestamp with time zone"
            else (cell, kind)
            for cell, kind in zip(map(sql.identifier, names), kinds, strict=True)
        ]


class JsonTable(_QueriedTable):
    """Objects, one to a line or in one array. Every value comes as text, so that no type is guessed."""

    def __init__(self, file: LocalFile) -> None:
        self._file = file
        self._failure = f"{file.source} cannot be read as JSON"
        form = "array" if file.start(1024).lstrip().startswith(b"[") else "unstructured"
        self._rows = (
            f"read_json_objects({sql.file_literal(file.path)}, format = '{form}',"
            " compression = 'uncompressed', hive_partitioning = false)"
        )
        with sql.connection(self._failure) as database:
            shapes = database.sql(f"SELECT DISTINCT json_keys(json) FROM {self._rows} ORDER BY 1").fetchall()
        keys = list(dict.fromkeys(key for (shape,) in shapes for key in shape or ()))
        if not keys:
            raise InputError(f'{file.source} holds no records. Write one a line, such as {{"tip": 1.5}}.')
        super().__init__(file.source, list(map(tidy, keys)))
        self._paths = [sql.literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys]
        self._cells = [(f"json_extract_string(json, {path})", "varchar") for path in self._paths]
        self._dtypes = {}

    def _expressions(self, column: int, form: str | None) -> sql.Expressions:
        values, text = super()._expressions(column, form)
        if form not in (",", "whole"):
            return values, text
        # JSON's own numbers have a decimal point, whatever its strings have.
        number = f"json_type(json, {self._paths[column]}) = 'DOUBLE'"
        return f"CASE WHEN {number} THEN {text}::DOUBLE ELSE {values} END", text

    def place(self, column: int, position: int) -> str:
        return f"column {self.names[column]!r}, record {position + 1} of {self.source}"
