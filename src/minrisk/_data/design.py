"""How the columns of X become the numbers that a linear model multiplies."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minrisk._data.categories import Categories
from minrisk._data.columns import Column, read
from minrisk._data.labels import factorize
from minrisk._data.memory import MemorySource, require_length
from minrisk._data.predictors import (
    Measure,
    Predictors,
    as_numbers,
    holds_labels,
    measure_of,
    require_distinct,
    split,
)
from minrisk._errors import InputError, RowError, suggest
from minrisk._types import Data, Flags, Floats, Integers

Level: TypeAlias = str | int | float | bool

MOST_COLUMNS = 5000
_CELLS_CODED_ONCE = 2**22  # A larger design is coded afresh for each block, to save memory.
_MISSING, _UNSEEN = -1, -2


class Term(NamedTuple):
    """One column of X: numbers, or categories with a 0/1 column for each level but the baseline."""

    name: str
    levels: tuple[Level, ...] | None = None
    has_baseline: bool = False  # The first level, which the intercept stands for.
    measure: Measure = "numbers"  # What a column without levels holds.

    @property
    def names(self) -> list[str]:
        if self.levels is None:
            return [self.name]
        return [f"{self.name}={level}" for level in self.levels[self.has_baseline :]]


@dataclass(frozen=True)
class Coding:
    """The terms of a model. New rows are matched to them by name if both have names, else by position."""

    terms: tuple[Term, ...]
    named: bool = True

    @classmethod
    def of(
        cls, predictors: Predictors, levels: Mapping[str, Iterable[Any] | None], intercept: bool
    ) -> "Coding":
        """The coding of these columns, where those that have levels are categories."""
        terms, has_constant = [], intercept
        for name, values in predictors.columns.items():
            if (labels := levels.get(name)) is None:
                terms.append(Term(name, measure=measure_of(values, name)))
                continue
            plain = tuple(map(_plain, labels))
            if len(plain) > MOST_COLUMNS:
                raise InputError(
                    f"{name} has {len(plain):,} categories, but a linear model takes at most "
                    f"{MOST_COLUMNS:,} columns; convert it to numbers, leave it out, or fit by group"
                )
            # Without an intercept, the first categorical column stands in for one and keeps every level.
            terms.append(Term(name, plain, has_constant and len(plain) > 1))
            has_constant = True
        coding = cls(tuple(terms), predictors.named)
        if len(names := coding.names) > MOST_COLUMNS:
            raise InputError(
                f"X codes to {len(names):,} columns, but a linear model takes at most {MOST_COLUMNS:,}; "
                "leave some out, and check that each row of X is one case"
            )
        if has_constant and any(term.levels for term in terms):
            require_distinct(list(names))
        return coding

    @property
    def names(self) -> tuple[str, ...]:
        """One for each coefficient."""
        return tuple(name for term in self.terms for name in term.names)

    @property
    def sources(self) -> tuple[str, ...]:
        """For each coefficient, the column of X that it comes from."""
        return tuple(term.name for term in self.terms for _ in term.names)

    @property
    def baselines(self) -> dict[str, Level]:
        return {term.name: term.levels[0] for term in self.terms if term.levels and term.has_baseline}

    def apply(self, X: Data, *, allow_unseen: bool = False) -> "Design":
        """New rows, coded. A category that is not among the levels raises, unless it is allowed."""
        columns = []
        for term, values in zip(self.terms, self._matched(split(X)), strict=True):
            if term.levels is None:
                columns.append(_measured(values, term))
                continue
            categories = _categories(values, term.name)
            codes = _recode(categories, term.levels)
            if not allow_unseen and (codes == _UNSEEN).any():
                position = int(np.argmax(codes == _UNSEEN))
                label = _plain(categories.labels[categories.codes[position]])
                advice = suggest(str(label), map(str, term.levels))
                raise RowError(
                    term.name, position, f"is {label!r}, a category the fit has not seen. {advice}"
                )
            columns.append(codes)
        return Design(self, columns)

    def _matched(self, predictors: Predictors) -> list[Data]:
        columns = predictors.columns
        if self.named and predictors.named:
            for term in self.terms:
                if term.name not in columns:
                    raise InputError(
                        f"X has no column {term.name!r}, which the fit uses. {suggest(term.name, columns)}"
                    )
            return [columns[term.name] for term in self.terms]
        if len(columns) != len(self.terms):
            raise InputError(
                f"X must have as many columns as the fit, {len(self.terms):,}, not {len(columns):,}; "
                "a single row goes in a list of its own, as in [[1, 2]]"
            )
        return list(columns.values())


@dataclass(frozen=True)
class Design:
    """A coding's numeric matrix, NaN where missing, made a slice at a time: `design[:]` is all of it."""

    coding: Coding
    columns: list[Column]  # For each term: its numbers, or the position of each row's level.

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, rows: slice | Integers) -> Floats:
        size = len(range(len(self))[rows]) if isinstance(rows, slice) else len(rows)
        widths = [
            1 if term.levels is None else len(term.levels) - term.has_baseline for term in self.coding.terms
        ]
        # Numbers are written a column at a time, but most cells of a category are never written.
        matrix = np.zeros((size, sum(widths)), order="C" if sum(widths) > 2 * len(widths) else "F")
        parts = np.split(matrix, np.cumsum(widths[:-1]), axis=1)
        for term, column, part in zip(self.coding.terms, self.columns, parts, strict=True):
            if term.levels is None:
                part[:, 0] = read(column, rows)
                continue
            codes = column[rows]
            coded = np.flatnonzero(codes >= term.has_baseline)
            part[coded, codes[coded] - term.has_baseline] = 1
            part[codes == _MISSING] = np.nan
        return matrix

    @property
    def unseen(self) -> Flags:
        """The rows that hold a category outside the coding's levels. Its columns are all 0 there."""
        flags = np.zeros(len(self), dtype=bool)
        for term, column in zip(self.coding.terms, self.columns, strict=True):
            if term.levels is not None:
                flags |= column[:] == _UNSEEN
        return flags


