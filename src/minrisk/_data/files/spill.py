"""Temporary files that hold what was parsed, so that text is decoded once however many passes follow."""

import pickle
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.files.cells import Cells
from minrisk._data.files.local import Stamp
from minrisk._errors import InputError


class Spill:
    """A file that lasts as long as this object. It has a name only if other processes share it."""

    def __init__(self, shared: bool = False) -> None:
        create: Any = tempfile.NamedTemporaryFile if shared else tempfile.TemporaryFile
        with _needing_room():
            self.file: IO[bytes] | str = create(prefix="minrisk-")
        weakref.finalize(self, _discard, self.file)

    def __getstate__(self) -> dict[str, str]:
        return {"file": self.file if isinstance(self.file, str) else self.file.name}

    def write(self, data: bytes | NDArray[np.uint8]) -> slice:
        """Append bytes, and say where they are."""
        assert not isinstance(self.file, str)
        with _needing_room():
            start = self.file.seek(0, 2)
            self.file.write(memoryview(data))  # type: ignore[arg-type]
            self.file.flush()
        return slice(start, start + len(data))

    def read(self, place: slice) -> NDArray[np.uint8]:
        """Mapped, not copied. The memory is given back along with the array."""
        try:
            return np.asarray(np.memmap(self.file, np.uint8, "r", place.start, place.stop - place.start))
        except FileNotFoundError as error:
            raise InputError(
                f"a worker cannot see {self.file}, which holds the parsed rows. Set TMPDIR to a folder that"
                " every worker shares, or save the data as Parquet."
            ) from error


class Spilled(NamedTuple):
    """An array in a spill: a piece of a streamed column."""

    stamp: Stamp  # Of the file that it was parsed from.
    spill: Spill
    start: int
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, values: NDArray[Any], spill: Spill, stamp: Stamp) -> "Spilled":
        return cls(stamp, spill, spill.write(np.ascontiguousarray(values).view(np.uint8)).start, values.dtype)

    def load(self, rows: slice) -> NDArray[Any]:
        self.stamp.check()
        ends = (self.start + row * self.dtype.itemsize for row in (rows.start, rows.stop))
        return self.spill.read(slice(*ends)).view(self.dtype)


class SpilledCells:
    """A column's batches as its reader gave them, to go through as often as the rules for cells require."""

    def __init__(self, spill: Spill) -> None:
        self._spill = spill
        self._places: list[slice] = []
        self.has_text = False

    def append(self, cells: Cells) -> None:
        self.has_text |= cells.text is not None
        self._places.append(self._spill.write(pickle.dumps(cells, pickle.HIGHEST_PROTOCOL)))

    def __iter__(self) -> Iterator[Cells]:
        return (pickle.loads(self._spill.read(place).data) for place in self._places)


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot keep the parsed rows in {tempfile.gettempdir()}: {error.strerror or error}. Make"
            " room for 16 bytes a cell, set TMPDIR to a larger disk, or save the data as Parquet."
        ) from error


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing tries once more to write.
        file.close()
