"""Formats that name their own columns: Parquet and JSON Lines."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from minrisk._data.files import sql
from minrisk._data.files.cells import Cells, tidy
from minrisk._data.files.grid import SAMPLE_ROWS
from minrisk._data.files.local import LocalFile
from minrisk._data.files.table import Request, Table
from minrisk._errors import InputError

_WHOLE = {"tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger", "ubigint"}
_AS_STORED = _WHOLE | {
    "boolean",
    "double",
    "float",
    "timestamp",
    "timestamp_s",
    "timestamp_ms",
    "timestamp_ns",
}


class _QueriedTable(Table):
    """`_cells` holds an expression for each column of `_rows`, and the name of its DuckDB type."""

    _rows: str
    _failure: str
    _cells: list[tuple[str, str]]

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

    def _expressions(self, column: int, mark: str | None) -> tuple[str | None, str | None]:
        cell, kind = self._cells[column]
        if kind in _AS_STORED or kind == "date":
            return cell, None
        return sql.text_cells(f"{cell}::VARCHAR", "." if kind == "decimal" and mark is not None else mark)

    def _finish(self, cells: Cells, column: int) -> Cells:
        if cells.values is not None and self._cells[column][1] == "date":
            return Cells(cells.values.astype("datetime64[D]"))
        return cells


class ParquetTable(_QueriedTable):
    def __init__(self, file: LocalFile) -> None:
        self._file = file
        self._failure = f"{file.source} cannot be read as Parquet"
        self._rows = f"read_parquet({sql.file_literal(file.path)}, hive_partitioning = false)"
        with sql.connection(self._failure) as database:
            relation = database.sql(f"FROM {self._rows}")
            names, kinds = relation.columns, [kind.id for kind in relation.types]
        super().__init__(file.source, list(map(tidy, names)))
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
            f"read_json_objects({sql.file_literal(file.path)}, format = '{form}', compression = 'uncompressed',"
            " hive_partitioning = false)"
        )
        with sql.connection(self._failure) as database:
            shapes = database.execute(
                f"SELECT DISTINCT json_keys(json) FROM {self._rows} ORDER BY 1"
            ).fetchall()
        keys = list(dict.fromkeys(key for (shape,) in shapes for key in shape or ()))
        if not keys:
            raise InputError(f'{file.source} holds no records. Write one a line, such as {{"tip": 1.5}}.')
        super().__init__(file.source, list(map(tidy, keys)))
        pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in keys]
        self._cells = [(f"json_extract_string(json, {sql.literal(path)})", "varchar") for path in pointers]

    def place(self, column: int, position: int) -> str:
        return f"column {self.names[column]!r}, record {position + 1} of {self.source}"
