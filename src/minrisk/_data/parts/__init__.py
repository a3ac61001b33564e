"""Data too large to hold, from streamed files or Dask, visited a part at a time.

A part holds ordinary columns, so the code that reads columns in memory reads each part too.
"""

from collections.abc import Mapping

from minrisk._data.columns import is_dask
from minrisk._data.files.streamed import StreamedColumn
from minrisk._data.parts.base import Part, Parts, flatten
from minrisk._data.parts.local import FileParts
from minrisk._data.parts.source import PartSource
from minrisk._types import Data

__all__ = ["Part", "PartSource", "Parts", "parts_of"]


def parts_of(arguments: Mapping[str, Data]) -> Parts:
    """A call's arguments side by side, y first. One at least is lazy; None is left out."""
    columns = flatten(arguments)
    if any(is_dask(each) or (isinstance(each, StreamedColumn) and each.shared) for each in columns.values()):
        from minrisk._data.parts.cluster import DaskParts

        return DaskParts(columns)
    return FileParts(columns)
