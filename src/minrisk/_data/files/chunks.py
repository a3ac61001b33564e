"""Delimited text as bytes: cut into chunks at line ends, with its rows found without parsing them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from minrisk._types import Integers

CHUNK_BYTES = 1 << 21
_LONGEST_LINE = 1 << 20


class IrregularError(Exception):
    """A quick reader met something that it might misread, and leaves the file to a more careful one."""


@dataclass(frozen=True)
class Stretch:
    """Whole rows of a file, from byte `start` to byte `end`."""

    path: Path
    start: int
    end: int
    separator: str

    def starts(self) -> range:
        return range(self.start, self.end, CHUNK_BYTES)

    def chunk(self, start: int) -> "Chunk":
        """The lines that begin within a chunk's length of this byte."""
        with self.path.open("rb") as file:
            ends = []
            for end in (start, min(start + CHUNK_BYTES, self.end)):
                file.seek(max(end - 1, 0))
                if end > self.start and len(file.readline(_LONGEST_LINE)) == _LONGEST_LINE:
                    raise IrregularError
                ends.append(file.tell() if end > self.start else end)
            file.seek(ends[0])
            return Chunk(file.read(ends[1] - ends[0]), ends[0], self.separator)

    def count_rows(self) -> int:
        return sum(map(len, self._row_ends()))

    def split(self, rows: int) -> tuple["Stretch", "Stretch"]:
        """The first `rows` rows, and the rest."""
        cut = self.start
        for ends in self._row_ends():
            if len(first := ends[:rows]):
                cut = min(int(first[-1]) + 1, self.end)
            if not (rows := rows - len(first)):
                break
        return replace(self, end=cut), replace(self, start=cut)

    def _row_ends(self) -> Iterator[Integers]:
        return (chunk.start + chunk.row_ends() for chunk in map(self.chunk, self.starts()))


class Chunk:
    """Whole rows, which begin at byte `start` of their file."""

    def __init__(self, text: bytes, start: int, separator: str) -> None:
        self.text, self.start, self._separator = text, start, ord(separator)
        if text and not text.endswith(b"\n"):
            self.text += b"\n"
        self._bytes: NDArray[np.uint8] = np.frombuffer(self.text, np.uint8)
        self._quotes = np.flatnonzero(self._bytes == ord('"')) if b'"' in text else np.arange(0)
        if len(self._quotes) and not self._has_regular_quotes():  # As after a cut inside a quoted cell.
            raise IrregularError

    def row_ends(self) -> Integers:
        if (self._bytes[self._unquoted(ord("\r")) + 1] != ord("\n")).any():
            raise IrregularError
        return self._unquoted(ord("\n"))

    def padded(self, width: int) -> tuple["Chunk", int]:
        """With empty cells added to the rows that end early, and the place of the first such row."""
        ends = self.row_ends()
        starts = np.append(0, ends[:-1] + 1)
        lacking = width - 1 - np.diff(self._unquoted(self._separator).searchsorted(ends), prepend=0)
        ends = ends - (self._bytes[ends - 1] == ord("\r"))
        if not len(short := np.flatnonzero((lacking > 0) & (ends > starts))):
            raise IrregularError
        text = np.insert(self._bytes, np.repeat(ends[short], lacking[short]), self._separator)
        return Chunk(text.tobytes(), self.start, chr(self._separator)), int(short[0])

    def may_have_blank_row(self) -> bool:
        """Whether some line neither starts nor ends with a visible character, as ",," does not."""
        text = self._bytes
        breaks = np.append(-1, np.flatnonzero((text == ord("\n")) | (text == ord("\r"))))
        filled = np.diff(breaks) > 1
        ends = np.array([breaks[:-1][filled] + 1, breaks[1:][filled] - 1])
        edges = text[ends + (text[ends] == ord('"')) * np.array([[1], [-1]])]  # Inside any quotes.
        visible = (edges > ord(" ")) & (edges <= ord("~")) & ~np.isin(edges, [self._separator, ord('"')])
        return not visible.any(axis=0).all()

    def _unquoted(self, byte: int) -> Integers:
        places = np.flatnonzero(self._bytes == byte)
        return places[self._quotes.searchsorted(places) % 2 == 0] if len(self._quotes) else places

    def _has_regular_quotes(self) -> bool:
        """Whether quotes come in pairs that enclose whole cells. Readers differ over any others."""
        may_adjoin = np.isin(np.arange(256), [*b'"\r\n', self._separator])
        before, after = self._bytes[self._quotes[0::2] - 1], self._bytes[self._quotes[1::2] + 1]
        return len(before) == len(after) and bool(may_adjoin[before].all() and may_adjoin[after].all())
