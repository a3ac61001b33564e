"""Read a date or a duration as a person typed it, in whole nanoseconds."""

import datetime
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SECOND = 10**9
DAY = 86_400 * SECOND
ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,9})?")
ISO_ZONED = re.compile(ISO_MOMENT.pattern + r"(Z|[-+]\d\d(:?\d\d)?)")

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: str(number)
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_CLOCK = (
    r"(?P<hours>\d{1,9}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?:[.,](?P<fraction>\d{1,9})0*)?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?"
)
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<gap>[-/. 年]|\. )(?P<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"(?P<second_gap>[-/. 月]|[,.] )(?P<c>\d{1,4})日?"
    rf"(?:(?:t|,? ){_CLOCK} ?(?P<zone>z|utc|gmt|[-+][01]\d(?::?[0-5]\d)?)?)?",
    re.IGNORECASE | re.ASCII,
)
_DURATION = re.compile(rf"(?:(?P<days>-?\d{{1,9}}) days?,? )?(?P<sign>[-+]?){_CLOCK}", re.IGNORECASE)
_AMOUNT = r"(\d{1,12}(?:\.\d{1,9})?) ?"
_SPELLED = re.compile(
    rf"(-?)p?(?:{_AMOUNT}d(?:ays?)? ?)?t?(?:{_AMOUNT}h(?:rs?|ours?)? ?)?"
    rf"(?:{_AMOUNT}m(?:ins?|inutes?)? ?)?(?:{_AMOUNT}s(?:ecs?|econds?)?)?",
    re.IGNORECASE,
)


class Time(NamedTuple):
    """A date or duration, in nanoseconds under each convention (dmy, m:ss; "" for any) that can read it."""

    kind: str  # "day", "moment", "zoned" (a moment, in UTC) or "duration".
    readings: dict[str, int]
    short_year: bool = False


def read_time(text: str) -> Time | None:
    """The readings of a cell, or None if it is neither a date nor a duration.

    >>> read_time("1:12").readings
    {'h:mm': 4320000000000, 'm:ss': 72000000000}
    """
    if match := _DATE.fullmatch(text):
        return _date(match)
    if match := _DURATION.fullmatch(text):
        return _duration(match)
    if match := _SPELLED.fullmatch(text):
        sign, *amounts = match.groups()
        # 5m and 3D may be millions and names: a lone letter is a unit only beside another.
        if sum(map(bool, amounts)) > 1 or (any(amounts) and re.search(r"(?i)^-?pt|[a-z]{2}$|p\d+d", text)):
            sizes = (DAY, 3600 * SECOND, 60 * SECOND, SECOND)
            total = sum(int(Fraction(n or 0) * size) for n, size in zip(amounts, sizes, strict=True))
            return Time("duration", {"": -total if sign else total})
    return None


def _clock(match: re.Match[str]) -> int:
    hours = int(match["hours"])
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"] in "pP")
    return (hours * 3600 + int(match["minutes"]) * 60 + int(match["seconds"] or 0)) * SECOND + _fraction(
        match
    )


def _fraction(match: re.Match[str]) -> int:
    return int((match["fraction"] or "").ljust(9, "0"))


def _duration(match: re.Match[str]) -> Time:
    readings = {"": _clock(match)}
    if not (match["seconds"] or match["half"] or match["days"]):
        short = (int(match["hours"]) * 60 + int(match["minutes"])) * SECOND + _fraction(match)
        readings = {"m:ss": short} if match["fraction"] else {"h:mm": _clock(match), "m:ss": short}
    sign, days = -1 if match["sign"] == "-" else 1, int(match["days"] or 0)
    return Time("duration", {name: days * DAY + sign * value for name, value in readings.items()})


def _date(match: re.Match[str]) -> Time | None:
    a, b, c = match["a"].lower(), match["b"].lower(), match["c"]
    if (a + b).isdigit() and (match["gap"] == " " or match["second_gap"] not in (match["gap"], "月")):
        return None  # Such as the numbers 1.5 20.
    if a.isalpha():
        orders = {"": (c, _MONTHS.get(a, ""), b)}
    elif len(a) == 4:
        orders = {"": (a, _MONTHS.get(b, b), c)}
    elif b.isalpha():
        orders = {"": (c, _MONTHS.get(b, ""), a)}
    elif match["gap"][0] == "." and len(c) == 4:  # Nobody puts the month first and uses points.
        orders = {"": (c, b, a)}
    else:
        orders = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}
    clock = _clock(match) if match["hours"] else 0
    if clock > DAY or (match["fraction"] and not match["seconds"]):
        return None
    zone = (match["zone"] or "").replace(":", "")
    if zone[1:].isdigit():
        clock -= int(zone[0] + "60") * (int(zone[1:3]) * 60 + int(zone[3:] or 0)) * SECOND
    days = {order: _days(*parts) for order, parts in orders.items()}
    readings = {order: day * DAY + clock for order, day in days.items() if day is not None}
    kind = "zoned" if zone else "moment" if match["hours"] else "day"
    return Time(kind, readings, short_year=4 not in (len(c), len(a) * a.isdigit())) if readings else None


def _days(year: str, month: str, day: str) -> int | None:
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        return datetime.date(century + int(year), int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None


def time_array(nanoseconds: Sequence[int], kinds: set[str]) -> NDArray[Any] | None:
    """Days if no cell has a time of day, else the finest unit whose range holds them; None if that rounds."""
    family = "timedelta64" if "duration" in kinds else "datetime64"
    units = {"D": DAY} if kinds == {"day"} else {"ns": 1, "us": 10**3, "ms": 10**6, "s": SECOND}
    reach = max(map(abs, nanoseconds), default=0)
    for unit, tick in units.items():
        if reach // tick < 2**63 and not any(value % tick for value in nanoseconds):
            return np.array([value // tick for value in nanoseconds], np.int64).view(f"{family}[{unit}]")
    return None
