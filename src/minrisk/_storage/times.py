"""Dates as ISO 8601 text and durations as whole ticks, with their unit, time zone and Python type."""

import datetime
import importlib.util
import re
import zoneinfo
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minrisk._data.times import Clock
from minrisk._errors import InputError
from minrisk._storage.record import Record

TIME_TYPES = {"datetime": "M", "duration": "m"}
_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns")
_LIBRARIES = ("numpy", "python", "pandas")
_ISO = re.compile(r"-?\d{1,12}(-\d\d){0,2}(T\d\d(:\d\d){0,2}(\.\d{1,9})?)?", re.ASCII)


@dataclass(frozen=True)
class TimeType:
    clock: Clock

    @classmethod
    def of_dtype(cls, dtype: np.dtype[Any], role: str) -> "TimeType":
        unit, step = np.datetime_data(dtype)
        if unit not in _UNITS or step != 1:
            raise InputError(f"cannot save {role} of type {dtype}; convert them to a unit from years to ns")
        return cls(Clock(dtype))

    @classmethod
    def of_clock(cls, clock: Clock, role: str) -> "TimeType":
        if clock.zone is not None and _zone_name(clock.zone) is None:
            raise InputError(
                f"cannot save {role} in the time zone {clock.zone!r:.80}, which has no name; convert them to"
                ' one such as zoneinfo.ZoneInfo("Europe/Paris"), and fit again'
            )
        return cls(clock)

    @classmethod
    def of_record(cls, record: Record) -> "TimeType":
        kind, unit = TIME_TYPES[record["type"]], record.choice("unit", _UNITS)
        style, zone = record.choice("library", _LIBRARIES), None
        record.require(style == "numpy" or unit not in "YM", "unit", "be a week or less")
        if record["zone"] is not None:
            record.require(kind == "M" and unit not in "YMWD", "zone", "be null, but for times of day")
            try:
                zone = _zone(record.field("zone", str))
            except (ValueError, KeyError, OSError, ImportError, TypeError):
                record.refuse("zone", "be a time zone that this computer knows (pip install tzdata adds all)")
        if style == "pandas" and not importlib.util.find_spec("pandas"):
            style = "numpy" if unit == "ns" else "python"
        return cls(Clock(np.dtype(f"{kind}8[{unit}]"), zone, style))

    @property
    def name(self) -> str:
        return "datetime" if self.clock.dtype.kind == "M" else "duration"

    def fields(self) -> dict[str, Any]:
        zone = None if self.clock.zone is None else _zone_name(self.clock.zone)
        unit = np.datetime_data(self.clock.dtype)[0]
        return {"type": self.name, "unit": unit, "zone": zone, "library": self.clock.style}

    def write(self, values: NDArray[Any]) -> list[Any]:
        if values.dtype == object:
            values = np.array(list(map(self.clock.moment, values)), dtype=self.clock.dtype)
        cells = np.datetime_as_string(values) if self.name == "datetime" else values.view(np.int64)
        written: list[Any] = np.where(np.isnat(values), np.array(None), cells).tolist()
        return written

    def read(self, cells: list[Any]) -> NDArray[Any]:
        present = [cell for cell in cells if cell is not None]
        if not set(map(type, present)) <= {str if self.name == "datetime" else int}:
            raise ValueError
        if self.name == "datetime" and not all(map(_ISO.fullmatch, present)):
            raise ValueError
        moments = np.array(cells, dtype=self.clock.dtype)
        if self.write(moments) != cells:  # NumPy rounds or wraps what does not fit the unit.
            raise ValueError
        for extreme in (np.fmin.reduce(moments), np.fmax.reduce(moments)) if present else ():
            if not self._holds(extreme):
                raise ValueError
        return moments

    def as_labels(self, values: NDArray[Any]) -> NDArray[Any]:
        """Moments in the type that their owner used."""
        if self.clock.style == "numpy":
            return values
        return np.fromiter(map(self.clock.value, values), dtype=object)

    def _holds(self, moment: np.generic) -> bool:
        """Whether the owner's type reaches this far."""
        try:
            return bool(self.clock.moment(self.clock.value(moment)) == moment)
        except (TypeError, AttributeError, NotImplementedError):
            return False


def _zone_name(zone: datetime.tzinfo) -> str | None:
    """The name of a zone from zoneinfo or pytz, or else its offset, if that is fixed."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    if (offset := zone.utcoffset(None)) is None:
        return None
    return datetime.time(tzinfo=datetime.timezone(offset)).isoformat().removeprefix("00:00:00")


def _zone(name: str) -> datetime.tzinfo | None:
    if name.startswith(("+", "-")):
        return datetime.datetime.strptime(name, "%z").tzinfo
    if not re.fullmatch(r"[\w+-]{1,40}(/[\w+-]{1,40}){0,3}", name, re.ASCII):
        raise ValueError
    return zoneinfo.ZoneInfo(name)
