"""Dates and durations: whole ticks outside, float seconds from a nearby origin inside."""

import datetime
import importlib.util
import re
import zoneinfo
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minrisk._data.columns import array_of, is_missing, library_of, only_column, package_of, present
from minrisk._errors import InputError, RowError
from minrisk._types import Data, Floats

Ticks = NDArray[np.int64]

MISSING = np.iinfo(np.int64).min  # NaT.
_LAST = np.iinfo(np.int64).max
_WIDEST = np.nextafter(2.0**63, 0)  # The largest float that int64 holds.
_LONGEST = datetime.timedelta(microseconds=_LAST)
_SECONDS = {"W": 604_800, "D": 86_400, "h": 3600, "m": 60, "s": 1}
_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_KINDS: tuple[Any, ...] = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)


@dataclass(frozen=True)
class Clock:
    """How a column counts time, and the type in which its owner expects values back."""

    dtype: np.dtype[Any]
    zone: datetime.tzinfo | None = None
    style: Literal["numpy", "python", "pandas"] = "numpy"

    @property
    def tick(self) -> tuple[int, int]:
        """A tick's length in seconds, as a numerator and a denominator."""
        unit = np.datetime_data(self.dtype)[0]
        return _SECONDS.get(unit, 1), _PER_SECOND.get(unit, 1)

    def seconds(self, ticks: Ticks, origin: Ticks | int) -> Floats:
        """Seconds from the origin, NaN where missing. Subtracting by halves avoids overflow."""
        offsets = ((ticks >> 32) - (origin >> 32)) * 2.0**32 + ((ticks & 0xFFFFFFFF) - (origin & 0xFFFFFFFF))
        seconds: Floats = np.where(ticks == MISSING, np.nan, offsets * self.tick[0] / self.tick[1])
        return seconds

    def ticks(self, seconds: Floats, origin: Ticks | int) -> Ticks:
        """The nearest ticks that int64 holds, missing where the seconds are not finite."""
        finite = np.isfinite(seconds)
        part, whole = np.modf(np.where(finite, seconds, 0) / self.tick[0])
        # A step that is too long for int64 wraps around, and adding the origin wraps it back.
        steps = whole.clip(-_WIDEST, _WIDEST).astype(np.int64) * self.tick[1]
        ticks = steps + np.rint(part * self.tick[1]).astype(np.int64) + origin
        rough = whole.clip(-4 * _WIDEST, 4 * _WIDEST) * self.tick[1] + origin
        beyond = (np.abs(rough - ticks) > 2.0**62) | (ticks == MISSING)
        return np.where(finite, np.where(beyond, np.where(rough < 0, -_LAST, _LAST), ticks), MISSING)

    def value(self, moment: np.generic) -> Any:
        """One date or duration in the owner's type; None for an end that does not exist."""
        if np.isnat(moment):
            return None
        if self.style == "numpy":
            return moment
        if self.style == "pandas":
            import pandas

            moment = pandas.Timedelta(moment) if self.dtype.kind == "m" else pandas.Timestamp(moment)
        value: Any = moment.item() if self.style == "python" else moment
        if isinstance(value, int):  # Python's years end at 9999.
            return moment
        return value if self.zone is None else self._in_zone(value)

    def _in_zone(self, utc: datetime.datetime) -> datetime.datetime:
        return utc.replace(tzinfo=datetime.UTC).astimezone(self.zone)

    def moment(self, value: Any) -> np.generic:
        """The inverse of `value`."""
        moments = np.array(["NaT"]) if value is None else _from_objects([value], "value")[0]
        moment: np.generic = moments.astype(self.dtype)[0]
        return moment

    def values(self, moments: NDArray[Any]) -> NDArray[Any]:
        """An array for the owner. Only objects can hold a time zone."""
        return moments if self.zone is None else self.objects(moments)

    def objects(self, moments: NDArray[Any]) -> NDArray[Any]:
        """An array of the `value` of each."""
        if self.style == "numpy":
            return moments
        if self.style == "pandas":
            import pandas

            index = pandas.Index(moments)
            index = index if self.zone is None else index.tz_localize("UTC").tz_convert(self.zone)
            stamps: NDArray[Any] = index.to_numpy(object, copy=True)
            stamps[np.isnat(moments)] = None
            return stamps
        values = moments.astype(object)
        if self.zone is not None:
            values[:] = [each and self._in_zone(each) for each in values]
        return values


class Times(NamedTuple):
    ticks: Ticks
    clock: Clock


def holds_times(values: Data) -> bool:
    if (kind := getattr(values, "type" if library_of(values) == "pyarrow" else "dtype", None)) is not None:
        if isinstance(kind, np.dtype) and kind.kind != "O":
            return kind.kind in "mM"
        if str(kind) != "object":
            return str(kind).lower().startswith(("date", "timestamp", "duration"))
    if library_of(values) and kind is None:
        return holds_times(only_column(values, "y"))
    if kind is None and not isinstance(values, list | tuple):
        return False
    return isinstance(next((value for value in values if not is_missing(value)), None), _KINDS)


