"""Turn a column's cells into numbers, dates or durations, by conventions that the whole column settles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from minrisk._data.categories import Categories
from minrisk._data.files.cells import MISSING_WORDS, Cells, filled_in, is_value, quoted, relabel, tidy
from minrisk._data.files.numerals import LARGEST_WHOLE, Numeral, read_numeral, shown_marks
from minrisk._data.files.options import ReadOptions
from minrisk._data.files.table import Request, Table
from minrisk._data.files.times import ISO_MOMENT, ISO_ZONED, Time, read_time, time_array
from minrisk._errors import InputError
from minrisk._types import Floats

TRUTHS = {"true": 1.0, "false": 0.0}
_FAMILIES = {"day": "date", "moment": "date", "zoned": "date with a time zone", "duration": "duration"}


class MeasureReader:
    """Reads one column of one table. Each distinct text is parsed once."""

    def __init__(self, table: Table, column: int, options: ReadOptions, advice: str = "") -> None:
        """`advice` is one more way out for a cell that is not a number."""
        self._table, self._column, self._options, self._advice = table, column, options, advice
        self._name = f"column {table.names[column]!r} of {table.source}"
        self._declared = {tidy(word).casefold() for word in options.missing}
        self._text = Categories(np.empty(0, np.int32), np.empty(0, object))
        sample = list(filter(None, table.sample(column)))
        numbers = {text: numeral for text in sample if (numeral := read_numeral(text))}
        self._mark = options.decimal or next(iter(shown_marks(numbers.values())), None)
        if not self._mark and "." in (digits := "".join(numbers)):
            self._mark = self._usual_mark(digits)
        self.request = Request(column, self._mark or "whole")
        for form, pattern in (("iso", ISO_MOMENT), ("zoned", ISO_ZONED)):
            if 2 * sum(bool(pattern.fullmatch(text)) for text in sample) > len(sample):
                self.request = Request(column, form)

    def lead_of_words(self, cells: Cells) -> int:
        """By how many the words outnumber the other filled cells. Numbers with a few typos are not text."""
        converted = 0 if cells.values is None else int(np.ma.count(cells.values))
        if cells.text is None or not len(cells.text.labels):
            return -converted
        text = self._without_missing(cells.text)
        words = np.array([not is_value(label) for label in text.labels] + [False])[text.codes]
        return int(2 * np.count_nonzero(words) - np.count_nonzero(text.codes >= 0)) - converted

    def read(self, cells: Cells) -> NDArray[Any]:
        """float64 with NaN where a cell is missing, or datetime64 or timedelta64 with NaT."""
        values = None if cells.values is None else filled_in(cells.values)
        if cells.text is not None:
            self._text = text = self._without_missing(cells.text)
            if values is None or np.isnan(values).all():
                parsed = self._parse(text.labels.tolist())
                values = np.append(parsed, np.array(None, parsed.dtype))[text.codes]
            elif len(text.labels):
                numerals = list(map(read_numeral, text.labels))
                few = np.count_nonzero(~np.isnan(values)) < np.count_nonzero(text.codes >= 0)
                if self._is_mixed(values, bool(few), numerals):
                    return self.read(self._table.cells([Request(self._column)])[0])
                parsed = self._numbers(self._all(numerals, "a number"), bare=bool(np.any(np.abs(values) > 0)))
                values = np.where(text.codes < 0, values, parsed[text.codes])
        assert values is not None
        if values.dtype.kind == "f":
            for numeral in filter(None, map(read_numeral, self._declared)):  # -999 is also -999.0.
                values = np.where(values == numeral.value(self._mark or "."), np.nan, values)
            self._note_rounding(values)
        elif self.request.form == "zoned":
            self._table.note_utc(self._column)
        return values

    def _without_missing(self, text: Categories) -> Categories:
        if not len(text.labels):
            return text
        labels = map(tidy, text.labels)
        return relabel(
            text, [None if t in MISSING_WORDS or t.casefold() in self._declared else t for t in labels]
        )

    def _is_mixed(self, values: NDArray[Any], few: bool, numerals: list[Numeral | None]) -> bool:
        """Whether converted cells must be judged as text along with the rest, as dates always are."""
        return values.dtype.kind == "M" or (few and None in numerals)

    def _parse(self, labels: list[str]) -> NDArray[Any]:
        numerals = list(map(read_numeral, labels))
        if None in numerals:
            if all(label.lower() in TRUTHS for label in labels):
                self._table.notes.append(f"Read true as 1 and false as 0 in {self._name}.")
                return np.array([TRUTHS[label.lower()] for label in labels])
            times = [None if n else read_time(label) for n, label in zip(numerals, labels, strict=True)]
            if len(times) - times.count(None) > len(numerals) - numerals.count(None):
                return self._times(self._all(times, "a date or a duration"))
            if len(labels) > 1 and not any(numerals) and not any(times) and labels[0][0].isalpha():
                advice = self._advice or " Only zero_one loss takes labels, and only as y."
                self._refuse(
                    0, f"which is not a number, nor is any other cell. Choose another column.{advice}"
                )
        return self._numbers(self._all(numerals, "a number"))

    def _numbers(self, numerals: Sequence[Numeral], *, bare: bool = False) -> Floats:
        """`bare` says that the reader has converted other cells, which have no unit."""
        mark = self._mark or next(iter(shown_marks(numerals)), None)
        doubtful = [code for code, numeral in enumerate(numerals) if numeral.point != numeral.comma]
        if not mark and doubtful:
            code = next((code for code in doubtful if "," in self._text.labels[code]), doubtful[0])
            if not (mark := self._usual_mark(self._text.labels[code])):
                point, comma, _ = numerals[code]
                self._refuse(
                    code,
                    "which has a thousands separator or a decimal mark, and no other cell says which."
                    f" Add --decimal . to read it as {point:g}, or --decimal , to read it as {comma:g}.",
                )
        values = [numeral.value(mark or ".") for numeral in numerals]
        if None in values:
            reason = "--decimal says" if self._options.decimal else "other cells show"
            self._refuse(
                values.index(None),
                f"but {reason} that the decimal mark is {mark!r}. Write every number in the same way.",
            )
        self._check_units(numerals, bare)
        self._mark = mark  # For any later batches.
        return np.array(values, np.float64)

    def _usual_mark(self, doubtful: str) -> str | None:
        """The mark for cells like 1,234 or 1.234 when their own column does not show it."""
        usual = "." if not {",", "€"} & set(doubtful) and self._table.points_are_decimal else None
        return self._table.shown_mark or usual

    def _check_units(self, numerals: Sequence[Numeral], bare: bool) -> None:
        # 5% beside 0.05 may or may not be the same number; $80 beside 80 is.
        units = [numeral.unit for numeral in numerals]
        used = list(filter(None, dict.fromkeys(units)))
        if len(used) > 1:
            self._refuse(units.index(used[1]), f"but other cells are in {used[0]}. Use one unit throughout.")
        if used == ["%"] and (bare or any(n.point != 0 and not n.unit for n in numerals)):
            self._refuse(units.index("%"), "but other cells have no %. Put it in every cell or in none.")

    def _times(self, times: Sequence[Time]) -> NDArray[Any]:
        family = _FAMILIES[times[0].kind]
        for code, time in enumerate(times):
            if _FAMILIES[time.kind] != family:
                self._refuse(
                    code, f"a {_FAMILIES[time.kind]}, but the first cell is a {family}. Use one kind."
                )
        convention = self._convention(times, "durations" if family == "duration" else "date_order")
        kinds = {time.kind for time in times}
        values = time_array(
            [t.readings[""] if "" in t.readings else t.readings[convention] for t in times], kinds
        )
        if values is None:
            raise InputError(
                f"{self._name} spans too many years to keep its fractions of a second. Round them."
            )
        if "zoned" in kinds:
            self._table.note_utc(self._column)
        if any(time.short_year for time in times):
            self._table.notes.append(f"Read two-digit years in {self._name} as 1969 to 2068.")
        return values

    def _convention(self, times: Sequence[Time], field: str) -> str:
        """The one way to read every cell, such as day first."""
        option, chosen = "--" + field.replace("_", "-"), getattr(self._options, field)
        open_ = [(code, time.readings) for code, time in enumerate(times) if "" not in time.readings]
        possible = [chosen] if chosen else ["dmy", "mdy", "ymd", "h:mm", "m:ss"]
        for code, readings in open_:
            if not any(name in readings for name in possible):
                reason = f"{option} says" if chosen else "earlier cells are"
                self._refuse(code, f"but {reason} {' or '.join(possible)}. Write every cell in the same way.")
            possible = [name for name in possible if name in readings]
        for code, readings in open_:
            if len({readings[name] for name in possible}) > 1:
                choices = " or ".join(f"{option} {name}" for name in possible)
                self._refuse(code, f"which can be read in more than one way. Add {choices}.")
        if open_:  # For any later batches.
            self._options = replace(self._options, **{field: possible[0]})  # type: ignore[arg-type]
        return possible[0]

    def _all(self, parsed: list[Any], kind: str) -> list[Any]:
        if None in parsed:
            code = parsed.index(None)
            word = self._text.labels[code]
            advice = f"Correct it, or add --missing={quoted(word)} if it stands for a missing value."
            advice += self._advice
            if not word[0].isdigit():
                advice += self._table.first_row_advice(self._position(code))
            self._refuse(code, f"which is not {kind}. {advice}")
        return parsed

    def _position(self, code: int) -> int:
        return int(np.argmax(self._text.codes == code))

    def _refuse(self, code: int, problem: str) -> NoReturn:
        place = self._table.place(self._column, self._position(code))
        raise InputError(f"{place} is {quoted(self._text.labels[code])}, {problem}")

    def _note_rounding(self, values: Floats) -> None:
        largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
        if LARGEST_WHOLE <= largest < np.inf:
            self._table.notes.append(f"Numbers beyond 2^53 in {self._name} keep only 15 or 16 digits.")
