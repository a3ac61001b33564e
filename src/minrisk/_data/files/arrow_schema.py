"""Which integers in a Parquet file are durations.

Parquet has no such type. pandas, Polars and Arrow say so in a copy of their schema, a FlatBuffer, which
DuckDB does not read.
"""

import base64
import struct
from contextlib import suppress

_DURATION = 18  # In the union of Arrow's types.
_UNITS = ("s", "ms", "us", "ns")


def duration_units(encoded: bytes) -> dict[int, str]:
    """The unit of each column of durations, by position, from the file's ARROW:schema entry."""

    def number(form: str, at: int) -> int:
        return int(struct.unpack_from(form, data, at)[0])

    def follow(at: int) -> int:
        return at + number("<I", at)

    def field(table: int, index: int) -> int:
        """Where a table's field is, or 0 if it has its default."""
        slots, slot = table - number("<i", table), 4 + 2 * index
        offset = number("<H", slots + slot) if slot < number("<H", slots) else 0
        return offset and table + offset

    units = {}
    with suppress(struct.error, ValueError, IndexError):  # Without a schema, integers are integers.
        data = base64.b64decode(encoded).removeprefix(b"\xff" * 4)[4:]
        schema = follow(field(follow(0), 2))  # Message.header
        columns = follow(field(schema, 1))  # Schema.fields
        for position in range(number("<I", columns)):
            column = follow(columns + 4 + 4 * position)
            if number("B", field(column, 2)) == _DURATION:  # Field.type_type
                unit = field(follow(field(column, 3)), 0)  # Field.type, then Duration.unit
                units[position] = _UNITS[number("<h", unit)] if unit else "ms"
    return units