def as_times(values: Data, name: str) -> Times:
    values = only_column(values, name)
    library, zone = library_of(values), zone_of(values)
    if library == "pandas" and str(values.dtype).endswith("[pyarrow]"):
        values = array_of(values).__arrow_array__()
    elif library == "pandas" and zone is not None:
        values = array_of(values).tz_convert(None)
    array, missing = present(values, name)
    style: Any = {"pandas": "pandas", "polars": "python", "pyarrow": "python"}.get(library, "numpy")
    if array.dtype.kind == "O":
        array, zone, style = _from_objects(array, name)
    array = _in_plain_unit(array, name)
    unit = np.datetime_data(array.dtype)[0]
    if style == "python" and unit == "ns":  # Python's own types stop at microseconds.
        style = "pandas" if zone is not None and importlib.util.find_spec("pandas") else "numpy"
    ticks = array.view(np.int64)
    if missing is not None:
        ticks = np.full(len(missing), MISSING)
        ticks[~missing] = array.view(np.int64)
    return Times(ticks, Clock(array.dtype, zone, "python" if style == "pandas" and unit == "D" else style))


def on_one_clock(first: Times, second: Times, name: str) -> tuple[Times, Times]:
    """Both columns in the finer of their units."""
    a, b = first.clock, second.clock
    if a.dtype.kind != b.dtype.kind or (a.zone is None) != (b.zone is None):
        raise InputError(
            f"{name} must be like y: both dates or both durations, both with a time zone or without"
        )
    clock = Clock(np.promote_types(a.dtype, b.dtype), a.zone)
    converted = []
    for ticks, own in (first, second):
        finer = ticks.view(own.dtype).astype(clock.dtype)
        if own.dtype != clock.dtype and (finer.astype(own.dtype).view(np.int64) != ticks).any():
            raise InputError(f"y and {name} do not both fit {clock.dtype}; convert them to a coarser unit")
        converted.append(Times(finer.view(np.int64), clock))
    return converted[0], converted[1]


def zone_of(values: Data) -> datetime.tzinfo | None:
    kind = getattr(values, "type" if library_of(values) == "pyarrow" else "dtype", None)
    kind = getattr(kind, "pyarrow_dtype", kind)
    zone = getattr(kind, "tz", None) or getattr(kind, "time_zone", None)
    if not isinstance(zone, str):
        return zone
    return (
        datetime.datetime.strptime(zone, "%z").tzinfo if re.match("[+-]", zone) else zoneinfo.ZoneInfo(zone)
    )


def _from_objects(array: Data, name: str) -> tuple[NDArray[Any], datetime.tzinfo | None, str]:
    first = next((value for value in array if not is_missing(value)), None)
    moments: list[Any] = []
    zone = getattr(first, "tzinfo", None)
    lasting = isinstance(first, datetime.timedelta | np.timedelta64)
    for position, value in enumerate(array):
        if is_missing(value):
            moments.append(None)
            continue
        if not isinstance(value, _KINDS[lasting::2]) or (getattr(value, "tzinfo", None) is None) != (
            zone is None
        ):
            raise RowError(
                name, position, f"is {value!r:.80}, unlike {first!r:.80}; a column holds one kind of time"
            )
        if package_of(value) == "pandas":
            value = value.to_numpy()
        elif isinstance(value, datetime.timedelta) and abs(value) > _LONGEST:
            raise RowError(name, position, f"is {value}, but a duration ends at 292,000 years; use numbers")
        elif zone is not None:
            value = value.astimezone(datetime.UTC).replace(tzinfo=None)
        moments.append(np.timedelta64(value) if lasting else np.datetime64(value))
    style = package_of(first) if package_of(first) in ("pandas", "numpy") else "python"
    joined = np.array(moments, dtype="m8" if lasting else "M8")
    if np.datetime_data(joined.dtype)[0] == "ns":  # NumPy lets a coarser value wrap around.
        for position, moment in enumerate(moments):
            if moment is not None and joined[position].astype(moment.dtype) != moment:
                problem = "which is too far off to count in nanoseconds like other rows; round those"
                raise RowError(name, position, f"is {moment}, {problem}")
    return joined, zone, style


def _in_plain_unit(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.dtype.kind not in "mM":
        kind = "text" if array.dtype.kind in "UST" else array.dtype
        raise InputError(f"{name} must be dates or durations like y, not {kind}; convert it")
    unit = np.datetime_data(array.dtype)[0]
    if array.dtype.kind == "M" and unit in ("Y", "M", "generic"):
        unit = "D"
    if unit not in _SECONDS | _PER_SECOND:
        raise InputError(
            f"{name} is {array.dtype}, which has no fixed length from weeks to nanoseconds; convert it"
        )
    return array.astype(f"{array.dtype.kind}8[{unit}]", copy=False)