def code(X: Data, source: MemorySource, *, intercept: bool, categorical: Any = ()) -> tuple[Coding, Column]:
    """The coding that suits X, and X coded. Levels are those of the rows that a fit on `source` will use."""
    predictors = split(X)
    require_length("X", predictors.size, source.size)
    chosen = chosen_names(categorical, list(predictors.columns))
    if predictors.matrix is not None and not chosen:
        return Coding.of(predictors, {}, intercept), predictors.matrix

    columns = typed_columns(predictors, chosen)
    # With no row to use, one stand-in level lets the screen say why.
    levels = {name: labels if len(labels) else [""] for name, labels in used_levels(columns, source).items()}
    coding = Coding.of(predictors, levels, intercept)
    design = Design(
        coding,
        [
            _recode(column, term.levels or ()) if isinstance(column, Categories) else column
            for term, column in zip(coding.terms, columns.values(), strict=True)
        ],
    )
    return coding, read(design) if len(design) * len(coding.names) <= _CELLS_CODED_ONCE else design


def typed_columns(predictors: Predictors, chosen: set[str]) -> dict[str, Column | Categories]:
    """Each column as categories, if it is chosen or holds labels, or else as numbers."""
    return {
        name: _categories(values, name)
        if name in chosen or holds_labels(values, name)
        else as_numbers(values, name)
        for name, values in predictors.columns.items()
    }


def used_levels(columns: Mapping[str, Column | Categories], source: MemorySource) -> dict[str, Any]:
    """For each categorical column, its labels in the rows that a fit on `source` will use."""
    labelled = {name: column for name, column in columns.items() if isinstance(column, Categories)}
    used = _used_rows(source, columns.values()) if labelled else None
    return {
        name: column.labels[np.bincount(column.codes[used], minlength=len(column.labels)) > 0]
        for name, column in labelled.items()
    }


def chosen_names(categorical: Any, names: list[str]) -> set[str]:
    """The columns that `categorical` picks, by name or else by position."""
    chosen = set()
    for key in (
        categorical
        if isinstance(categorical, Iterable) and not isinstance(categorical, str)
        else [categorical]
    ):
        if str(key) in names:
            chosen.add(str(key))
        elif isinstance(key, numbers.Integral) and not isinstance(key, bool) and 0 <= int(key) < len(names):
            chosen.add(names[int(key)])
        else:
            raise InputError(
                f"categorical names {key!r}, which is no column of X. {suggest(str(key), names)}"
            )
    return chosen


def _used_rows(source: MemorySource, columns: Iterable[Column | Categories]) -> Flags:
    used: Flags = ~np.isnan(read(source.y))
    if source.weights is not None:
        used &= read(source.weights) > 0
    for column in columns:
        used &= column.codes >= 0 if isinstance(column, Categories) else ~np.isnan(read(column))
    return used


def _measured(values: Data, term: Term) -> Column:
    column, measure = as_numbers(values, term.name), measure_of(values, term.name)
    if measure != term.measure and not np.isnan(read(column)).all():
        raise InputError(
            f"the fit takes {term.measure} in {term.name}, but it holds {measure}; convert the column"
        )
    return column


def _categories(values: Data, name: str) -> Categories:
    return values if isinstance(values, Categories) else factorize(values, name)


def _plain(label: Any) -> Level:
    """A label as JSON can hold it, spelled alike whichever type of column it came from."""
    if isinstance(label, np.datetime64):
        return str(np.datetime_as_string(label, unit="auto"))
    label = label.item() if isinstance(label, np.generic) and not isinstance(label, np.timedelta64) else label
    if isinstance(label, float) and label.is_integer():
        return int(label)
    return (
        label
        if isinstance(label, str | int) or (isinstance(label, float) and np.isfinite(label))
        else str(label)
    )


def _recode(categories: Categories, levels: tuple[Level, ...]) -> Integers:
    """Each row's position among the levels. A file's "3" matches an array's 3."""
    exact = {level: index for index, level in enumerate(levels)}
    spelled = {str(level): index for index, level in enumerate(levels)}
    found = [exact.get(label, spelled.get(str(label), _UNSEEN)) for label in map(_plain, categories.labels)]
    return np.array([*found, _MISSING], dtype=np.int16)[categories.codes]
