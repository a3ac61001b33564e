"""The quickest reader of delimited text: Arrow's, on chunks side by side. Numbers must have no ornament."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from minrisk._data.files.arrow import text_of, values_of
from minrisk._data.files.cells import MISSING_WORDS, Cells, join_values
from minrisk._data.files.chunks import Chunk, IrregularError, Stretch
from minrisk._threads import parallel_map, thread_count

_CHUNKS_A_BATCH = 32
_TYPES = {".": "float64", ",": "float64", "whole": "int64", "iso": "timestamp[us]", None: "string"}
_LAST_MICROSECOND = 2**63 // 1000  # That nanoseconds can count to. Arrow's own would wrap round.


@dataclass(frozen=True)
class PlainReader:
    rows: Stretch
    width: int
    forms: Mapping[int, str | None]  # Of the columns to read, as in a `Request`. They have one decimal mark.
    _short: list[tuple[int, int]] = field(default_factory=list)  # A chunk's start, and its first short row.

    def batches(self) -> Iterator[dict[int, Cells]]:
        import pyarrow

        starts, stride = self.rows.starts(), max(_CHUNKS_A_BATCH, thread_count())
        for first in range(0, len(starts), stride):
            table = pyarrow.concat_tables(parallel_map(self._read, starts[first : first + stride]))
            yield {column: _cells(table[str(column)], form) for column, form in self.forms.items()}

    def first_short_row(self) -> int | None:
        """Its place among the rows that have been read, blank ones too."""
        if not self._short:
            return None
        start, place = min(self._short)
        return replace(self.rows, end=start).count_rows() + place

    def _read(self, start: int) -> Any:
        chunk = self.rows.chunk(start)
        if "whole" in self.forms.values() and any(
            x in chunk.text and b"0" + x in chunk.text for x in (b"x", b"X")
        ):
            raise IrregularError  # Arrow reads 0x10 as a whole number.
        try:
            return self._parse(chunk)
        except IrregularError:
            chunk, place = chunk.padded(self.width)
            self._short.append((chunk.start, place))
            return self._parse(chunk)

    def _parse(self, chunk: Chunk) -> Any:
        import pyarrow.csv

        # Arrow rejects an empty chunk, and drops a byte-order mark from the start of one.
        text = b"\n" + chunk.text
        kinds = _TYPES | {"zoned": pyarrow.timestamp("us", "UTC")}
        types = {str(at): kinds[form] for at, form in self.forms.items()}
        try:
            table = pyarrow.csv.read_csv(
                pyarrow.BufferReader(text),
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=len(text) + 1,
                    column_names=list(map(str, range(self.width))),
                ),
                pyarrow.csv.ParseOptions(delimiter=self.rows.separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=["", *MISSING_WORDS],
                    decimal_point="," if "," in self.forms.values() else ".",
                ),
            )
        except ValueError as error:
            raise IrregularError from error
        has_numbers = any(kind != "string" and not table[name].null_count for name, kind in types.items())
        if not has_numbers and chunk.may_have_blank_row():
            raise IrregularError
        return table


def _cells(column: Any, form: str | None) -> Cells:
    if form is None:
        return Cells(text=text_of(column.combine_chunks()))
    values = join_values([values_of(chunk) for chunk in column.chunks] or [np.empty(0)])
    if np.isnan(values).any():  # Spelled in some way that is not a missing word, such as -nan.
        raise IrregularError
    if values.dtype.kind == "M":
        if (np.abs(values.view(np.int64)) > _LAST_MICROSECOND).any():
            raise IrregularError
        values = values.astype("M8[ns]")
    return Cells(values)
