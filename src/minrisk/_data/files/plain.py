"""The quickest reader of delimited text: Arrow's, for regular rows and numbers with no ornament.

The file is cut at line ends, and its chunks are parsed side by side. A cut inside a quoted cell would leave
a chunk with a quote unpaired, and then this reader gives up.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from minrisk._data.files.arrow import text_of, values_of
from minrisk._data.files.cells import MISSING_WORDS, Cells, join_values
from minrisk._threads import parallel_map, thread_count

CHUNK_BYTES = 1 << 21
_CHUNKS_A_BATCH = 32
_TYPES = {".": "float64", ",": "float64", "whole": "int64", None: "string"}


class IrregularError(Exception):
    """A quick reader met something that it might misread, and leaves the file to a more careful one."""


@dataclass(frozen=True)
class PlainReader:
    path: Path
    start: int  # The byte at which the data start.
    separator: str
    width: int
    forms: Mapping[int, str | None]  # Of the columns to read, as in a `Request`. They have one decimal mark.

    def batches(self) -> Iterator[dict[int, Cells]]:
        import pyarrow

        starts = range(self.start, self.path.stat().st_size, CHUNK_BYTES)
        stride = max(_CHUNKS_A_BATCH, thread_count())
        for first in range(0, len(starts), stride):
            table = pyarrow.concat_tables(parallel_map(self._parse, starts[first : first + stride]))
            yield {column: _cells(table[str(column)], form) for column, form in self.forms.items()}

    def _parse(self, start: int) -> Any:
        import pyarrow.csv

        # Arrow rejects an empty chunk, and drops a byte-order mark from the start of one.
        chunk = b"\n" + self._lines_from(start)
        if b'"' in chunk and not self._has_regular_quotes(chunk):
            raise IrregularError
        types = {str(at): _TYPES[form] for at, form in self.forms.items()}
        if "int64" in types.values() and any(x in chunk and b"0" + x in chunk for x in (b"x", b"X")):
            raise IrregularError  # Arrow reads 0x10 as a whole number.
        try:
            table = pyarrow.csv.read_csv(
                pyarrow.BufferReader(chunk),
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=len(chunk) + 1,
                    column_names=list(map(str, range(self.width))),
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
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
        if not has_numbers and self._may_have_blank_row(chunk):
            raise IrregularError
        return table

    def _lines_from(self, start: int) -> bytes:
        """The lines that begin within a chunk's length of this byte."""
        with self.path.open("rb") as file:
            ends = []
            for end in (start, start + CHUNK_BYTES):
                file.seek(max(end - 1, 0))
                if end > self.start and len(file.readline(1 << 20)) == 1 << 20:
                    raise IrregularError
                ends.append(file.tell() if end > self.start else end)
            file.seek(ends[0])
            return file.read(ends[1] - ends[0])

    def _has_regular_quotes(self, chunk: bytes) -> bool:
        """Whether quotes come in pairs that enclose whole cells. Readers differ over any others."""
        text = np.frombuffer(chunk + b"\n", np.uint8)
        quotes = np.flatnonzero(text == ord('"'))
        may_adjoin = np.isin(np.arange(256), list(f'"\r\n{self.separator}'.encode()))
        before, after = text[quotes[0::2] - 1], text[quotes[1::2] + 1]
        return len(before) == len(after) and bool(may_adjoin[before].all() and may_adjoin[after].all())

    def _may_have_blank_row(self, chunk: bytes) -> bool:
        """Whether some line neither starts nor ends with a visible character, as ",," does not."""
        text = np.frombuffer(chunk + b"\n", np.uint8)
        breaks = np.flatnonzero((text == ord("\n")) | (text == ord("\r")))
        filled = np.diff(breaks) > 1
        ends = np.array([breaks[:-1][filled] + 1, breaks[1:][filled] - 1])
        edges = text[ends + (text[ends] == ord('"')) * np.array([[1], [-1]])]  # Inside any quotes.
        visible = (edges > ord(" ")) & (edges <= ord("~")) & ~np.isin(edges, [ord(self.separator), ord('"')])
        return not visible.any(axis=0).all()


def _cells(column: Any, form: str | None) -> Cells:
    if form is None:
        return Cells(text=text_of(column.combine_chunks()))
    values = join_values([values_of(chunk) for chunk in column.chunks] or [np.empty(0)])
    if np.isnan(values).any():  # Spelled in some way that is not a missing word, such as -nan.
        raise IrregularError
    return Cells(values)
