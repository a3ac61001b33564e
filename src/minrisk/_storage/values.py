"""The types that predictions and keys may have, each with its way to and from JSON cells."""

import datetime
import math
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.times import as_times
from minrisk._errors import InputError
from minrisk._storage.record import Record, read_numbers, write_numbers
from minrisk._storage.times import TIME_TYPES, TimeType


def objects(items: Any) -> NDArray[Any]:
    return np.fromiter(items, dtype=object)


def _decimal(text: str) -> Decimal:
    if (number := Decimal(text)).is_nan():
        raise ValueError
    return number


class _Spelled(NamedTuple):
    """A type that JSON lacks, written as text."""

    kind: type
    write: Callable[[Any], str]
    read: Callable[[str], Any]


_SPELLED = {
    "decimal": _Spelled(Decimal, str, _decimal),
    "bytes": _Spelled(bytes, bytes.hex, bytes.fromhex),
    "uuid": _Spelled(uuid.UUID, str, uuid.UUID),
    "time": _Spelled(datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
}
_NATIVE: dict[str, tuple[type, ...]] = {
    "boolean": (bool,),
    "integer": (int,),
    "number": (float,),
    "text": (str,),
    "mixed": (bool, int, float, str),
}
_TIMES = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)


@dataclass(frozen=True)
class PlainType:
    """Any type but dates and durations."""

    name: str

    def fields(self) -> dict[str, Any]:
        return {"type": self.name}

    def write(self, values: NDArray[Any]) -> list[Any]:
        if self.name == "number":
            return write_numbers(values)
        if self.name in _SPELLED:
            return list(map(_SPELLED[self.name].write, values.tolist()))
        cells: list[Any] = values.tolist()
        if values.dtype != object:
            return cells
        return [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]

    def read(self, cells: list[Any]) -> NDArray[Any]:
        if self.name == "number":
            if np.isnan(numbers := read_numbers(cells)).any():
                raise ValueError
            return numbers
        if not set(map(type, cells)) <= set(_NATIVE.get(self.name, (str,))):
            raise ValueError
        if self.name in _SPELLED:
            return objects(map(_SPELLED[self.name].read, cells))
        if self.name == "mixed" and (math.inf in cells or -math.inf in cells):
            raise ValueError
        if self.name == "boolean" or (self.name == "integer" and max(map(abs, cells), default=0) < 2**63):
            return np.array(cells, dtype=bool if self.name == "boolean" else np.int64)
        return objects(cells)

    def as_labels(self, values: NDArray[Any]) -> NDArray[Any]:
        return values


ValueType = PlainType | TimeType


def type_of(values: NDArray[Any], role: str) -> ValueType:
    """The one type that holds all of these values. `role` is what they are, for a message."""
    if values.dtype.kind in "mM":
        return TimeType.of_dtype(values.dtype, role)
    present = [value for value in (values if values.dtype == object else values[:1]) if value is not None]
    kinds = set(map(type, present))
    if kinds and all(issubclass(kind, _TIMES) for kind in kinds):
        return TimeType.of_clock(as_times(present, role).clock, role)
    kinds = {type(np.zeros((), kind).item()) if issubclass(kind, np.generic) else kind for kind in kinds}
    for name, allowed in (_NATIVE | {name: (each.kind,) for name, each in _SPELLED.items()}).items():
        # The members of a StrEnum or an IntEnum are equal to their plain values.
        if all(issubclass(kind, allowed) for kind in kinds):
            if name == "mixed" and (math.inf in present or -math.inf in present):
                break
            return PlainType(name)
    found = " and ".join(sorted(kind.__name__ for kind in kinds))
    raise InputError(
        f"cannot save {role} of type {found}, such as {present[-1]!r:.60}; convert the column to text,"
        " as with astype(str), and fit again"
    )


def read_type(record: Record) -> ValueType:
    name = record.choice("type", [*_NATIVE, *_SPELLED, *TIME_TYPES])
    return TimeType.of_record(record) if name in TIME_TYPES else PlainType(name)


def read_values(record: Record, name: str, kind: ValueType, cells: list[Any]) -> NDArray[Any]:
    """These cells of the field `name`, as an array."""
    try:
        return kind.read(cells)
    except (ValueError, ArithmeticError):
        record.refuse(name, f"be of the type {kind.name}")
