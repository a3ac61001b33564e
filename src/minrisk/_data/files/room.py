"""Whether the cells of some tables are few enough to hold in memory."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from minrisk._data.files.table import Table

QUICKER_WHOLE = 2**24  # Cells. Up to here, reading a file whole is no slower than streaming it.
_BYTES_A_CELL = 32  # With the copies that reading and solving make.


def cells_in(tables: Sequence[Table], columns: int) -> int:
    """An estimate, for a file that does not say how many rows it has."""
    return columns * sum(table.estimated_rows() for table in tables)


def fits_in_memory(cells: int) -> bool:
    return cells * _BYTES_A_CELL <= _memory()


def is_small(cells: int) -> bool:
    """Whether to read these cells whole even for a job that could stream them."""
    return cells <= QUICKER_WHOLE and (cells <= 2**20 or fits_in_memory(2 * cells))


def _memory() -> float:
    """The bytes that this machine has, or that its container allows."""
    limits = [math.inf]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text("ascii")))
    return min(limits)
