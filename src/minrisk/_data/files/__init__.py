"""Tables in files, as people really save them.

`open_table` finds a file's format and layout and gives a `Table`, which hands over `Cells` batch by batch.
The functions of `columns` turn those into numbers, dates or keys. DuckDB loads only when a file needs it.
"""

from minrisk._data.files.atomic import replacing
from minrisk._data.files.columns import Column, Role, read_columns
from minrisk._data.files.opening import open_table
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.table import Table
from minrisk._data.files.typed import is_typed, typed_table
from minrisk._data.files.writing import write_table

__all__ = [
    "Column",
    "ReadOptions",
    "Role",
    "Table",
    "is_typed",
    "open_table",
    "read_columns",
    "replacing",
    "typed_table",
    "write_table",
]
