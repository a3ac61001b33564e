"""Formats that name their own columns: Parquet and JSON Lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from minrisk._data.files import parquet, sql
from minrisk._data.files.arrow import dtype_of, values_of
from minrisk._data.files.cells import Cells, tidy
from minrisk._data.files.grid import SAMPLE_ROWS
from minrisk._data.files.local import LocalFile, Stamp
from minrisk._data.files.table import Collector, Request, Table
from minrisk._data.files.writing import cell_texts
from minrisk._errors import InputError

# The types that NumPy has too. Others come as text.
_AS_STORED = re.compile(r"u?(tinyint|smallint|integer|bigint)|boolean|double|float|date|timestamp(_\w+)?")


class _QueriedTable(Table):
    """`_cells` holds an expression for each column of `_rows`, and the name of its DuckDB type."""

    _rows: str
    _failure: str
    _cells: list[tuple[str, str]]

    def batches(self, requests: Sequence[Request]) -> Iterator[list[Cells]]:
        with sql.connection(self._failure) as database:
            yield from sql.fetch(database, self._rows, [self._expressions(*request) for request in requests])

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


class ParquetTable(_QueriedTable):
    """Arrow decodes the columns in `stored`, whose types NumPy has too. DuckDB turns the others into text."""

    def __init__(self, file: LocalFile) -> None:
        self._file, self.unpacked = file, Stamp.of(file.source, str(file.path))
        self._failure = f"{file.source} cannot be read as Parquet"
        self._rows = f"read_parquet({sql.file_literal(file.path)}, hive_partitioning = false)"
        with parquet.opened(self.unpacked) as reader:
            schema, self._size = reader.schema_arrow, reader.metadata.num_rows
        super().__init__(file.source, list(map(tidy, schema.names)))
        self.stored: dict[int, tuple[str, np.dtype[Any]]] = {
            column: (field.name, dtype)
            for column, field in enumerate(schema)
            if (dtype := dtype_of(field.type)) is not None and schema.get_field_index(field.name) == column
        }
        self._zoned = {column for column, field in enumerate(schema) if getattr(field.type, "tz", None)}

    def find(self, name: str) -> int:
        if (column := super().find(name)) in self._zoned:
            self.note_utc(column)
        return column

    def estimated_rows(self) -> int:
        return int(self._size)

    def read(self, requests: Sequence[Request], collector: Callable[[], Collector]) -> list[Collector]:
        return [
            self._collect(self._decoded(request.column), 1, collector)[0]
            if request.column in self.stored
            else super(ParquetTable, self).read([request], collector)[0]
            for request in requests
        ]

    def sample(self, column: int) -> list[str]:
        if column not in self.stored:
            return super().sample(column)
        values = next(self._decoded(column, SAMPLE_ROWS))[0].values
        assert values is not None
        return cell_texts(values)

    def _decoded(self, column: int, rows: int = 1 << 18) -> Iterator[list[Cells]]:
        name, dtype = self.stored[column]
        if not self._size:
            yield [Cells(np.empty(0, dtype))]
            return
        with parquet.opened(self.unpacked) as reader:
            for batch in reader.iter_batches(rows, columns=[name], use_threads=False):
                yield [Cells(values_of(batch[name]))]

    @cached_property
    def _cells(self) -> list[tuple[str, str]]:  # type: ignore[override]
        with sql.connection(self._failure) as database:
            relation = database.sql(f"FROM {self._rows}")
            return [
                (f"make_timestamp(epoch_us({cell}))", "timestamp")
                if kind.id == "timestamp with time zone"
                else (cell, kind.id)
                for cell, kind in zip(map(sql.identifier, relation.columns), relation.types, strict=True)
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

    def estimated_rows(self) -> int:
        return self._file.estimated_count(b"{")

    def _expressions(self, column: int, form: str | None) -> sql.Expressions:
        values, text = super()._expressions(column, form)
        if form not in (",", "whole"):
            return values, text
        # JSON's own numbers have a decimal point, whatever its strings have.
        number = f"json_type(json, {self._paths[column]}) = 'DOUBLE'"
        return f"CASE WHEN {number} THEN {text}::DOUBLE ELSE {values} END", text

    def place(self, column: int, position: int) -> str:
        return f"column {self.names[column]!r}, record {position + 1} of {self.source}"
