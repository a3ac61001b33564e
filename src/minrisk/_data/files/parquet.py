"""Parquet's columns of numbers and times, which Arrow decodes a row group at a time."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.files.arrow import values_of
from minrisk._data.files.local import Stamp
from minrisk._errors import InputError

_BUFFER = 1 << 20


class RowGroup(NamedTuple):
    """One column of one row group: a piece of a streamed column that any process can read."""

    stamp: Stamp
    name: str
    group: int

    def load(self, rows: slice) -> NDArray[Any]:
        with opened(self.stamp) as file:
            column = file.read_row_group(self.group, [self.name], use_threads=False)[self.name]
        return values_of(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())[rows]


@contextmanager
def opened(stamp: Stamp) -> Iterator[Any]:
    """Arrow's reader for the file, as it was when it was stamped."""
    import pyarrow
    import pyarrow.parquet

    try:
        with stamp.unchanged(), pyarrow.OSFile(stamp.path) as file:
            yield pyarrow.parquet.ParquetFile(
                file,
                metadata=_footer(stamp),
                buffer_size=_BUFFER,
                pre_buffer=False,
                coerce_int96_timestamp_unit="us",  # Nanoseconds would wrap round for distant dates.
            )
    except MemoryError:
        raise
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{stamp.source} cannot be read as Parquet: {reason}") from error


def group_sizes(stamp: Stamp) -> list[int]:
    footer = _footer(stamp)
    return [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]


def recorded_extremes(stamp: Stamp, name: str) -> NDArray[np.float64]:
    """The least and greatest of a column's numbers in each row group, where the footer has them."""
    footer = _footer(stamp)
    leaf = [footer.schema.column(leaf).path for leaf in range(footer.num_columns)].index(name)
    records = (footer.row_group(group).column(leaf).statistics for group in range(footer.num_row_groups))
    return np.array([(r.min, r.max) for r in records if r is not None and r.has_min_max], float).ravel()


@functools.lru_cache(maxsize=16)
def _footer(stamp: Stamp) -> Any:
    import pyarrow.parquet

    with pyarrow.OSFile(stamp.path) as file:
        return pyarrow.parquet.ParquetFile(file).metadata
