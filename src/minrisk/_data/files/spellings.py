"""Keys that programs and people spell in several ways: 2 and 2.0, True and TRUE, a date and its midnight."""

import re
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.files.cells import MISSING_WORDS, relabel
from minrisk._data.files.times import SECOND, Time, read_time
from minrisk._errors import InputError

# A comma before three digits may separate thousands, so that is no number here.
_NUMBER = re.compile(r"(-?[0-9]+)(?:[.,]00?|(?:\.|,(?![0-9]{3}$))([0-9]+))?")
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


def plain_spelling(label: str) -> str | None:
    """Of a number or a truth value. 007 stays apart from 7, and 1.10 from 1.1, since they may be codes."""
    if label.lower() in ("true", "false"):
        return label.capitalize()
    number = _NUMBER.fullmatch(label)
    return ".".join(filter(None, number.groups())) if number else None


def spelled_alike(files: Sequence[Categories], date_order: str | None) -> Sequence[Categories]:
    """A column's keys in each file, spelled plainly if that reunites a key that has two spellings."""
    labels = [keys.labels.tolist() for keys in files]
    # Quick ways out, for a million keys: they are one file's numbers, start with a word, or have one pattern.
    if len(files) == 1 and all(map(_NUMBER.fullmatch, labels[0][:100])):
        return files
    if any(_plain_labels(each[:1], date_order) is None for each in labels):
        return files
    if len({label.isdigit() or label.translate(_DIGITS_ALIKE) for label in chain(*labels)}) < 2:
        return files
    plain = [found for each in labels if (found := _plain_labels(each, date_order)) is not None]
    if len(plain) < len(files):
        return files
    _require_settled(distinct := dict.fromkeys(chain(*plain)))
    return list(map(relabel, files, plain)) if len(distinct) < len(set(chain(*labels))) else files


def _require_settled(labels: Collection[str]) -> None:
    for label in labels:
        if _NUMBER.fullmatch(label) or not (time := read_time(label)) or "" in time.readings:
            continue
        for order in time.readings:
            if (same := _iso(time, order)) in labels:
                raise InputError(
                    f"the keys {label!r} and {same!r} are one date if the first is in the order {order}."
                    " Say which order it is in with --date-order."
                )


def _plain_labels(labels: list[str], date_order: str | None) -> list[str] | None:
    """None unless one file's labels are all values. A file that has both 2 and 2.0 may mean two things."""
    plain, dates = {}, {}
    for label in labels:
        if spelling := (label if label in MISSING_WORDS else plain_spelling(label)):
            plain[label] = spelling
        elif (time := read_time(label)) and time.kind != "duration":
            dates[label] = time
        else:
            return None
    numbers = [spelling for spelling in plain.values() if spelling[-1].isdigit()]
    if len(set(numbers)) < len(numbers):
        return None
    orders = {"dmy", "mdy", "ymd"}.intersection(*(t.readings for t in dates.values() if "" not in t.readings))
    order = date_order or (orders.pop() if len(orders) == 1 else "")
    return [plain.get(label) or _iso(dates[label], order) or label for label in labels]


def _iso(time: Time, order: str) -> str | None:
    if (instant := time.readings.get("", time.readings.get(order))) is None:
        return None
    seconds, fraction = divmod(instant, SECOND)
    text = f"{np.datetime64(seconds, 's')}.{fraction:09}".rstrip("0").rstrip(".").replace("T", " ")
    return text + "Z" if time.kind == "zoned" else text.removesuffix(" 00:00:00")
