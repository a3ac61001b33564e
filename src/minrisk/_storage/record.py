"""An object of a model file, whose fields are checked as they are read."""

import math
import reprlib
from collections.abc import Collection
from typing import Any, NoReturn, TypeVar

import numpy as np

from minrisk._types import Floats, Integers

T = TypeVar("T")

_KINDS = {str: "text", bool: "true or false", list: "a list", dict: "an object", int: "a whole number"}
_BEYOND_JSON = ("inf", "-inf")


class DamageError(Exception):
    """A model file breaks a rule of the format. The message names the field."""


def write_numbers(numbers: Any) -> list[Any]:
    """Floats as cells: null for NaN, and text for the infinities."""
    array = np.asarray(numbers, dtype=np.float64)
    cells: list[Any] = array.tolist()
    for place in np.flatnonzero(~np.isfinite(array)).tolist():
        cells[place] = None if math.isnan(cells[place]) else str(cells[place])
    return cells


def read_numbers(cells: list[Any]) -> Floats:
    kinds = set(map(type, cells))
    if str in kinds and all(cell in _BEYOND_JSON for cell in cells if type(cell) is str):
        kinds.remove(str)
    if not kinds <= {float, int, type(None)}:
        raise ValueError
    return np.array(cells, dtype=np.float64)


class Record:
    def __init__(self, fields: dict[str, Any], path: str = "") -> None:
        self._fields, self._path = fields, path

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def __getitem__(self, name: str) -> Any:
        if name not in self._fields:
            raise DamageError(f"{self._path}{name} is missing")
        return self._fields[name]

    def refuse(self, name: str, rule: str) -> NoReturn:
        raise DamageError(f"{self._path}{name} must {rule}, but it is {reprlib.repr(self[name])}") from None

    def require(self, holds: Any, name: str, rule: str) -> None:
        if not np.all(holds):
            self.refuse(name, rule)

    def field(self, name: str, kind: type[T]) -> T:
        value: T = self[name]
        self.require(type(value) is kind, name, f"be {_KINDS[kind]}")
        return value

    def record(self, name: str) -> "Record":
        return Record(self.field(name, dict), f"{self._path}{name}.")

    def records(self, name: str, *, most: int) -> list["Record"]:
        items = self.field(name, list)
        fitting = 0 < len(items) <= most and all(type(item) is dict for item in items)
        self.require(fitting, name, f"be a list of 1 to {most:,} objects")
        return [Record(item, f"{self._path}{name}[{place}].") for place, item in enumerate(items)]

    def cells(self, name: str, size: int | None) -> list[Any]:
        """A list of `size` cells, or one cell that stands for them all. With no `size`, just one cell."""
        if size is None or type(self[name]) is not list:
            return [self[name]] * (1 if size is None else size)
        self.require(len(self[name]) == size, name, f"have {size:,} entries")
        return self.field(name, list)

    def choices(self, name: str, allowed: Collection[str], size: int | None) -> list[str]:
        cells = self.cells(name, size)
        fitting = set(map(type, cells)) <= {str} and set(cells) <= set(allowed)
        self.require(fitting, name, f"be one of {', '.join(allowed)}")
        return cells

    def choice(self, name: str, allowed: Collection[str]) -> Any:
        return self.choices(name, allowed, None)[0]

    def counts(self, name: str, size: int | None, *, least: int = 0) -> Integers:
        cells = self.cells(name, size)
        fitting = set(map(type, cells)) == {int} and least <= min(cells) <= max(cells) < 2**63
        self.require(fitting, name, f"be whole and {least} or more")
        return np.array(cells, dtype=np.int64)

    def count(self, name: str, *, least: int = 0) -> int:
        return int(self.counts(name, None, least=least)[0])

    def numbers(self, name: str, size: int | None, *, finite: bool = False) -> Floats:
        try:
            numbers = read_numbers(self.cells(name, size))
        except (ValueError, OverflowError):
            self.refuse(name, "be numeric")
        self.require(not finite or np.isfinite(numbers), name, "be finite")
        return numbers

    def number(self, name: str, *, finite: bool = False) -> float:
        return float(self.numbers(name, None, finite=finite)[0])
